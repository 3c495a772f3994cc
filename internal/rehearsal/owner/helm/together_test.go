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
		"it fails open":                   {next: all(webhook("gadgets", "failurePolicy: Ignore"), Gadget), want: preview.Updates},
		"it is for another kind":          {next: all(webhook("widgets", ""), Gadget), want: preview.Updates},
		"it is for another operation":     {last: all(Gadget), next: all(webhook("gadgets", ""), Gadget), want: preview.Updates},
		"it is for other objects":         {next: all(webhook("gadgets", "object"+selector), Gadget), want: preview.Updates},
		"it is for other namespaces":      {next: all(webhook("gadgets", "namespace"+selector), Gadget), want: preview.Updates},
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

func TestAQuotaThatTheRunRaises(t *testing.T) {
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {configmaps: '1'}}}"
	raising := func(hard string) func(*World) {
		return upgrading(serverSide, all(quota), all(strings.Replace(quota, "'1'", hard, 1), extra), func(w *World) {
			w.API.Admit = func(object *unstructured.Unstructured) error {
				if object.GetName() != "extra" {
					return nil
				}
				return apierrors.NewForbidden(schema.GroupResource{}, "extra", errors.New("exceeded quota: q, requested: configmaps=1"))
			}
		})
	}
	CheckRules(t, map[string]Rule{
		"it stays": {Story: raising("'1'"), Want: "fails ConfigMap/extra"},
		"it grows": {
			Story: raising("'2'"), Want: "updates ConfigMap/extra | updates\nupdates ResourceQuota/q | updates .spec.hard.configmaps helm",
			Check: func(w *World, previews *preview.Previews) { assert.True(w, previews.Objects[0].AwaitsEarlier) },
		},
	})
}
