package upgrades

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// secretWord is in each text that may be a credential.
const secretWord = "hunter2"

// object is one template of a chart.
type object struct {
	kind, name string
	// namespace is empty for the release's.
	namespace string
	version   int
	// hasExtra adds a key, a variable or a CRD's field.
	hasExtra, isChecked bool
	annotations         string
	// of is the CRD of a custom object.
	of string
	// born is the name that it had first, and uses that of the ConfigMap or the claim that a Deployment mounts.
	born, uses, usesKind string
	// fault is in one version of the chart only.
	fault string
}

// bodies have VERSION, and parts in «» that only an object with the extra has.
var bodies = map[string]string{
	"ConfigMap": `data: {a: ` + secretWord + `-VERSION, b: fixed«, extra: "VERSION"», upgrade: "{{ .Release.IsUpgrade }}",
  ssa: '{{ .Capabilities.APIVersions.Has "apiextensions.k8s.io/v1/CustomResourceDefinition" }}'}`,
	"Secret": `data: {a: {{ b64enc "` + secretWord + `-VERSION" }}«, extra: eA==»,
  kept: {{ dig "data" "kept" (randAlphaNum 8 | b64enc) (lookup "v1" "Secret" .Release.Namespace "NAME") }} }`,
	"Deployment": `spec: {replicas: 2, selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME}},
  spec: {volumes: [{name: data, VOLUME}], containers: [{name: app, image: "app:VERSION", volumeMounts: [{name: data, mountPath: /app}],
  env: [{name: A, value: ` + secretWord + `-VERSION}«, {name: EXTRA, value: x}»]}]}}}`,
	"StatefulSet": `spec: {replicas: 1«0», selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME}},
  spec: {containers: [{name: db, image: "BORN:VERSION", volumeMounts: [{name: data, mountPath: /BORN}]}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`,
	"PersistentVolume": `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /NAME},
  persistentVolumeReclaimPolicy: {{ ternary "Delete" "Retain" (eq "«x»" "x") }} }`,
	"Service": `spec: {selector: {app: NAME}, ports: [{name: a, port: 80, targetPort: 80VERSION}«, {name: b, port: 81}»]}`,
	"Job": `spec: {«ttlSecondsAfterFinished: 5, »template: {spec: {restartPolicy: Never,
  containers: [{name: job, image: "job:VERSION", args: [--password=` + secretWord + `]}]}}}`,
	"PersistentVolumeClaim": `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}«, storageClassName: fast»}`,
	"Namespace":             `spec: {}`,
	"CustomResourceDefinition": `spec: {group: GROUP, scope: Namespaced, names: {kind: Part, plural: parts},
versions: [{name: v1, served: true,
  storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
  properties: {a: {type: string}, b: {type: string}, c: {type: string}«, extra: {type: string}»}}}}}}]}`,
	"Part": `spec: {a: ` + secretWord + `-VERSION, b: fixed«, extra: x»}`,
}

var (
	apiVersions = map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1",
	}
	volumes = map[string]string{
		"": "emptyDir: {}", "ConfigMap": "configMap: {name: USES}", "PersistentVolumeClaim": "persistentVolumeClaim: {claimName: USES}",
	}
	extras = regexp.MustCompile(`«([^»]*)»`)
	faults = map[string]func(manifest string) string{
		"a misspelt field": func(manifest string) string { return manifest + "\nspek: {a: b}" },
		"an invalid label": func(manifest string) string { return strings.Replace(manifest, "tier: web", "tier: 'not valid'", 1) },
		"a null label": func(manifest string) string {
			return strings.Replace(manifest, "tier: web", "tier: web, empty: null", 1)
		},
		"a missing value":   func(manifest string) string { return manifest + "\n# {{ required \"give a value\" .Values.missing }}" },
		"a version too old": func(manifest string) string { return strings.Replace(manifest, "v1\n", "v1beta0\n", 1) },
	}
)

func (o object) gvk() schema.GroupVersionKind {
	if o.kind == "Part" {
		return schema.FromAPIVersionAndKind(strings.TrimPrefix(o.of, "parts.")+"/v1", o.kind)
	}
	return schema.FromAPIVersionAndKind(cmp.Or(apiVersions[o.kind], "v1"), o.kind)
}

func (o object) isNamespaced() bool {
	return !slices.Contains([]string{"Namespace", "CustomResourceDefinition", "PersistentVolume"}, o.kind)
}

func (o object) isHook() bool {
	return strings.Contains(o.annotations, "helm.sh/hook")
}

func (o object) manifest() string {
	metadata := fmt.Sprintf("name: %s, labels: {tier: web, checked: %q}, annotations: {%s}",
		o.name, map[bool]string{true: "yes", false: "no"}[o.isChecked], o.annotations)
	if o.namespace != "" {
		metadata += ", namespace: " + o.namespace
	}
	body := extras.ReplaceAllString(bodies[o.kind], map[bool]string{true: "$1"}[o.hasExtra])
	body = strings.NewReplacer(
		"VERSION", strconv.Itoa(o.version), "NAME", o.name, "BORN", o.born, "GROUP", strings.TrimPrefix(o.name, "parts."),
		"VOLUME", strings.Replace(volumes[o.usesKind], "USES", o.uses, 1),
	).Replace(body)
	manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: { %s }\n%s", o.gvk().GroupVersion(), o.kind, metadata, body)
	if o.fault != "" {
		return faults[o.fault](manifest)
	}
	return manifest
}

// writeChart leaves it to the value "next" to drop an object, so that a gate that loses the values misses the deletion.
func (s *story) writeChart() {
	var manifests []string
	for _, o := range s.chart {
		manifests = append(manifests, o.manifest())
	}
	for _, o := range s.deployed {
		if !hasName(s.chart, o.name) {
			manifests = append(manifests, "{{ if not .Values.next }}\n"+o.manifest()+"\n{{ end }}")
		}
	}
	require.NoError(s, os.MkdirAll(filepath.Join(s.dir, "templates"), 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, "templates", "all.yaml"), []byte(strings.Join(manifests, "\n---\n")), 0o600))
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, "Chart.yaml"), []byte("{apiVersion: v2, name: shop, version: 1.0.0}"), 0o600))
}

func hasName(objects []object, name string) bool {
	return slices.ContainsFunc(objects, func(o object) bool { return o.name == name })
}

func (s *story) newObject(kind string) object {
	s.names++
	o := object{kind: kind, name: fmt.Sprintf("o%d-%s", s.names, s.namespace), version: 1, hasExtra: s.oneIn(3), isChecked: s.oneIn(4)}
	if kind == "CustomResourceDefinition" {
		o.name = "parts." + o.name + ".example.com"
	}
	o.born = o.name
	if kind == "Deployment" && !s.oneIn(3) {
		s.mountSomething(&o)
	}
	if s.oneIn(10) {
		o.annotations = "helm.sh/resource-policy: keep"
	}
	return o
}

func (s *story) mountSomething(deployment *object) {
	used := s.chosen(func(o object) bool { return volumes[o.kind] != "" && o.namespace == "" && !o.isHook() })
	deployment.uses, deployment.usesKind = used.name, used.kind
}

// chosen returns a template for which a test holds, or one that is not in the chart.
func (s *story) chosen(fits func(object) bool) *object {
	for _, i := range s.random.Perm(len(s.chart)) {
		if fits(s.chart[i]) {
			return &s.chart[i]
		}
	}
	return &object{}
}

func anyObject(object) bool { return true }

func ofKind(kind string) func(object) bool {
	return func(o object) bool { return o.kind == kind }
}

var plainKinds = []string{"ConfigMap", "ConfigMap", "Secret", "Deployment", "StatefulSet", "Service", "Job", "PersistentVolumeClaim"}

// changes are what a chart's next version does.
var changes = map[string]func(*story){
	"a new version":     func(s *story) { s.chosen(anyObject).version++ },
	"a new image":       func(s *story) { s.chosen(ofKind("Deployment")).version++ },
	"a part that flips": func(s *story) { o := s.chosen(anyObject); o.hasExtra = !o.hasExtra },
	"a new object":      func(s *story) { s.chart = append(s.chart, s.newObject(pick(s, plainKinds...))) },
	"a dropped object": func(s *story) {
		name := s.chosen(anyObject).name
		s.chart = slices.DeleteFunc(s.chart, func(o object) bool { return o.name == name || o.of == name || o.namespace == name })
	},
	"a renamed object": func(s *story) { o := s.chosen(object.isNamespaced); o.name = s.newObject(o.kind).name },
	"a renamed set":    func(s *story) { o := s.chosen(ofKind("StatefulSet")); o.name = s.newObject(o.kind).name },
	"another mount":    func(s *story) { s.mountSomething(s.chosen(ofKind("Deployment"))) },
	"an emptyDir":      func(s *story) { s.chosen(ofKind("Deployment")).usesKind = "" },
	"a volume, or its other policy": func(s *story) {
		if volume := s.chosen(ofKind("PersistentVolume")); volume.name != "" {
			volume.hasExtra = !volume.hasExtra
		} else {
			s.chart = append(s.chart, s.newObject("PersistentVolume"))
		}
	},
	"a namespace": func(s *story) {
		namespace, inside := s.newObject("Namespace"), s.newObject(pick(s, plainKinds...))
		inside.namespace = namespace.name
		if s.chart = append(s.chart, inside); !s.oneIn(6) {
			s.chart = append(s.chart, namespace)
		}
	},
	"a CRD, or an object of one": func(s *story) {
		if crd := s.chosen(ofKind("CustomResourceDefinition")); crd.name != "" {
			part := s.newObject("Part")
			part.of, part.hasExtra = crd.name, crd.hasExtra
			s.chart = append(s.chart, part)
		} else {
			s.chart = append(s.chart, s.newObject("CustomResourceDefinition"))
		}
	},
	"a CRD's field, and its use": func(s *story) {
		crd := s.chosen(ofKind("CustomResourceDefinition"))
		crd.hasExtra = !crd.hasExtra
		s.chosen(func(o object) bool { return o.of == crd.name && o.of != "" }).hasExtra = crd.hasExtra
	},
	"a hook": func(s *story) {
		hook := s.newObject(pick(s, "ConfigMap", "ConfigMap", "Secret", "PersistentVolumeClaim"))
		hook.annotations = fmt.Sprintf("helm.sh/hook: %q",
			pick(s, "pre-upgrade", "post-upgrade", "pre-install,pre-upgrade", "pre-upgrade,post-upgrade"))
		if policy := pick(s, "", "", "hook-succeeded", "hook-failed", "before-hook-creation,hook-succeeded"); policy != "" {
			hook.annotations += fmt.Sprintf(", helm.sh/hook-delete-policy: %q", policy)
		}
		s.chart = append(s.chart, hook)
	},
	"a fault": func(s *story) { s.chosen(anyObject).fault = pick(s, slices.Sorted(maps.Keys(faults))...) },
	"an object that someone has made": func(s *story) {
		o := s.newObject("ConfigMap")
		o.isChecked = false
		_, err := cluster.Dev.Kubectl("", "create", "configmap", o.name, "-n", s.namespace, "--from-literal=theirs=1")
		if s.chart = append(s.chart, o); err == nil {
			s.edits = append(s.edits, edit{object: o, path: []string{"data", "theirs"}, value: "1"})
		}
	},
}
