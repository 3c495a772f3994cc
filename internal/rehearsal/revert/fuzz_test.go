package revert_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/revert"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
)

// FuzzSavedPlan applies whatever passes for a plan. Its edit may be about any field, but must never make the program crash.
func FuzzSavedPlan(f *testing.F) {
	f.Add(`{"schema":1,"plans":[{"apiVersion":"v1","kind":"ConfigMap","namespace":"shop","name":"app","patch":[{"op":"remove","path":"/data"}],
"edit":{"uid":"uid-2","values":[{"at":["f:data","f:level"],"role":"written","was":"","is":"none@0"}],"writes":{"data":{}},"after":[],
"before":[{"manager":"a","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:level":{}}}}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		plans, err := plan.Read(strings.NewReader(text))
		if err != nil || len(plans.WithPatches()) != 1 {
			return
		}
		s := &story{World: testowner.New(t), dir: t.TempDir()}
		s.Create("a", testowner.ConfigMap)
		before := s.Get(testowner.ConfigMap)
		if said := s.calmly(func(w revert.Writer) { w.Apply(t.Context(), plans, s.dir) }); said.State == revert.Unchanged {
			assert.Equal(t, before, s.Get(testowner.ConfigMap))
		}
	})
}
