package testapi

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/openapi/openapitest"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
)

// served has the kinds of each group version.
var served = map[string][]string{
	"v1": {"ConfigMap", "LimitRange", "Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod", "ResourceQuota", "Secret", "Service"},

	"admissionregistration.k8s.io/v1":   {"ValidatingWebhookConfiguration"},
	"storage.k8s.io/v1":                 {"StorageClass"},
	"apps/v1":                           {"Deployment", "StatefulSet"},
	"batch/v1":                          {"Job"},
	"autoscaling/v2":                    {"HorizontalPodAutoscaler"},
	"apiextensions.k8s.io/v1":           {"CustomResourceDefinition"},
	"rbac.authorization.k8s.io/v1":      {"ClusterRole", "RoleBinding"},
	"example.com/v1":                    {"Gadget"},
	"argoproj.io/v1alpha1":              {"Application", "ApplicationSet"},
	"helm.toolkit.fluxcd.io/v2":         {"HelmRelease"},
	"kustomize.toolkit.fluxcd.io/v1":    {"Kustomization"},
	"resources.gardener.cloud/v1alpha1": {"ManagedResource"},
}

func isNamespaced(kind string) bool {
	clusterScoped := []string{
		"Namespace", "PersistentVolume", "CustomResourceDefinition", "ClusterRole", "StorageClass", "ValidatingWebhookConfiguration",
	}
	return !slices.Contains(clusterScoped, kind)
}

func resourceOf(kind schema.GroupVersionKind) metav1.APIResource {
	resource := kinds.Guess(kind)
	resource.Namespaced = isNamespaced(kind.Kind)
	resource.Verbs = []string{"create", "delete", "get", "list", "patch", "update"}
	return resource
}

func pathOf(version string) string {
	if version == "v1" {
		return "api/v1"
	}
	return "apis/" + version
}

// described is one group version's schema, as the server publishes it and as it merges by it.
type described struct {
	document []byte
	types    managedfields.TypeConverter
}

var descriptions = func() map[string]func() described {
	all := map[string]func() described{}
	for version := range served {
		all[version] = sync.OnceValue(func() described { return describe(version) })
	}
	return all
}()

type openAPI struct {
	Components struct {
		Schemas map[string]*spec.Schema `json:"schemas"`
	} `json:"components"`
}

// describe takes the schemas that client-go ships for tests. Any other kind is served as a CRD without a schema is.
func describe(version string) described {
	var whole, needed openAPI
	needed.Components.Schemas = map[string]*spec.Schema{}
	if shipped := value(openapitest.NewEmbeddedFileClient().Paths())[pathOf(version)]; shipped != nil {
		must(json.Unmarshal(value(shipped.Schema(runtime.ContentTypeJSON)), &whole))
	}
	for _, name := range served[version] {
		kind := schema.FromAPIVersionAndKind(version, name)
		id := "io.k8s.api." + strings.TrimPrefix(kind.Group+"."+kind.Version, ".") + "." + name
		if kind.Group == "" {
			id = "io.k8s.api.core.v1." + name
		}
		if whole.Components.Schemas[id] == nil {
			needed.Components.Schemas[id] = schemaless(kind)
		} else {
			copyReachable(id, whole.Components.Schemas, needed.Components.Schemas)
		}
	}
	return described{
		document: prose.ReplaceAll(value(json.Marshal(needed)), nil),
		types:    value(managedfields.NewTypeConverter(needed.Components.Schemas, false)),
	}
}

// prose is most of a schema's text.
var prose = regexp.MustCompile(`"description":"(?:[^"\\]|\\.)*",`)

func schemaless(kind schema.GroupVersionKind) *spec.Schema {
	object := &spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{"object"}}}
	object.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	object.AddExtension("x-kubernetes-group-version-kind",
		[]any{testfields.Tree{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}})
	return object
}

// copyReachable leaves out the rest of a document, which every client would parse for nothing.
func copyReachable(id string, from, to map[string]*spec.Schema) {
	if to[id] != nil {
		return
	}
	to[id] = from[id]
	for _, reference := range strings.Split(string(value(json.Marshal(from[id]))), `"#/components/schemas/`)[1:] {
		name, _, _ := strings.Cut(reference, `"`)
		copyReachable(name, from, to)
	}
}

// discovery returns the answer to a request for what the server has, or nil for any other.
func discovery(path string) any {
	groups, documents := &metav1.APIGroupList{}, testfields.Tree{}
	for _, version := range slices.Sorted(maps.Keys(served)) {
		switch path {
		case "openapi/v3/" + pathOf(version):
			return json.RawMessage(descriptions[version]().document)
		case pathOf(version):
			return resourcesOf(version)
		}
		documents[pathOf(version)] = testfields.Tree{"serverRelativeURL": "/openapi/v3/" + pathOf(version)}
		if group, name, isGrouped := strings.Cut(version, "/"); isGrouped {
			only := metav1.GroupVersionForDiscovery{GroupVersion: version, Version: name}
			groups.Groups = append(groups.Groups,
				metav1.APIGroup{Name: group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
	}
	return map[string]any{
		"api":        &metav1.APIVersions{Versions: []string{"v1"}},
		"apis":       groups,
		"openapi/v3": testfields.Tree{"paths": documents},
	}[path]
}

func resourcesOf(version string) *metav1.APIResourceList {
	list := &metav1.APIResourceList{GroupVersion: version}
	for _, name := range served[version] {
		resource := resourceOf(schema.FromAPIVersionAndKind(version, name))
		list.APIResources = append(list.APIResources, resource)
		if version == "apps/v1" {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: resource.Name + "/status", Kind: name, Namespaced: true})
		}
	}
	return list
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](result T, err error) T {
	must(err)
	return result
}
