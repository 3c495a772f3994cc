package plan

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/testfields"
	"github.com/fieldwatch/fieldwatch/internal/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

var (
	stories   = flag.Int("stories", 700, "how many random stories to check")
	firstSeed = flag.Uint64("stories.seed", 0, "the seed of the first story")
	leaves    = []string{".spec.a", ".spec.b", ".spec.c", ".spec.probe.path", ".spec.probe.port", `.spec.template.env[name="X"].value`, `.spec.template.env[name="Y"].value`}
)

// stageServer makes dry runs through Kubernetes' own field manager.
type stageServer struct{ *teststage.Stage }

func (s stageServer) apply(_ context.Context, manifest *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return s.Preview(testfields.Request{Object: manifest, Manager: manager, Apply: true, Force: true})
}

func (s stageServer) patch(_ context.Context, patch []Operation) error {
	_, err := s.patched(patch)
	return err
}

func (s stageServer) patched(patch []Operation) (*unstructured.Unstructured, error) {
	decoded, decodeErr := jsonpatch.DecodePatch(encode(patch))
	before, encodeErr := s.Live.MarshalJSON()
	after, patchErr := decoded.Apply(before)
	object := &unstructured.Unstructured{}
	if err := errors.Join(decodeErr, encodeErr, patchErr, object.UnmarshalJSON(after)); err != nil {
		return nil, err
	}
	return s.Preview(testfields.Request{Object: object, Manager: Manager})
}

func ownersManifest(stage *teststage.Stage) *unstructured.Unstructured {
	manifest := teststage.Manifest(stage.Config)
	manifest.SetLabels(map[string]string{"managed": "true"})
	return manifest
}

// playStory returns a stage after random foreign writes, and their script. The manager "allowed" may write .spec.c.
func playStory(random *rand.Rand) (*teststage.Stage, string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	someOf := func(values ...string) tree {
		spec := tree{}
		for _, leaf := range leaves {
			if random.IntN(3) == 0 {
				teststage.Put(tree{"spec": spec}, leaf, pick(values...))
			}
		}
		return spec
	}
	stage := teststage.New(someOf("0"))
	stage.Policy.Spec.Allow = []policies.Rule{{Managers: []string{"allowed"}, Fields: []string{".spec.c"}}}
	script := fmt.Sprintln("the owner sends", stage.Config)
	for range 1 + random.IntN(8) {
		who, path, value := "ann/"+pick("edit", "patch", "allowed"), pick(leaves...), any(pick("0", "1", "2"))
		switch random.IntN(8) {
		case 0:
			script += "the owner applies\n"
			stage.Reconcile()
			continue
		case 1, 2:
			who, spec := "ci/"+pick("gitops", "sync"), someOf("0", "1")
			script += fmt.Sprintln(who, "applies", spec)
			stage.Apply(who, spec).Store()
			continue
		case 3:
			path, value = strings.TrimSuffix(path, pick(".value", "")), nil
		}
		script += fmt.Sprintln(who, "sets", path, value)
		stage.Set(who, path, value).Store()
	}
	return stage, script
}

func TestAPatchAndAnApplyGiveTheOwnersObject(t *testing.T) {
	seen := map[string]int{}
	for n := range uint64(*stories) {
		seed := *firstSeed + n
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			stage, script := playStory(random)
			s := subject{policy: stage.Policy, server: stageServer{stage}}
			if random.IntN(3) > 0 {
				s.desired = ownersManifest(stage)
			}
			if random.IntN(4) == 0 {
				s.managers = []string{"edit", "git*"}
			}
			checkPlan(t, stage, s, fmt.Sprintf("seed %d, manifest %t, managers %v\n%s", seed, s.desired != nil, s.managers, script), seen)
		})
		if t.Failed() {
			return
		}
	}
	t.Log(seen)
	for _, kind := range []string{"overrides hand-over", "adds hand-over", "shared hand-over", "unknown hand-over", "missing leave", "overrides leave", "adds leave"} {
		assert.Positive(t, seen[kind], "the generator never made: %s", kind)
	}
}

func checkPlan(t *testing.T, stage *teststage.Stage, s subject, story string, seen map[string]int) {
	before := stage.Live
	s.live = before
	plan := s.plan(t.Context())
	story += fmt.Sprintf("%+v", plan.Fields)
	require.Empty(t, plan.Error, story)
	if plan.Patch != nil {
		patched, err := stageServer{stage}.patched(plan.Patch)
		require.NoError(t, err, story)
		require.Equal(t, before.Object["spec"], patched.Object["spec"], "a hand-over changes no value: %s", story)
		stage.Live = patched
	}

	// Outside the plan are the fields that it said it would leave, the allowed one, and those of managers that were not chosen.
	holdings := teststage.HoldingsOf(before)
	isOutside := func(leaf string) bool {
		isLeft := slices.ContainsFunc(plan.Fields, func(f Field) bool {
			return f.Action == Leave && f.Drift != Missing && (strings.HasPrefix(leaf, f.Path) || strings.HasPrefix(f.Path, leaf))
		})
		return isLeft || leaf == ".spec.c" && holdings.Has("allowed", leaf) ||
			s.managers != nil && slices.ContainsFunc([]string{"patch", "sync", "allowed"}, func(manager string) bool { return holdings.Has(manager, leaf) })
	}
	after, err := stage.Preview(testfields.Request{Object: ownersManifest(stage), Manager: teststage.Owner, Apply: true})
	saidConflict := slices.ContainsFunc(plan.Fields, func(f Field) bool { return strings.HasPrefix(f.NextApply, "fails") })
	if s.desired != nil && s.managers == nil {
		require.Equal(t, saidConflict, err != nil, "a conflict is foretold: %v: %s", err, story)
	}
	conflicted := err != nil
	if conflicted {
		// docs/plan.md names this limit.
		unseenHold := len(stage.Config) == 0 && strings.HasSuffix(err.Error(), ": .spec") && (s.desired == nil || s.managers != nil)
		require.True(t, unseenHold || slices.ContainsFunc(leaves, isOutside), "%v: %s", err, story)
		after, err = s.server.apply(t.Context(), ownersManifest(stage), teststage.Owner)
		require.NoError(t, err)
	}
	for _, leaf := range leaves {
		was, is, wanted := teststage.Get(before.Object, leaf), teststage.Get(after.Object, leaf), teststage.Get(tree{"spec": stage.Config}, leaf)
		if wanted == nil && isOutside(leaf) {
			isListed := slices.ContainsFunc(plan.Fields, func(f Field) bool { return f.Action != Leave && strings.HasPrefix(leaf, f.Path) })
			require.True(t, is == was || isListed, "%s was not to be touched: %s", leaf, story)
		} else {
			require.Equal(t, wanted, is, "%s: %s", leaf, story)
		}
	}
	for _, f := range plan.Fields {
		seen[string(f.Drift)+" "+string(f.Action)]++
		was, is := teststage.Get(before.Object, f.Path), teststage.Get(after.Object, f.Path)
		switch f.NextApply {
		case "removes it":
			require.Nil(t, is, "%s: %s", f.Path, story)
		case "restores it":
			require.NotNil(t, is, "%s: %s", f.Path, story)
		case "resets it":
			require.NotEqual(t, was, is, "%s: %s", f.Path, story)
		case "leaves it":
			require.NotNil(t, is, "%s: %s", f.Path, story)
		}
		require.True(t, plan.RestartsPods || s.desired == nil || s.managers != nil ||
			assert.ObjectsAreEqual(teststage.Get(before.Object, f.Path), is) || !strings.HasPrefix(f.Path, ".spec.template.") || f.Drift == Shared, "pods restart: %s", story)
	}
	if conflicted {
		return // Forcing makes others share what they had overwritten.
	}
	s.live, stage.Live = after, after
	second := s.plan(t.Context())
	require.Zero(t, len(second.Patch), "a second plan has no patch: %s\n%+v", story, second.Fields)
}

func TestAHoldOnAMapThatTheOwnerSendsEmptyIsHandedOver(t *testing.T) {
	stage := teststage.New(tree{})
	stage.Apply("ci/gitops", tree{"a": "1"}).Store()
	stage.Apply("ci/gitops", tree{}).Store()
	checkPlan(t, stage, subject{policy: stage.Policy, server: stageServer{stage}, desired: ownersManifest(stage)}, "", map[string]int{})
}

func TestAFieldThatWasLeftCallsForNoSecondPatchOnceItIsShared(t *testing.T) {
	stage := teststage.New(tree{"b": "0"})
	stage.Set("ann/edit", ".spec.b", "1").Store()
	stage.Apply("ci/gitops", tree{"b": "0"}).Store()
	stage.Apply("ci/sync", tree{"b": "0"}).Store()
	checkPlan(t, stage, subject{policy: stage.Policy, server: stageServer{stage}, managers: []string{"gitops"}}, "", map[string]int{})
}
