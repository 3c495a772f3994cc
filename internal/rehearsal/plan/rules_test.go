package plan

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	secret  = "apiVersion: v1\nkind: Secret\ndata: {a: b3duZXJz}"
	webhook = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n" +
		"webhooks: [{name: a, clientConfig: {url: u}}]"
	gadget = "apiVersion: example.com/v1\nkind: Gadget\nspec: {size: 1}"
)

// Each row is one rule. The object then has no patch, and the reason names the rule.
func TestWhatAPlanLeaves(t *testing.T) {
	for name, row := range map[string]struct {
		manifest, writer, patch string
		why                     reason.Code
		method                  policies.Method
		prepare                 func(*scene)
		// isProtection means that the holder's exact name lifts the rule.
		isProtection bool
	}{
		"status":                 {writer: "kubectl-edit/status", patch: "status: {replicas: 1}", why: reason.IsStatus},
		"status in the object":   {patch: "status: {replicas: 1}", why: reason.IsStatus},
		"a write through status": {writer: "bot/status", patch: "metadata: {annotations: {a: b}}", why: reason.IsStatus},
		"a finalizer":            {patch: "metadata: {finalizers: [a]}", why: reason.OthersDepend},
		"an owner reference":     {patch: "metadata: {ownerReferences: [{uid: a, name: a}]}", why: reason.OthersDepend},
		"an allowed field in an item": {
			writer: "allowed", patch: "spec: {template: {spec: {containers: [{name: side, image: a, env: [{name: A, value: b}]}]}}}",
			why: reason.AllowedInside,
		},
		"an allowed overwrite": {
			manifest: deployment + "\n  minReadySeconds: 1", writer: "allowed", patch: "spec: {minReadySeconds: 2}", why: reason.Allowed,
		},
		"an addition that no manifest proves": {
			method: policies.ThreeWay, patch: variables(1), why: reason.UnprovenAddition, prepare: func(s *scene) { s.manifest = nil },
		},
		"an object that the owner leaves alone": {
			patch:   variables(1),
			why:     reason.NotReconciled,
			prepare: func(s *scene) { s.method = policies.NoMethod },
		},
		"an object without the owner": {
			patch: variables(1), why: reason.MayBeOwner, prepare: func(s *scene) { s.policy.Spec.Owner.Managers = []string{"other"} },
		},
		"a field under another of the owner's names": {
			manifest: deployment + "\n  minReadySeconds: 1", writer: "renamed", patch: "spec: {minReadySeconds: 2}", why: reason.OwnersOtherName,
		},
		"the last manifest that a policy names": {
			patch: "metadata: {annotations: {last: x}}", why: reason.IsLastManifest,
			prepare: func(s *scene) { s.policy.Spec.Owner.Applies.LastManifestIn = "last" },
		},
		"a client-side owner's last manifest": {
			method: policies.ThreeWay,
			patch:  "metadata: {annotations: {a.io/last-applied: x}}",
			why:    reason.IsLastManifest,
		},
		"a path to keep": {
			patch:   variables(1),
			why:     reason.KeptByFlag,
			prepare: func(s *scene) { s.Keep = []string{".spec.*.env"} },
		},
		"a path to keep inside an item": {
			patch:   variables(1),
			why:     reason.KeptByFlag,
			prepare: func(s *scene) { s.Keep = []string{`.spec.*[name="V0"].value`} },
		},
		"an item in which another has a part": {patch: variables(1), why: reason.KeptByOther, prepare: func(s *scene) {
			s.edit("other", inContainer("env: [{name: V0, value: other}]"))
			s.Managers = []string{"kubectl-edit"}
		}},
		"a removal that the server refuses": {patch: "spec: {revisionHistoryLimit: 1}", why: reason.RevertRefused, prepare: func(s *scene) {
			s.refuses = requiring("spec", "revisionHistoryLimit")
		}},
		"a node port": {
			manifest: "apiVersion: v1\nkind: Service\nspec: {type: NodePort}", patch: "spec: {healthCheckNodePort: 30001}", why: reason.Allocated,
			prepare: func(s *scene) {
				service := testfields.Kind{GroupKind: s.live.GroupVersionKind().GroupKind(), Versions: []string{"v1"}}
				service.Default = func(content testfields.Tree) {
					content["spec"].(testfields.Tree)["healthCheckNodePort"] = int64(30001)
				}
				s.server = testfields.NewServerOfTypes(service, builtInTypes)
			},
		},
		"a value that may be secret": {
			manifest: "apiVersion: example.com/v1\nkind: SealedSecret\nspec: {key: a}",
			method:   policies.TwoWay, patch: "spec: {key: b}", why: reason.NeedsSecretValue,
		},

		"a caBundle": {
			manifest:     webhook,
			patch:        "webhooks: [{name: a, clientConfig: {caBundle: Y2E=}}]",
			why:          reason.IsCABundle,
			isProtection: true,
		},
		"a webhook with its CA": {
			manifest:     webhook,
			patch:        "webhooks: [{name: b, clientConfig: {caBundle: Y2E=}}]",
			why:          reason.IsCABundle,
			isProtection: true,
		},
		"a program's secret": {manifest: secret, writer: "bot", patch: "data: {b: Ym90}", why: reason.ProgramsSecret, isProtection: true},
		"a pause":            {patch: "metadata: {labels: {paused: a, frozen: a}}", why: reason.IsPause, isProtection: true},
		"a replica count":    {patch: "spec: {replicas: 4}", why: reason.IsReplicaCount, isProtection: true},
		"a scaled custom kind": {
			manifest:     gadget,
			writer:       "kubectl/scale",
			patch:        "spec: {size: 1, count: 4}",
			why:          reason.IsReplicaCount,
			isProtection: true,
		},
		"a field that the owner keeps": {
			patch: "spec: {paused: true}", why: reason.OwnerKeeps, isProtection: true,
			prepare: func(s *scene) {
				s.policy.Spec.Owner.Applies.Keeps = []policies.Keep{{FieldsOn: policies.FieldsOn{Fields: []string{".spec.paused"}}}}
			},
		},
		"a restart": {
			patch:  "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}",
			method: policies.ThreeWay, why: reason.IsRestart, isProtection: true,
		},
		"Helm's keep": {
			patch:        "metadata: {annotations: {helm.sh/resource-policy: keep}}",
			why:          reason.IsDeletionGuard,
			isProtection: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, cmp.Or(row.method, policies.ServerSide), cmp.Or(row.manifest, deployment))
			writer := cmp.Or(row.writer, "kubectl-edit")
			s.edit(writer, row.patch)
			if row.prepare != nil {
				row.prepare(s)
			}
			plan := s.plan()
			require.Empty(t, plan.Fault)
			require.NotEmpty(t, plan.Fields)
			assert.Empty(t, plan.Patch)
			for _, f := range plan.Fields {
				assert.Equal(t, row.why, f.Why.Code, f.Path)
				assert.Equal(t, row.isProtection, f.Protected)
			}

			manager, _, _ := strings.Cut(writer, "/")
			s.Managers = []string{manager[:2] + "*"}
			assert.Empty(t, s.plan().Patch, "a wildcard lifts nothing")
			s.Managers = []string{manager}
			assert.Equal(t, row.isProtection, s.plan().Patch != nil, "the holder's name lifts a protection, and nothing else")
		})
	}
}

func requiring(keys ...string) func(*unstructured.Unstructured) string {
	return func(object *unstructured.Unstructured) string {
		if _, found, _ := unstructured.NestedFieldNoCopy(object.Object, keys...); !found {
			return strings.Join(keys, ".")
		}
		return ""
	}
}

func TestAnEntryOfAnotherVersionIsLeft(t *testing.T) {
	s := newScene(t, policies.ServerSide, gadget)
	other := s.server.As(s.live, "v0")
	other.Object["spec"] = testfields.Tree{"size": int64(1), "extra": "x"}
	s.write(testfields.Request{Object: other, Manager: "kubectl-edit"})
	s.live = s.server.As(s.live, "v1")

	plan := s.plan()
	require.Len(t, plan.Fields, 1)
	assert.Equal(t, reason.OtherVersion, plan.Fields[0].Why.Code)
	assert.Empty(t, plan.Patch)
}

func TestTwoReadingsOfTheEntriesGiveNoPatch(t *testing.T) {
	s := newScene(t, policies.ServerSide, deployment)
	s.edit("owner", inContainer("image: app:2"))
	s.edit("kubectl-set", variables(1))
	s.method = ""
	plan := s.plan()
	assert.Equal(t, reason.BothMethods, plan.Fault.Code)
	assert.Empty(t, plan.Patch)
}
