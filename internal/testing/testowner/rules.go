package testowner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/runs"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Rule is one row of a table: a story, and what a preview then says.
type Rule struct {
	Story func(*World)
	// Want has a line for each object that is not clean, as in "undoes Deployment | resets .image kubectl-set".
	Want string
	// How, if set, is the first such object's method and its evidence, as in "three-way release".
	How string
	// Why, if set, is that object's reason.
	Why reason.Code
	// Check, if set, looks at the rest.
	Check func(*World, *preview.Previews)
}

// CheckRules plays each story in a world of its own.
func CheckRules(t *testing.T, rules map[string]Rule) {
	for name, rule := range rules {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			rule.Story(w)
			previews := w.Preview()
			require.NotEmpty(t, previews.Components, "nothing was judged")
			require.Equal(t, rule.Want, Gist(previews), "%+v", previews)
			if rule.How != "" {
				assert.Equal(t, rule.How, fmt.Sprint(previews.Objects[0].Method, " ", previews.Objects[0].MethodFrom))
			}
			if rule.Why != "" {
				assert.Equal(t, rule.Why, previews.Objects[0].Why.Code)
			}
			if rule.Check != nil {
				rule.Check(w, previews)
			}
		})
	}
}

// Gist is what Rule.Want is compared with. It leaves out the name app, and the way to a container.
func Gist(previews *preview.Previews) string {
	var lines []string
	for _, object := range previews.Objects {
		line := strings.TrimSuffix(fmt.Sprintf("%s %s/%s", object.Verdict, object.Kind, object.Name), "/app")
		for _, field := range object.Fields {
			path := strings.TrimPrefix(field.Path, `.spec.template.spec.containers[name="app"]`)
			line += " | " + strings.Join(strings.Fields(fmt.Sprint(field.Effect, " ", path, " ", field.Manager)), " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Preview also checks that the preview stores nothing.
func (w *World) Preview() *preview.Previews {
	earlier := len(w.API.Requests())
	previews, err := w.TryPreview()
	require.NoError(w, err)
	for _, request := range w.API.Requests()[earlier:] {
		assert.True(w, request.Verb == "get" || request.Verb == "list" || request.IsDryRun, "%+v", request)
	}
	return previews
}

// TryPreview is Preview for input that may be refused.
func (w *World) TryPreview() (*preview.Previews, error) {
	options, err := w.options()
	if err != nil {
		return nil, err
	}
	accept, err := preview.ParseAcceptances(w.Accept)
	require.NoError(w, err)
	return preview.Make(w.Context(), w.Connect(), preview.Options{
		Options: options, Accept: accept, AllowsUnvalidated: w.AllowsUnvalidated, Diffs: w.Diffs, KeepsApplies: true,
	})
}

// Plan makes a plan with the same flags.
func (w *World) Plan(choice plan.Choice) *plan.Plans {
	options, err := w.options()
	require.NoError(w, err)
	plans, err := plan.Make(w.Context(), w.Connect(), plan.Options{Options: options, Choice: choice})
	require.NoError(w, err)
	return plans
}

// Advise returns the gate's advice on its first object.
func (w *World) Advise(threshold preview.Verdict) plan.Advice {
	stopped := &w.Preview().Objects[0]
	options, err := w.options()
	require.NoError(w, err)
	options.Desired = nil
	advice, err := plan.Advise(w.Context(), w.Connect(), options, []*preview.ObjectVerdict{stopped}, threshold)
	require.NoError(w, err)
	return advice[stopped.Key()]
}

// Connect returns a client that has read nothing yet.
func (w *World) Connect() *cluster.Client {
	client, err := cluster.Connect(w.API.Config())
	require.NoError(w, err)
	return client
}

func (w *World) options() (options runs.Options, err error) {
	options = runs.Options{
		Scan: scan.Options{
			Policies: w.policies(), Namespace: w.Namespace, Component: w.Component, Targets: w.Targets, Selector: labels.Everything(),
		},
		DefaultNamespace: "default",
		Method:           w.Method,
		ShowsValues:      w.ShowsValues,
	}
	if w.Desired != "" {
		options.Desired, err = runs.ReadDesired([]string{"-"}, strings.NewReader(w.Desired))
	}
	if w.Base != "" && err == nil {
		options.Base, err = runs.ReadBase([]string{"-"}, strings.NewReader(w.Base))
	}
	return options, err
}

func (w *World) policies() *policies.Set {
	if w.Policy != "" {
		text := "{apiVersion: fieldwatch.dev/v1alpha1, kind: FieldPolicy, metadata: {name: own}, spec: " + w.Policy + "}"
		file, err := policies.Read(strings.NewReader(text))
		require.NoError(w, err)
		return policies.NewSet(file.Policies...)
	}
	var presets []*policies.FieldPolicy
	for _, name := range slices.DeleteFunc(policies.Presets(), func(name string) bool { return name == kubectl.Preset }) {
		preset, err := policies.Load(name)
		require.NoError(w, err)
		presets = append(presets, preset...)
	}
	return policies.NewSet().WithOneOf(presets...)
}
