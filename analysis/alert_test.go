package analysis_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	person  = "dev/kubectl-edit"
	program = "system:serviceaccount:ops:bot/bot"
	owner   = teststage.Owner + "/" + teststage.Owner
)

type stage = teststage.Stage

// newStage has a policy that names no users, as a preset does, and a webhook that has seen the owner.
func newStage() *stage {
	s := teststage.New(teststage.Tree{"a": "1", "b": "1"})
	s.Policy.Spec.Owner.Users = nil
	s.Policy.Spec.Component = policies.Component{Labels: []string{"part-of"}, NamespaceIn: []string{"home"}}
	s.OwnerUsers = seenUnder(teststage.Owner)
	return s
}

func seenUnder(manager string) *ownerusers.Set {
	seen := ownerusers.NewSet()
	seen.Add(ownerusers.Use{Policy: "team", Manager: manager, User: teststage.Owner})
	return seen
}

// label removes the label if the value is empty.
func label(s *stage, who, key, value string) teststage.Attempt {
	return s.Edit(who, func(object *unstructured.Unstructured) {
		all := labels.Merge(object.GetLabels(), labels.Set{key: value})
		if value == "" {
			delete(all, key)
		}
		object.SetLabels(all)
	})
}

func TestAlerts(t *testing.T) {
	type attempt = teststage.Attempt
	for name, test := range map[string]struct {
		play func(*stage) attempt
		want string
	}{
		"the owner deletes": {func(s *stage) attempt { return s.Delete(teststage.Owner) }, "unexpected-write may be the owner"},
		"the owner removes a field": {func(s *stage) attempt {
			s.Nameless = true
			return s.Set(owner, ".spec.a", nil)
		}, "unexpected-write may be the owner"},
		"a person deletes": {func(s *stage) attempt { return s.Delete("dev") }, "unexpected-write object-deleted critical"},
		"someone deletes before the owner was seen": {func(s *stage) attempt {
			s.OwnerUsers = ownerusers.NewSet()
			return s.Delete("dev")
		}, "unexpected-write object-deleted warning"},
		"someone deletes when only another program of the owner's was seen": {func(s *stage) attempt {
			s.Policy.Spec.Owner.Managers = []string{teststage.Owner, "sibling"}
			s.OwnerUsers = seenUnder("sibling")
			return s.Delete("dev")
		}, "unexpected-write object-deleted warning"},
		"a borrower of the name deletes, where the users are set": {func(s *stage) attempt {
			s.Policy.Spec.Owner.Users = []string{"real"}
			return s.Delete(teststage.Owner)
		}, "unexpected-write object-deleted critical"},
		"the owner's user runs kubectl": {
			func(s *stage) attempt { return s.Set("owner/kubectl-edit", ".spec.a", "2") }, "unexpected-write field-taken warning",
		},
		"Helm's user scales by hand": {func(s *stage) attempt {
			s.Policy.Spec.Owner.RunByPeople = true
			s.Config["replicas"] = int64(1)
			s.Reconcile()
			return s.Scale("owner/kubectl", 3)
		}, "unexpected-write field-taken warning"},
		"a borrowed name comes before the field": {func(s *stage) attempt {
			s.Policy.Spec.Owner.Users = []string{teststage.Owner}
			return s.Set("dev/owner", ".spec.a", "2")
		}, "unexpected-write wrong-user critical"},
		"a reset": {func(s *stage) attempt {
			return s.Edit(person, func(object *unstructured.Unstructured) { object.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
		}, "unexpected-write tracking-lost critical"},
		"a removed marker": {func(s *stage) attempt { return label(s, person, "managed", "") }, "unexpected-write tracking-lost critical"},
		"an addition":      {func(s *stage) attempt { return s.Set(person, ".spec.c", "1") }, "unexpected-write field-added warning"},
		"a change of someone's addition": {func(s *stage) attempt {
			s.Set(program, ".spec.c", "1").Store()
			return s.Set(person, ".spec.c", "2")
		}, "unexpected-write field-added warning"},
		"the removal of an addition": {func(s *stage) attempt {
			s.Set(person, ".spec.c", "1").Store()
			return s.Set(person, ".spec.c", nil)
		}, "unexpected-write"},
		"a label":          {func(s *stage) attempt { return label(s, person, "team", "a") }, "unexpected-write"},
		"the opt-in label": {func(s *stage) attempt { return label(s, person, policies.OptInLabel, "enabled") }, ""},
		"another opt-in label": {func(s *stage) attempt {
			s.Policy.Spec.OptInLabels = policies.OptInLabelsOf(labels.SelectorFromSet(labels.Set{"watch": "yes"}))
			return label(s, person, "watch", "yes")
		}, ""},
		"an allowed writer takes a field": {func(s *stage) attempt {
			s.Policy.Spec.Allow = []policies.Rule{{Managers: []string{"bot"}}}
			return s.Set(program, ".spec.a", "2")
		}, "contested"},
		"an operator deletes its own object, which has a copy of the marker": {func(s *stage) attempt {
			s.Live = nil
			s.Create(program, teststage.Tree{"a": "1"}).Store()
			return s.Delete("system:serviceaccount:ops:bot")
		}, "unexpected-write"},
		"a person pauses":  {func(s *stage) attempt { return label(s, person, "paused", "true") }, "unexpected-write; paused paused warning"},
		"the owner pauses": {func(s *stage) attempt { return label(s, owner, "paused", "true") }, "paused"},
		"another person resumes under the same name": {func(s *stage) attempt {
			label(s, "alice/kubectl-label", "paused", "true").Store()
			return label(s, "bob/kubectl-label", "paused", "")
		}, "unexpected-write; resumed pause-lifted warning"},
		"a program lifts its own pause": {func(s *stage) attempt {
			label(s, program, "paused", "true").Store()
			return label(s, program, "paused", "")
		}, "unexpected-write; resumed"},
		"the owner lifts its own pause": {func(s *stage) attempt {
			label(s, owner, "paused", "true").Store()
			return label(s, owner, "paused", "")
		}, "resumed"},
		"the owner lifts a person's pause": {func(s *stage) attempt {
			label(s, person, "paused", "true").Store()
			return label(s, owner, "paused", "")
		}, "reclaimed; resumed pause-lifted warning"},
		"the owner moves it to another component": {func(s *stage) attempt {
			label(s, owner, "part-of", "apps").Store()
			return label(s, owner, "part-of", "infra")
		}, "contested apps→infra"},
		"the owner moves it to a component of the same name": {func(s *stage) attempt {
			label(s, owner, "part-of", "apps").Store()
			label(s, owner, "home", "a").Store()
			return label(s, owner, "home", "b")
		}, "contested a/apps→b/apps"},
		"the owner gives it its first component": {func(s *stage) attempt { return label(s, owner, "part-of", "apps") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var gists []string
			for _, r := range test.play(newStage()).Records {
				gist := strings.Join([]string{string(r.Event), string(r.Alert), string(r.Severity)}, " ")
				if r.MayBeOwner {
					gist += " may be the owner"
				}
				if r.MovedTo != "" {
					gist += " " + r.MovedFrom + "→" + r.MovedTo
				}
				isInDoubt := r.MayBeOwner || (r.Alert == analysis.AlertObjectDeleted && r.Severity == analysis.Warning)
				assert.Equal(t, isInDoubt, strings.Contains(r.Message, "may be the owner's"), r.Message)
				gists = append(gists, strings.Join(strings.Fields(gist), " "))
			}
			assert.Equal(t, test.want, strings.Join(gists, "; "))
		})
	}
}

func TestAnAddedItemHasOnlyTheValuesThatThePolicyAsksFor(t *testing.T) {
	s := newStage()
	s.Policy.Spec.LogValuesOf = []string{".spec.template.env[*].name"}
	added := s.Set(person, `.spec.template.env[name="X"]`, teststage.Tree{"value": "hunter2"}).Records[0].Fields[0]
	require.NotNil(t, added.New)
	assert.JSONEq(t, `{"name": "X"}`, *added.New)
}

func TestOptOuts(t *testing.T) {
	optIn := analysis.OptIn{
		Namespaces: labels.SelectorFromSet(labels.Set{"namespaces": "in"}),
		Objects:    labels.SelectorFromSet(labels.Set{"objects": "in"}),
	}
	const controller = "system:kube-controller-manager"
	for name, test := range map[string]struct {
		kind, label, user string
		isManaged         bool
		want              string
	}{
		"a namespace":                      {kind: "Namespace", label: "namespaces", user: "dev", want: "opted-out"},
		"a managed object":                 {kind: "Service", label: "objects", user: "dev", isManaged: true, want: "opted-out"},
		"by the owner":                     {kind: "Service", label: "objects", user: "klm", isManaged: true, want: "no alert"},
		"the owner's user, not its object": {kind: "Namespace", label: "namespaces", user: "klm", want: "opted-out"},
		"a label that Kubernetes copied":   {kind: "Endpoints", label: "objects", user: controller, want: "no record"},
		"the namespaces' label elsewhere":  {kind: "Service", label: "namespaces", user: "dev", want: "no record"},
	} {
		t.Run(name, func(t *testing.T) {
			preset, err := policies.Load("kyma")
			require.NoError(t, err)
			preset[0].Spec.Owner.Users = []string{"klm"}
			after := &unstructured.Unstructured{}
			after.SetAPIVersion("v1")
			after.SetKind(test.kind)
			after.SetName("shop")
			if test.isManaged {
				after.SetLabels(map[string]string{"operator.kyma-project.io/managed-by": "kyma"})
			}
			before := after.DeepCopy()
			before.SetLabels(labels.Merge(after.GetLabels(), labels.Set{test.label: "in"}))

			finding, err := analysis.JudgeOptOut(t.Context(), analysis.Write{Before: before, After: after, User: test.user}, optIn, preset...)
			require.NoError(t, err)
			got := "no record"
			if finding != nil {
				got = cmp.Or(string(finding.Alert), "no alert")
			}
			assert.Equal(t, test.want, got)

			finding, err = analysis.JudgeOptOut(t.Context(), analysis.Write{Before: after, After: before, User: test.user}, optIn, preset...)
			require.NoError(t, err)
			assert.Nil(t, finding, "opting in")
		})
	}
}
