package plan

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	validation "k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testapi"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/policies"
)

var builtInTypes = applyconfigurations.NewTypeConverter(scheme.Scheme)

// scene is one object, written through Kubernetes' own field manager. It is also the server of the dry runs.
type scene struct {
	*testing.T
	server         *testfields.Server
	live, manifest *unstructured.Unstructured
	policy         *policies.FieldPolicy
	method         policies.Method
	Choice
	// refuses, if set, returns the field for which validation turns an object down.
	refuses func(*unstructured.Unstructured) string
	dryRuns int
}

func object(t *testing.T, text string) *unstructured.Unstructured {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	parsed := &unstructured.Unstructured{}
	require.NoError(t, parsed.UnmarshalJSON(encoded))
	return parsed
}

// newScene has the manager "owner" create an object by a method. The manager "allowed" may write .spec.minReadySeconds.
func newScene(t *testing.T, method policies.Method, manifest string) *scene {
	s := &scene{T: t, manifest: object(t, manifest+"\nmetadata: {name: app, namespace: shop, labels: {managed: \"true\"}}"), method: method}
	s.Additions = true
	kind := s.manifest.GroupVersionKind()
	converter := builtInTypes
	if !scheme.Scheme.Recognizes(kind) {
		converter = managedfields.NewDeducedTypeConverter()
	}
	s.server = testfields.NewServerOfTypes(testfields.Kind{GroupKind: kind.GroupKind(), Versions: []string{kind.Version, "v0"}}, converter)
	s.policy = &policies.FieldPolicy{Spec: policies.FieldPolicySpec{
		Managed: policies.Managed{Markers: policies.Markers{Labels: []string{"managed"}}},
		Owner:   policies.Owner{Managers: []string{"owner", "renamed"}},
		Pause:   policies.Pause{Markers: policies.Markers{Labels: []string{"frozen", "paused"}}},
		Allow:   []policies.Rule{{Managers: []string{"allowed"}, Fields: []string{".spec.minReadySeconds", ".spec.*.value"}}},
	}}
	s.write(testfields.Request{Object: s.manifest, Manager: "owner", Apply: method.IsServerSide()})
	s.live.SetUID("uid")
	return s
}

func (s *scene) write(request testfields.Request) {
	var err error
	s.live, err = s.server.Write(s.live, request)
	require.NoError(s, err)
}

// edit takes a writer as MANAGER or MANAGER/SUBRESOURCE, and a patch as kubectl patch does.
func (s *scene) edit(writer, patch string) {
	changes := object(s.T, "kind: "+s.live.GetKind()+"\n"+patch).Object
	typed, err := scheme.Scheme.New(s.live.GroupVersionKind())
	edited := &unstructured.Unstructured{}
	if err == nil {
		edited.Object, err = strategicpatch.StrategicMergeMapPatch(s.live.DeepCopy().Object, changes, typed)
	} else {
		edited, err = shape.Patch{shape.NewOperation("replace", "/spec", changes["spec"])}.On(s.live)
	}
	require.NoError(s, err)
	manager, subresource, _ := strings.Cut(writer, "/")
	s.write(testfields.Request{Object: edited, Manager: manager, Subresource: subresource})
}

func (s *scene) DryRun(_ context.Context, _ cluster.Key, _ string, request *apply.Request) (none apply.Answer, _ error) {
	s.dryRuns++
	text, sent := request.Body, &unstructured.Unstructured{}
	isApply := request.PatchType == types.ApplyYAMLPatchType
	var err error
	if request.PatchType != "" && !isApply {
		text, err = testapi.Patched(s.live, request.PatchType, text)
	}
	if err := cmp.Or(err, sent.UnmarshalJSON(text)); err != nil {
		return none, err
	}
	stored, err := s.server.Write(s.live, testfields.Request{Object: sent, Manager: request.Manager, Apply: isApply, Force: request.Forces})
	if err == nil && s.refuses != nil && s.refuses(stored) != "" {
		return none, apierrors.NewInvalid(stored.GroupVersionKind().GroupKind(), "app",
			validation.ErrorList{validation.Forbidden(validation.NewPath(s.refuses(stored)), "refused")})
	}
	return apply.Answer{Stored: stored}, err
}

func (s *scene) Patch(ctx context.Context, patch shape.Patch) (*unstructured.Unstructured, error) {
	return apply.Server{DryRunner: s}.Patch(ctx, patch)
}

// step is made by the owner of any policy, as in a real run.
func (s *scene) step() owner.Step {
	kind, err := apply.NewKind(s.live.GroupVersionKind(), s.server.Types)
	require.NoError(s, err)
	rehearser := apply.Rehearser{Kind: kind, Live: s.live, Server: apply.Server{DryRunner: s}, HasStatus: true}
	present, err := owner.NewPresent(rehearser, &s.policy.Spec, owner.Flags{Given: s.manifest, ChosenMethod: s.method})
	require.NoError(s, err)
	return generic.Owner{}.Run(s.Context(), owner.Reading{Present: []*owner.Present{present}}).Steps[0]
}

func (s *scene) Reread(context.Context, cluster.Key) (owner.Step, bool) {
	return s.step(), true
}

func (s *scene) plan() Plan {
	return s.planFor(s.step())
}

func (s *scene) planFor(step owner.Step) Plan {
	losses := preview.NewLossCheck(nil, &owner.Run{Steps: []owner.Step{step}})
	return runPlanner{Choice: s.Choice, losses: losses, again: s}.forChangingStep(s.Context(), step)
}

// actions has each field's action under its path, less the way to the container.
func (s *scene) actions() map[string]Action {
	plan, actions := s.plan(), map[string]Action{}
	require.Empty(s, plan.Fault)
	for _, f := range plan.Fields {
		actions[strings.TrimPrefix(f.Path, `.spec.template.spec.containers[name="app"]`)] = f.Action
	}
	return actions
}

// run makes a plan's edit, as a revert does.
func (s *scene) run(plan Plan) {
	kind, err := apply.NewKind(s.live.GroupVersionKind(), s.server.Types)
	require.NoError(s, err)
	for writes := 0; plan.Edit != nil; writes++ {
		progress, err := plan.Edit.In(kind, s.live)
		require.NoError(s, err)
		if progress.Next == nil {
			return
		}
		require.Less(s, writes, 2)
		s.live, err = s.Patch(s.Context(), progress.Next)
		require.NoError(s, err)
	}
}

const deployment = `apiVersion: apps/v1
kind: Deployment
spec:
  template:
    spec:
      containers: [{name: app, image: "app:1"}]`

func inContainer(content string) string {
	return fmt.Sprintf("spec: {template: {spec: {containers: [{name: app, %s}]}}}", content)
}

func variables(count int) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprintf("{name: V%d, value: x}", i))
	}
	return inContainer("env: [" + strings.Join(items, ", ") + "]")
}
