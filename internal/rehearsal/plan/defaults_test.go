package plan_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/render"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

const (
	set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app}, spec: {replicas: 1, " +
		"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data}}]}}"
	volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: app}, spec: {persistentVolumeReclaimPolicy: Delete}}"
	secret = "{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: eA==}}"
	inApp  = "spec: {template: {spec: {containers: [{name: app, %s}]}}}"
)

var serverSide = Revision{IsServerSide: true}

func edited(manifest string, patches ...string) func(*World) {
	return func(w *World) {
		w.Install(serverSide, manifest)
		for _, patch := range patches {
			w.Edit("kubectl-edit", manifest, patch)
		}
	}
}

func scaledUp(w *World) {
	edited(set, "spec: {replicas: 3}")(w)
	w.Create("controller", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-app-2}}")
}

// swapped gives a variable a valueFrom, beside which the API server refuses its value, and adds another.
func swapped(w *World) {
	edited(strings.Replace(Deployment, "image:", "env: [{name: A, value: a}], image:", 1),
		fmt.Sprintf(inApp, "env: [{name: A, value: null, valueFrom: {fieldRef: {fieldPath: a}}}, {name: B, value: b}]"))(w)
	w.API.Admit = func(object *unstructured.Unstructured) error {
		if strings.Contains(fmt.Sprint(object.Object["spec"]), "value:a valueFrom") {
			return apierrors.NewBadRequest("it has both")
		}
		return nil
	}
}

func timedOut(image string) func(*World) {
	return func(w *World) {
		w.Install(serverSide, Deployment)
		w.Install(Revision{Number: 2, Status: "failed", IsServerSide: true}, strings.NewReplacer("app:1", image, "2", "3").Replace(Deployment))
		w.SetImage()
	}
}

func failedOnConflict(w *World) {
	const failure = "conflict occurred while applying object shop/app apps/v1, Kind=Deployment: Apply failed with 1 conflict"
	w.Install(serverSide, Deployment)
	w.SetImage()
	w.Store(Revision{Number: 2, Status: "failed", IsServerSide: true, Description: failure}, strings.Replace(Deployment, "app:1", "app:2", 1))
}

// gist has each field's action, or why it is left.
func gist(p plan.Plan) string {
	parts := []string{string(p.Fault.Code)}
	for _, field := range p.Fields {
		what := string(field.Action)
		if field.Action == plan.Leave {
			what = string(field.Why.Code)
		}
		parts = append(parts, what+" "+strings.TrimPrefix(field.Path, `.spec.template.spec.containers[name="app"]`))
	}
	return strings.TrimPrefix(strings.Join(parts, " | "), " | ")
}

func TestWhatAPlanTakesUnasked(t *testing.T) {
	labelled := edited(Deployment, "metadata: {labels: {a: b}}")
	released := edited(volume, "{spec: {persistentVolumeReclaimPolicy: Retain}, status: {phase: Released}}")
	accept, err := preview.ParseAcceptances([]string{"sts/app", "statefulset/app"})
	require.NoError(t, err)
	now := plan.Choice{Now: true}
	for name, row := range map[string]struct {
		story        func(*World)
		choice       plan.Choice
		want         string
		isUnfinished bool
	}{
		"an addition":             {story: labelled, choice: now, want: "is-addition .metadata.labels.a"},
		"with --additions":        {story: labelled, choice: plan.Choice{Additions: true}, want: "hand-over .metadata.labels.a"},
		"with --only":             {story: labelled, choice: plan.Choice{Only: []string{".metadata"}}, want: "hand-over .metadata.labels.a"},
		"with --manager":          {story: labelled, choice: plan.Choice{Managers: []string{"kubectl*"}}, want: "hand-over .metadata.labels.a"},
		"a scale-down":            {story: scaledUp, choice: now, want: "would-lose-data"},
		"its hand-over":           {story: scaledUp, want: "would-lose-data"},
		"an accepted one":         {story: scaledUp, choice: plan.Choice{Now: true, Accept: accept}, want: "restore .spec.replicas"},
		"a released volume":       {story: released, choice: now, want: "would-lose-data"},
		"that volume's hand-over": {story: released, want: "would-lose-data"},
		"an addition in the way": {
			story: swapped, choice: now,
			want: `restore .env[name="A"].value | remove .env[name="A"].valueFrom.fieldRef | is-addition .env[name="B"]`,
		},
		"a pause": {story: edited(Deployment, "spec: {paused: true}"), choice: plan.Choice{Additions: true}, want: "stops-work .spec.paused"},
		"a pause that --only names": {
			story: edited(Deployment, "spec: {paused: true}"), choice: plan.Choice{Only: []string{".spec.paused"}},
			want: "stops-work .spec.paused", isUnfinished: true,
		},
		"a field that two revisions differ in": {story: timedOut("other"), choice: now, want: "revisions-differ .image", isUnfinished: true},
		"one whose revision met a conflict":    {story: failedOnConflict, choice: now, want: "restore .image"},
		"one that they agree in":               {story: timedOut("app:1"), choice: now, want: "restore .image"},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			row.story(w)
			planned := w.Plan(row.choice).Plans[0]
			assert.Equal(t, row.want, gist(planned))
			assert.Equal(t, row.isUnfinished, planned.IsUnfinished)
		})
	}
}

func TestASavedPlanHasNoDigestOfFreeText(t *testing.T) {
	w := New(t)
	edited(ConfigMap, "data: {level: hunter2}")(w)
	for _, isNow := range []bool{false, true} {
		var saved strings.Builder
		require.NoError(t, render.PlanJSON(&saved, w.Plan(plan.Choice{Now: isNow})))
		assert.Contains(t, saved.String(), `"edit"`)
		assert.NotContains(t, saved.String(), fmt.Sprintf("%x", sha256.Sum256([]byte(`"hunter2"`))))
	}
}

func TestAPlanEndsWithWhatItWrites(t *testing.T) {
	w := New(t)
	w.Install(serverSide, Deployment)
	w.SetImage()
	var text strings.Builder
	plans := w.Plan(plan.Choice{Now: true})
	require.NoError(t, render.PlanText(&text, plans, 80))
	assert.Contains(t, text.String(), "].image\n    manager: kubectl-set; drift: overrides; the patch: restores it;")
	assert.Regexp(t, `at once:\n.*\.image\n +live  hotfix\n +next  app:1\n\nThe pods of these restart at once:\n.*app\n$`, text.String())
	assert.Equal(t, "Patch 1 object, and so change 1 value, restart the pods of 1 workload?", render.RevertQuestion(plans))
}

func TestAGatesAdvice(t *testing.T) {
	withProbe := strings.Replace(Deployment, "image:", "readinessProbe: {periodSeconds: 5}, image:", 1)
	const removal = "readinessProbe: null, env: [{name: B, value: b}]"
	for name, row := range map[string]struct {
		story      func(*World)
		next, want string
	}{
		"a hotfix is handed over": {
			edited(Deployment, fmt.Sprintf(inApp, "image: hotfix")), strings.Replace(Deployment, "app:1", "app:2", 1), "[.image]",
		},
		"a removal is written, and nothing else": {edited(withProbe, fmt.Sprintf(inApp, removal)), withProbe, "[.readinessProbe] now"},
		"both": {
			edited(withProbe, fmt.Sprintf(inApp, "image: hotfix, "+removal)), withProbe, "[.image][.readinessProbe] now",
		},
		"no value is written that the gate has not shown": {
			edited(withProbe, fmt.Sprintf(inApp, removal)), strings.Replace(withProbe, "5", "6", 1), "would-write-older",
		},
		"what stands in the way is named": {
			swapped, strings.Replace(Deployment, "image:", "env: [{name: A, value: a}], image:", 1),
			`[.env[name="A"].value .env[name="A"].valueFrom.fieldRef] now`,
		},
		"none loses data": {scaledUp, set, "loses-claims"},
		"none for an operator's key": {
			func(w *World) { edited(secret)(w); w.Edit("operator", secret, "data: {a: eQ==}") }, secret, "programs-secret",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			row.story(w)
			w.DryRun("upgrade", "ssa", row.next)
			advice := w.Advise(preview.Undoes)
			got := string(advice.WhyNot.Code)
			for _, revert := range advice.Reverts {
				got += strings.ReplaceAll(fmt.Sprint(revert.Only), `.spec.template.spec.containers[name="app"]`, "")
				if revert.Now {
					got += " now"
				}
			}
			assert.Equal(t, row.want, got)
		})
	}
}

func TestAdviceKnowsWhatItsRevertsDoAtOnce(t *testing.T) {
	for name, row := range map[string]struct {
		isGate bool
		want   plan.Advice
	}{
		"a gate passes a hand-over": {isGate: true, want: plan.Advice{HandsOver: true}},
		"a plain preview does not":  {want: plan.Advice{WritesValues: true, RestartsPods: true}},
	} {
		w := New(t)
		edited(Deployment, fmt.Sprintf(inApp, "image: hotfix"))(w)
		if row.isGate {
			w.DryRun("upgrade", "ssa", Deployment)
		}
		advice := w.Advise(preview.Undoes)
		require.Len(t, advice.Reverts, 1, name)
		assert.Equal(t, !row.isGate, advice.Reverts[0].Now, name)
		advice.Reverts = nil
		assert.Equal(t, row.want, advice, name)
	}
}

func TestNoRevertIsAdvisedForEditsThatAConflictHides(t *testing.T) {
	w := New(t)
	edited(Deployment, fmt.Sprintf(inApp, "image: hotfix, env: [{name: B, value: b}]"))(w)
	assert.Equal(t, plan.Advice{WhyNot: reason.Reason{Code: reason.RevertIsNotEnough}}, w.Advise(preview.Leaves))
}

func TestANameReachesNoNamesakeInAnotherNamespace(t *testing.T) {
	elsewhere := Marked(ConfigMap, "namespace: other")
	w := New(t)
	w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: other}}")
	w.Install(serverSide, ConfigMap, elsewhere)
	w.Edit("kubectl-edit", elsewhere, "data: {level: debug}")
	assert.Len(t, w.Plan(plan.Choice{}).WithPatches(), 1)
	w.Targets = []string{"configmap/app"}
	assert.Empty(t, w.Plan(plan.Choice{}).WithPatches())
}
