package policies

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

func preset(t *testing.T, name string) *FieldPolicySpec {
	loaded, err := Load(name)
	require.NoError(t, err)
	require.Equal(t, name, loaded[0].Name)
	return &loaded[0].Spec
}

func TestPermits(t *testing.T) {
	kyma := preset(t, "kyma")
	const controller = "system:serviceaccount:kube-system:some-new-controller"
	for name, test := range map[string]struct {
		writer Writer
		want   Permit
	}{
		"name and user":               {Writer{Manager: "kube-controller-manager", User: controller}, Permit{Everything: true}},
		"name from another user":      {Writer{Manager: "kube-controller-manager", User: "dev"}, Permit{BorrowedName: true}},
		"the owner's name":            {Writer{Manager: "lifecycle-manager", User: "dev"}, Permit{BorrowedName: true}},
		"no name, from a listed user": {Writer{User: "system:serviceaccount:kube-system:generic-garbage-collector"}, Permit{Everything: true}},
		"no name, from an add-on":     {Writer{User: "system:serviceaccount:kube-system:addon"}, Permit{}},
		"a scan skips the users":      {Writer{Manager: "kubelet", NameOnly: true}, Permit{Everything: true}},
		"and rules with only users":   {Writer{Manager: "manager", NameOnly: true}, Permit{}},
	} {
		assert.Equal(t, test.want, kyma.PermitOn(test.writer, "ConfigMap", "", ""), name)
	}

	permit := kyma.PermitOn(Writer{User: "dev"}, "Kyma.operator.kyma-project.io", "", "")
	assert.True(t, permit.Covers(ownership.Path{".spec", ".modules"}))
	assert.False(t, permit.Covers(ownership.Path{".metadata", ".finalizers"}))
	assert.Zero(t, kyma.PermitOn(Writer{User: "dev"}, "Kyma.example.com", "", ""))

	admins := FieldPolicySpec{Allow: []Rule{{Groups: []string{"admins"}, Managers: []string{"*"}}}}
	assert.True(t, admins.PermitOn(Writer{Manager: "kubectl", Groups: []string{"all", "admins"}}, "Pod", "", "").Everything)
	assert.False(t, admins.PermitOn(Writer{Manager: "kubectl", Groups: []string{"all"}}, "Pod", "", "").Everything)
	assert.False(t, admins.PermitOn(Writer{Groups: []string{"admins"}}, "Pod", "", "").Everything, "no name matches no pattern")
}

func TestEachObjectHasOnePreset(t *testing.T) {
	type marks = map[string]string
	held := func(manager string) []ownership.ParsedEntry { return []ownership.ParsedEntry{{Manager: manager}} }
	const helmLabel, release = "app.kubernetes.io/managed-by", "meta.helm.sh/release-name"
	for _, test := range []struct {
		object ownership.Object
		want   string // preset:component
	}{
		{ownership.Object{Labels: marks{helmLabel: "Helm"}, Annotations: marks{release: "db"}}, "helm:db"},
		{ownership.Object{Labels: marks{helmLabel: "Helm", "helm.toolkit.fluxcd.io/name": "db"}, Annotations: marks{release: "x"}}, "flux:db"},
		{
			ownership.Object{Labels: marks{helmLabel: "Helm"}, Annotations: marks{"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:ns/x"}},
			"argocd:shop",
		},
		{ownership.Object{
			Labels:      marks{helmLabel: "Helm", "operator.kyma-project.io/managed-by": "kyma"},
			Annotations: marks{"operator.kyma-project.io/owned-by": "kcp/a"},
		}, "kyma:kcp/a"},
		{ownership.Object{Entries: held("declarative.kyma-project.io/applier")}, ""}, // an unmanaged module
		{ownership.Object{Labels: marks{"operator.kyma-project.io/managed-by": "lifecycle-manager"}, Entries: held("lifecycle-manager")}, ""},
		{ownership.Object{Labels: marks{helmLabel: "Helm"}, Entries: held("operator")}, ""}, // a copied label
		{ownership.Object{Labels: marks{helmLabel: "Helm"}, Entries: held("helm")}, "helm:"},
		{ownership.Object{
			Labels:      marks{helmLabel: "Helm", "app.kubernetes.io/instance": "shop"},
			Annotations: marks{release: "x"},
			Entries:     held("argocd-controller"),
		}, "argocd:shop"},
		{
			ownership.Object{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Entries: held("argocd-controller")},
			"argocd:",
		},
		{ownership.Object{Kind: "Node", Entries: held("gardenlet")}, ""},
		{ownership.Object{Annotations: marks{"resources.gardener.cloud/origin": "ns/dns"}}, "gardener:ns/dns"},
		{ownership.Object{
			Labels:     marks{"heritage": "kudo", "kudo.dev/instance": "kafka"},
			Controlled: true,
			Entries:    []ownership.ParsedEntry{{Manager: "manager"}},
		}, "kudo:kafka"},
		// This is a pod that inherited the label.
		{ownership.Object{Labels: marks{"resources.gardener.cloud/managed-by": "gardener"}, Controlled: true}, ""},
		{ownership.Object{Entries: []ownership.ParsedEntry{{Manager: "manager"}}}, ""},
	} {
		var got []string
		for _, name := range Presets() {
			if spec := preset(t, name); spec.Manages(&test.object) {
				got = append(got, name+":"+spec.ComponentOf(&test.object))
			}
		}
		assert.Equal(t, test.want, strings.Join(got, " "))
	}
}

func TestBindingsSelectAsThoseOfAValidatingAdmissionPolicy(t *testing.T) {
	binding := func(spec string) string {
		return "---\n" + strings.Replace(header, "FieldPolicy", "FieldPolicyBinding", 1) + "spec: " + spec + "\n"
	}
	file, err := Read(strings.NewReader(minimal +
		binding(`{policyName: team, matchResources: {namespaceSelector: {matchLabels: {team: a}}}}`) +
		binding(`{policyName: team, validationActions: [Warn], matchResources: {objectSelector: {matchLabels: {warn: "yes"}}}}`) +
		binding(`{policyName: missing}`)))
	require.NoError(t, err)
	fallback, team := &FieldPolicy{}, file.Policies[0]
	set := NewSet(fallback).With(file, func(namespace string) map[string]string { return map[string]string{"team": namespace} })
	warn := map[string]string{"warn": "yes"}

	assert.Equal(t, []Bound{{team, true, false}}, set.For(nil, &ownership.Object{Namespace: "a"}))
	assert.Equal(t, []Bound{{fallback, true, false}}, set.For(nil, &ownership.Object{Namespace: "b"}))
	assert.Equal(t, []Bound{{team, true, true}}, set.For(&ownership.Object{Namespace: "a", Labels: warn}, nil), "once, with both actions")
	assert.Equal(t, []Bound{{team, false, true}},
		set.For(&ownership.Object{Namespace: "b", Labels: warn}, &ownership.Object{Namespace: "b"}), "by the old labels")
	assert.Equal(t, []Bound{{team, true, false}}, set.For(nil, &ownership.Object{Kind: "ClusterRole"}))
	assert.Equal(t, []Bound{{fallback, true, false}}, set.For(nil, &ownership.Object{Kind: "Namespace", Name: "a"}), "by its own labels")
}
