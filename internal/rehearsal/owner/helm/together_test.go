package helm_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestAWebhookThatTheRunMakes(t *testing.T) {
	webhook := func(resource, settings string) string {
		return "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: app}, webhooks: " +
			"[{name: a, rules: [{apiGroups: ['*'], operations: [CREATE], resources: [" + resource + "]}], " + settings + "}]}"
	}
	const selector = "Selector: {matchLabels: {a: b}}"
	hook := func(moment string) string { return Marked(extra, "annotations: {helm.sh/hook: "+moment+"}") }
	for name, row := range map[string]struct {
		last, next []string
		isHelm3    bool
		want       preview.Verdict
	}{
		"a custom kind comes after it":    {next: all(webhook("gadgets", ""), Gadget), want: preview.Unknown},
		"under Helm 3, by the alphabet":   {next: all(webhook("gadgets", ""), Gadget), isHelm3: true, want: preview.Updates},
		"a built-in kind comes before it": {next: all(webhook("configmaps", ""), extra), want: preview.Updates},
		"a hook after it":                 {next: all(webhook("configmaps", ""), hook("post-upgrade")), want: preview.Unknown},
		"a hook before it":                {next: all(webhook("configmaps", ""), hook("pre-upgrade")), want: preview.Updates},
		"it exists, and is asked":         {last: all(webhook("gadgets", "")), next: all(webhook("gadgets", ""), Gadget), want: preview.Updates},
		"it turns to failing closed": {
			last: all(webhook("gadgets", "failurePolicy: Ignore")), next: all(webhook("gadgets", ""), Gadget), want: preview.Unknown,
		},
		"its rules grow":              {last: all(webhook("widgets", "")), next: all(webhook("gadgets", ""), Gadget), want: preview.Unknown},
		"it fails open":               {next: all(webhook("gadgets", "failurePolicy: Ignore"), Gadget), want: preview.Updates},
		"it is for another kind":      {next: all(webhook("widgets", ""), Gadget), want: preview.Updates},
		"it is for another operation": {last: all(Gadget), next: all(webhook("gadgets", ""), Gadget), want: preview.Updates},
		"it is for other objects":     {next: all(webhook("gadgets", "object"+selector), Gadget), want: preview.Updates},
		"it is for other namespaces":  {next: all(webhook("gadgets", "namespace"+selector), Gadget), want: preview.Updates},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			upgrading(Revision{IsServerSide: !row.isHelm3}, row.last, row.next)(w)
			if row.isHelm3 {
				w.DryRun("upgrade", "", append(row.next, ConfigMap)...)
			}
			assert.Equal(t, row.want, w.Preview().Verdict())
		})
	}
}

func TestWhatStepsUseUpTogether(t *testing.T) {
	service := func(name, spec string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {" + spec + "}}"
	}
	disk := func(name, size string) string {
		return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, " +
			"spec: {storageClassName: fast, resources: {requests: {storage: " + size + "}}}}"
	}
	const (
		port      = "type: NodePort, ports: [{port: 80, nodePort: 30080}]"
		otherPort = "type: NodePort, ports: [{port: 80, nodePort: 30081}]"
		balanced  = "type: LoadBalancer, ports: [{port: 80}]"
	)
	disks, balancers := all(disk("a", "1Gi"), disk("b", "1Gi")), all(service("a", balanced), service("b", balanced))
	gadgets := all(Gadget, strings.Replace(Gadget, "name: app", "name: b", 1))
	for name, row := range map[string]struct {
		last, next []string
		// quota has one line, of which 1 is used.
		quota   string
		prepare func(*World, string, string)
		want    preview.Verdict
	}{
		"one node port twice":     {next: all(service("a", port), service("b", port)), want: preview.Fails},
		"two node ports":          {next: all(service("a", port), service("b", otherPort)), want: preview.Updates},
		"one address twice":       {next: all(service("a", "clusterIP: 127.96.0.9"), service("b", "clusterIP: 127.96.0.9")), want: preview.Fails},
		"the revision's Secret":   {next: all("{apiVersion: v1, kind: Secret, metadata: {name: a}}"), quota: "secrets: 2", want: preview.Fails},
		"a count":                 {next: disks, quota: "persistentvolumeclaims: 2", want: preview.Fails},
		"a count that suffices":   {next: disks, quota: "persistentvolumeclaims: 3", want: preview.Updates},
		"a count of any kind":     {next: gadgets, quota: "count/gadgets.example.com: 2", want: preview.Fails},
		"what exists is counted":  {last: all(disks[0]), next: disks, quota: "persistentvolumeclaims: 2", want: preview.Updates},
		"storage":                 {next: disks, quota: "requests.storage: 1500Mi", want: preview.Fails},
		"a claim that grows":      {last: all(disk("a", "1Mi")), next: disks, quota: "requests.storage: 1500Mi", want: preview.Fails},
		"a class's storage":       {next: disks, quota: "fast.storageclass.storage.k8s.io/requests.storage: 1500Mi", want: preview.Fails},
		"another class's":         {next: disks, quota: "slow.storageclass.storage.k8s.io/requests.storage: 1500Mi", want: preview.Updates},
		"load balancers":          {next: balancers, quota: "services.loadbalancers: 2", want: preview.Fails},
		"their node ports":        {next: balancers, quota: "services.nodeports: 2", want: preview.Fails},
		"quotas are not readable": {next: disks, prepare: (*World).Forbid, want: preview.Updates},
		"the server fails":        {next: disks, prepare: (*World).Break, want: preview.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			upgrading(serverSide, row.last, row.next)(w)
			if line, hard, hasQuota := strings.Cut(row.quota, ": "); hasQuota {
				w.Create("admin", fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, "+
					"status: {hard: {%[1]s: '%s'}, used: {%[1]s: '1'}}}", line, hard))
			}
			if row.prepare != nil {
				row.prepare(w, "list", "ResourceQuota")
			}
			assert.Equal(t, row.want, w.Preview().Verdict())
		})
	}
}

func TestARuleThatTheRunChanges(t *testing.T) {
	const (
		quota  = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {configmaps: '1'}}}"
		limits = "{apiVersion: v1, kind: LimitRange, metadata: {name: q}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: '1'}}]}}"
		class  = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: q}, allowVolumeExpansion: false}"
		level  = "{apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {pod-security.kubernetes.io/enforce: '1'}}}"
		pod    = "{apiVersion: v1, kind: Pod, metadata: {name: extra, namespace: other}}"
	)
	disk, changed := strings.Replace(claim, "app", "extra", 1), strings.NewReplacer("'1'", "'2'", "false", "true").Replace
	ofContainers := strings.Replace(limits, "PersistentVolumeClaim", "Container", 1)
	for name, row := range map[string]struct {
		last, next, added string
		isRefusedNow      bool
		want              preview.Verdict
	}{
		"a quota that stays":            {quota, quota, extra, true, preview.Fails},
		"a quota that grows":            {quota, changed(quota), extra, true, preview.Unknown},
		"one that was no obstacle":      {quota, changed(quota), extra, false, preview.Updates},
		"limits that stay":              {limits, limits, disk, false, preview.Updates},
		"limits that may admit a claim": {limits, changed(limits), disk, true, preview.Unknown},
		"limits that may refuse it":     {limits, changed(limits), disk, false, preview.Unknown},
		"limits of containers":          {ofContainers, changed(ofContainers), disk, false, preview.Updates},
		"limits and another kind":       {limits, changed(limits), extra, true, preview.Fails},
		"a class that lets claims grow": {class, changed(class), disk, true, preview.Unknown},
		"a level and a pod":             {level, changed(level), pod, false, preview.Unknown},
		"the same level":                {level, level, pod, true, preview.Fails},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			upgrading(serverSide, all(row.last), all(row.next, row.added))(w)
			w.API.Admit = func(object *unstructured.Unstructured) error {
				if object.GetName() != "extra" || !row.isRefusedNow {
					return nil
				}
				return apierrors.NewForbidden(schema.GroupResource{}, "extra", errors.New("it is over the limit"))
			}
			assert.Equal(t, row.want, w.Preview().Verdict())
		})
	}
}

func TestAHookThatCannotBeMade(t *testing.T) {
	after := func(manifest string) string { return Marked(manifest, "annotations: {helm.sh/hook: post-upgrade}") }
	nameless := func(policy string) []string {
		return all("{apiVersion: v1, kind: ConfigMap, metadata: {generateName: a-, annotations: {helm.sh/hook: pre-upgrade" + policy + "}}}")
	}
	const onFailure = ", helm.sh/hook-delete-policy: hook-failed"
	CheckRules(t, map[string]Rule{
		"its namespace is gone": {
			Story: upgrading(serverSide, all(namespace), all(after(Marked(extra, "namespace: other")))),
			Want:  "fails ConfigMap/extra\ndestroys Namespace/other | updates", Why: reason.NeedsWhatIsGone,
		},
		"its kind is gone": {
			Story: upgrading(serverSide, all(crd), all(after(Gadget))), Want: "fails Gadget\nupdates CustomResourceDefinition | updates",
		},
		"no name to delete it by": {Story: upgrading(clientSide, nil, nameless("")), Want: "fails ConfigMap/a-", Why: reason.HookNeedsName},
		"no name to apply it by":  {Story: upgrading(serverSide, nil, nameless(onFailure)), Want: "fails ConfigMap/a-"},
		"no need of a name":       {Story: upgrading(clientSide, nil, nameless(onFailure))},
	})
}
