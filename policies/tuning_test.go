package policies

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/randfill"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

func read(t *testing.T, spec string) *FieldPolicy {
	file, err := Read(strings.NewReader(header + "spec: " + spec))
	require.NoError(t, err)
	return file.Policies[0]
}

func TestThePresetsAreValidAndRaiseNoWarning(t *testing.T) {
	for _, name := range Presets() {
		loaded, err := Load(name)
		require.NoError(t, err)
		assert.Empty(t, loaded[0].Validate(), name)
		assert.Empty(t, loaded[0].Warnings(), name)
	}
}

func TestAPolicyExtendsAPreset(t *testing.T) {
	policy := read(t, "{extends: kyma, owner: {users: [klm]}, allow: [{users: [bot], namespaces: [shop-*], names: [api]}]}")
	assert.Equal(t, "kyma", policy.Base())
	assert.True(t, policy.Spec.Owner.HasManager("catalog-sync"))
	assert.Len(t, policy.Spec.Allow, len(preset(t, "kyma").Allow)+1)
	assert.Empty(t, preset(t, "kyma").Owner.Users, "the preset stays as it was")

	bot := Writer{User: "bot"}
	assert.True(t, policy.Spec.PermitOn(bot, "Pod", "shop-1", "api").Everything)
	assert.False(t, policy.Spec.PermitOn(bot, "Pod", "shop-1", "web").Everything)
	assert.False(t, policy.Spec.PermitOn(bot, "Pod", "", "api").Everything)
	assert.False(t, policy.Spec.PermitOn(bot, "Pod", "", "").Everything)

	_, err := Read(strings.NewReader(header + "spec: {extends: kymo}"))
	assert.ErrorContains(t, err, `spec.extends: Unsupported value: "kymo"`)
}

func TestExtendingLosesNoKey(t *testing.T) {
	var full, sum FieldPolicySpec
	randfill.NewWithSeed(1).NilChance(0).NumElements(1, 2).Funcs(func(flag *bool, _ randfill.Continue) { *flag = true }).Fill(&full)
	full.Extends = ""
	sum.add(&full)
	assert.Equal(t, full, sum)
}

func TestASharedNameIsNotBorrowed(t *testing.T) {
	for shared, want := range map[string]bool{"true": false, "false": true} {
		policy := read(t, "{extends: kyma, allow: [{sharedNames: "+shared+", managers: [kubectl-set], users: [ann]}]}")
		permit := policy.Spec.PermitOn(Writer{Manager: "kubectl-set", User: "bob"}, "Pod", "", "")
		assert.Equal(t, Permit{BorrowedName: want}, permit)
	}
}

func TestPauses(t *testing.T) {
	type marks = map[string]string
	kyma := func(managedBy string) *ownership.Object {
		return &ownership.Object{APIVersion: "operator.kyma-project.io/v1beta2", Kind: "Kyma",
			Labels: marks{"operator.kyma-project.io/skip-reconciliation": "true", "operator.kyma-project.io/managed-by": managedBy}}
	}
	assert.NotNil(t, preset(t, "kyma").PauseMarker(kyma("lifecycle-manager")))
	assert.Nil(t, preset(t, "kyma").PauseMarker(kyma("kyma")))
	for marker, want := range map[string]bool{"reconcile=Disabled": true, "ssa=IGNORE": true, "ssa=Merge": false, "reconcile=enabled": false} {
		key, value, _ := strings.Cut(marker, "=")
		assert.Equal(t, want,
			preset(t, "flux").PauseMarker(&ownership.Object{Annotations: marks{"kustomize.toolkit.fluxcd.io/" + key: value}}) != nil, marker)
	}
}

func TestOneOfSeveralPoliciesJudgesEachObject(t *testing.T) {
	first, second := read(t, "{managed: {labels: [a]}, owner: {managers: [one]}}"), read(t,
		"{managed: {labels: [a]}, owner: {managers: [two]}}")
	set := NewSet().WithOneOf(first, second)
	marked := func(manager string) *ownership.Object {
		return &ownership.Object{Labels: map[string]string{"a": ""}, Entries: []ownership.ParsedEntry{{Manager: manager}}}
	}
	assert.Same(t, first, set.For(nil, marked("other"))[0].Policy)
	assert.Equal(t, []Bound{{Policy: second, Audit: true}}, set.For(nil, marked("two")))
	assert.Same(t, second, set.For(marked("two"), marked("one"))[0].Policy)
	assert.Empty(t, set.For(nil, &ownership.Object{}))
}

func TestWarningsNameWhatCanNeverMatch(t *testing.T) {
	for rule, want := range map[string]string{
		`kinds: [Deployment]`:                             "spec.allow[0].kinds: Deployment can never match: write Deployment.apps",
		`kinds: [Deployment.v1.apps]`:                     "write Deployment.apps",
		`kinds: [Configmap]`:                              "write ConfigMap",
		`kinds: [Widget]`:                                 "write Kind.group",
		`fields: [".spec.containers[0].image"]`:           "list items have no index",
		`fields: [".spec.containers[name=app].image"]`:    "needs double quotes",
		`fields: [.spec.containers.image]`:                "this is a list",
		`fields: [".metadata.labels['a']"]`:               "after a dot",
		`namespaces: [Shop]`:                              "no namespace can have this name",
		`users: ["system:serviceaccounts:shop"]`:          "that is a group",
		`kinds: [Service.serving.knative.dev, "Config*"]`: "",
		`fields: [".spec.ports[port=80,protocol=\"TCP\"]", ".spec.containers[name=*]"]`: "",
	} {
		warnings := strings.Join(read(t, "{extends: kyma, allow: [{"+rule+"}]}").Warnings(), "\n")
		assert.Contains(t, warnings, want, rule)
		assert.Equal(t, want == "", warnings == "", rule)
	}
}

func TestALimitOnAPolicysOwnPausesLeavesThePresetsOn(t *testing.T) {
	isPaused := func(spec *FieldPolicySpec, kind, key, value string) bool {
		return spec.PauseMarker(&ownership.Object{APIVersion: "v1", Kind: kind, Annotations: map[string]string{key: value}}) != nil
	}
	byKind := &read(t, "{extends: flux, pause: {annotations: [frozen], kinds: [Secret]}}").Spec
	assert.True(t, isPaused(byKind, "Secret", "frozen", "1"))
	assert.False(t, isPaused(byKind, "ConfigMap", "frozen", "1"))
	byMarker := &read(t, "{extends: flux, pause: {annotations: [frozen], onlyWith: {labels: [tier]}}}").Spec
	assert.False(t, isPaused(byMarker, "ConfigMap", "frozen", "1"))
	for _, spec := range []*FieldPolicySpec{byKind, byMarker} {
		assert.True(t, isPaused(spec, "ConfigMap", "kustomize.toolkit.fluxcd.io/reconcile", "Disabled"))
	}
}

func TestArgoCDsEntryAloneDoesNotMakeEveryObjectItsOwn(t *testing.T) {
	manages := func(kind, manager string, labels map[string]string) bool {
		object := &ownership.Object{APIVersion: "v1", Kind: kind, Labels: labels, Entries: []ownership.ParsedEntry{{Manager: manager}}}
		return preset(t, "argocd").Manages(object)
	}
	assert.True(t, manages("ConfigMap", "argocd-controller", nil))
	assert.False(t, manages("Namespace", "argocd-controller", nil))
	assert.False(t, manages("Event", "argocd-application-controller", nil))
	assert.False(t, manages("ConfigMap", "argocd-controller", map[string]string{"kustomize.toolkit.fluxcd.io/name": "apps"}))
}
