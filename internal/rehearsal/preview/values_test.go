package preview_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/render"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

func TestFreeTextGetsIntoNoResultUnlessItIsAskedFor(t *testing.T) {
	for name, story := range map[string]func(*World){
		"an edit":   func(w *World) { w.Edit("kubectl-edit", ConfigMap, "data: {level: hunter2}") },
		"an update": func(w *World) { w.Desired = strings.Replace(ConfigMap, "info", "hunter2", 1) },
		"a refusal": func(w *World) { w.Desired = strings.Replace(ConfigMap, "info", "hunter2", 1); w.Refuse("hunter2") },
	} {
		w := New(t)
		w.Install(Revision{IsServerSide: true}, ConfigMap)
		story(w)
		for _, w.ShowsValues = range []bool{false, true} {
			var previewed, planned strings.Builder
			require.NoError(t, errors.Join(render.PreviewJSON(&previewed, w.Preview()), render.PlanJSON(&planned, w.Plan(plan.Choice{}))))
			assert.Equal(t, w.ShowsValues, strings.Contains(previewed.String(), "hunter2"), name)
			assert.Equal(t, w.ShowsValues && name != "an update", strings.Contains(planned.String(), "hunter2"), name)
		}
	}
}
