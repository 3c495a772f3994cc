package plan

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
	"github.com/fieldwatch/fieldwatch/internal/testing/testsize"
	"github.com/fieldwatch/fieldwatch/internal/testing/teststage"
	"github.com/fieldwatch/fieldwatch/policies"
)

// These stories have what the generator in e2e/rehearsals lacks: many writers on few fields, an allowed one, --manager, and no manifest.
var (
	stories   = flag.Int("stories", 700, "how many random stories to check")
	firstSeed = flag.Uint64("stories.seed", 0, "the seed of the first story")
	leaves    = []string{
		".spec.a",
		".spec.b",
		".spec.c",
		".spec.probe.path",
		".spec.probe.port",
		`.spec.template.env[name="X"].value`,
		`.spec.template.env[name="Y"].value`,
	}
)

func ownersManifest(stage *teststage.Stage) *unstructured.Unstructured {
	manifest := teststage.Manifest(stage.Config)
	manifest.SetLabels(map[string]string{"managed": "true"})
	return manifest
}

// playStory returns a stage after random foreign writes, and their script. The manager "allowed" may write .spec.c.
func playStory(random *rand.Rand) (*teststage.Stage, string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	someOf := func(values ...string) teststage.Tree {
		spec := teststage.Tree{}
		for _, leaf := range leaves {
			if random.IntN(3) == 0 {
				teststage.Put(teststage.Tree{"spec": spec}, leaf, pick(values...))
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

func sceneOf(t *testing.T, stage *teststage.Stage) *scene {
	return &scene{
		T:        t,
		server:   teststage.Server(),
		live:     stage.Live,
		manifest: ownersManifest(stage),
		policy:   stage.Policy,
		method:   policies.ServerSide,
	}
}

func TestAPatchAndAnApplyGiveTheOwnersObject(t *testing.T) {
	seen := map[string]int{}
	for n := range uint64(testsize.Of(*stories)) {
		seed := *firstSeed + n
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			stage, script := playStory(random)
			s := sceneOf(t, stage)
			if random.IntN(3) == 0 {
				s.manifest = nil
			}
			// Without a manifest, a field that stays can turn shared at the owner's apply, and call for a second patch.
			s.Additions = s.manifest == nil || seed%2 == 0
			if random.IntN(4) == 0 {
				s.Managers = []string{"edit", "git*"}
			}
			checkPlan(t, stage, s, fmt.Sprintf("seed %d, manifest %t, managers %v\n%s", seed, s.manifest != nil, s.Managers, script), seen)
		})
		if t.Failed() {
			return
		}
	}
	t.Log(seen)
	for _, kind := range []string{
		"overrides hand-over",
		"adds hand-over",
		"shared hand-over",
		"unknown hand-over",
		"missing leave",
		"overrides leave",
		"adds leave",
	} {
		assert.Positive(t, seen[kind], "the generator never made: %s", kind)
	}
}

func checkPlan(t *testing.T, stage *teststage.Stage, s *scene, story string, seen map[string]int) {
	ownersApply := func(force bool) (*unstructured.Unstructured, error) {
		return s.server.Write(s.live, testfields.Request{Object: ownersManifest(stage), Manager: teststage.Owner, Apply: true, Force: force})
	}
	before, plan := s.live, s.plan()
	story += fmt.Sprintf("%+v", plan.Fields)
	require.Empty(t, plan.Fault, story)
	_, errWithout := ownersApply(false)
	s.run(plan)
	patched := s.live
	if !slices.ContainsFunc(plan.Fields, func(f PlannedField) bool { return f.Action.ChangesValue() }) {
		require.Equal(t, before.Object["spec"], patched.Object["spec"], "a hand-over changes no value: %s", story)
	}

	// Outside the plan are the fields that it said it would leave, the allowed one, and those of managers that were not chosen.
	holdings := teststage.HoldingsOf(before)
	isOutside := func(leaf string) bool {
		isLeft := slices.ContainsFunc(plan.Fields, func(f PlannedField) bool {
			return f.Action == Leave && f.Why.Code != reason.NeedsNoPatch && (strings.HasPrefix(leaf, f.Path) || strings.HasPrefix(f.Path, leaf))
		})
		return isLeft || leaf == ".spec.c" && holdings.Has("allowed", leaf) ||
			s.Managers != nil &&
				slices.ContainsFunc([]string{"patch", "sync", "allowed"}, func(manager string) bool { return holdings.Has(manager, leaf) })
	}
	after, err := ownersApply(false)
	require.False(t, err != nil && errWithout == nil, "the patch makes the apply fail: %v: %s", err, story)
	if s.manifest != nil {
		require.Equal(t, errWithout != nil, plan.WithoutPatch == preview.Fails, "%v: %s", errWithout, story)
		require.Equal(t, err != nil, plan.AfterPatch == preview.Fails, "%v: %s", err, story)
	}
	conflicted := err != nil
	if conflicted {
		// docs/plan.md names this limit.
		mayMissEmptySpec := len(stage.Config) == 0 && (s.manifest == nil || s.Managers != nil)
		for _, path := range apply.RefusedFields(err) {
			require.True(t, isOutside(path) || (mayMissEmptySpec && path == ".spec"), "%s conflicts: %v: %s", path, err, story)
		}
		after, err = ownersApply(true)
		require.NoError(t, err)
	}
	for _, leaf := range leaves {
		was, is := teststage.Get(before.Object, leaf), teststage.Get(after.Object, leaf)
		wanted := teststage.Get(teststage.Tree{"spec": stage.Config}, leaf)
		if wanted == nil && isOutside(leaf) {
			isListed := slices.ContainsFunc(plan.Fields, func(f PlannedField) bool { return f.Action != Leave && strings.HasPrefix(leaf, f.Path) })
			require.True(t, is == was || isListed, "%s was not to be touched: %s", leaf, story)
		} else {
			require.Equal(t, wanted, is, "%s: %s", leaf, story)
		}
	}
	for _, f := range plan.Fields {
		seen[string(f.Drift)+" "+string(f.Action)]++
		checkEffect(t, f, teststage.Get(patched.Object, f.Path), teststage.Get(after.Object, f.Path), story)
	}
	if conflicted {
		return // Forcing makes others share what they had overwritten.
	}
	if s.manifest != nil {
		isSame := assert.ObjectsAreEqual(teststage.Get(before.Object, ".spec.template"), teststage.Get(after.Object, ".spec.template"))
		require.Equal(t, !isSame, plan.RestartsPods, "pods restart: %s", story)
	}
	s.live = after
	second := s.plan()
	require.Empty(t, second.Patch, "a second plan has no patch: %s\n%+v", story, second.Fields)
}

func checkEffect(t *testing.T, f PlannedField, was, is any, story string) {
	switch f.AfterPatch {
	case preview.Removes:
		require.True(t, was != nil && is == nil, "%s: %s", f.Path, story)
	case preview.Restores:
		require.True(t, was == nil && is != nil, "%s: %s", f.Path, story)
	case preview.Resets:
		require.NotEqual(t, was, is, "%s: %s", f.Path, story)
	case preview.LeavesField:
		// The API server stores a built-in kind's empty struct and an absent one alike.
		require.True(t, assert.ObjectsAreEqual(was, is) || was == nil && assert.ObjectsAreEqual(teststage.Tree{}, is), "%s: %s", f.Path, story)
	}
}

func TestAHoldOnAMapThatTheOwnerSendsEmptyIsHandedOver(t *testing.T) {
	stage := teststage.New(teststage.Tree{})
	stage.Apply("ci/gitops", teststage.Tree{"a": "1"}).Store()
	stage.Apply("ci/gitops", teststage.Tree{}).Store()
	checkPlan(t, stage, sceneOf(t, stage), "", map[string]int{})
}

func TestAFieldThatWasLeftCallsForNoSecondPatchOnceItIsShared(t *testing.T) {
	stage := teststage.New(teststage.Tree{"b": "0"})
	stage.Set("ann/edit", ".spec.b", "1").Store()
	stage.Apply("ci/gitops", teststage.Tree{"b": "0"}).Store()
	stage.Apply("ci/sync", teststage.Tree{"b": "0"}).Store()
	s := sceneOf(t, stage)
	s.manifest, s.Managers = nil, []string{"gitops"}
	checkPlan(t, stage, s, "", map[string]int{})
}
