package scan_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/testing/testowner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// listed has a line for each managed object.
type listed struct {
	lines   []string
	failure error
}

func (l *listed) Add(_ *scan.Result, object scan.Managed) error {
	l.lines = append(l.lines, fmt.Sprint(object.Object.Kind, " ", object.Object.Namespace, "/", object.Object.Name, " ", object.Status))
	return l.failure
}

func (*listed) Finish(*scan.Result) error { return nil }

const (
	edited    = "ConfigMap shop/app unexpected"
	workload  = "Deployment shop/app clean"
	elsewhere = "ConfigMap other/app clean"
)

// newShop has three objects of Kyma's, and one of nobody's.
func newShop(t *testing.T) (*testowner.World, scan.Options) {
	const marker = "labels: {operator.kyma-project.io/managed-by: kyma"
	w := testowner.New(t)
	w.Create("admin", "{apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {audit: enabled}}}")
	w.Apply("lifecycle-manager", testowner.Marked(testowner.ConfigMap, marker+"}"))
	w.Apply("lifecycle-manager", testowner.Marked(testowner.ConfigMap, "namespace: other, "+marker+"}"))
	w.Apply("lifecycle-manager", testowner.Marked(testowner.Deployment, marker+", tier: web}"))
	w.Edit("kubectl-edit", testowner.ConfigMap, "{data: {level: debug}}")
	w.Create("kubectl-create", testowner.Gadget)
	kyma, err := policies.Load("kyma")
	require.NoError(t, err)
	return w, scan.Options{Policies: policies.NewSet(kyma...), Selector: labels.Everything()}
}

func TestWhatAScanCovers(t *testing.T) {
	byLabel := func(key, value string) labels.Selector { return labels.SelectorFromSet(labels.Set{key: value}) }
	optIn := func(excluded ...string) *scan.OptIn {
		return &scan.OptIn{Namespaces: byLabel("audit", "enabled"), Objects: byLabel("tier", "web"), Excluded: excluded}
	}
	for name, test := range map[string]struct {
		narrow func(*scan.Options)
		want   []string
	}{
		"everything":            {func(*scan.Options) {}, []string{edited, workload, elsewhere}},
		"a namespace":           {func(o *scan.Options) { o.Namespace = "other" }, []string{elsewhere}},
		"a kind":                {func(o *scan.Options) { o.Targets = []string{"configmap"} }, []string{edited, elsewhere}},
		"a kind and a name":     {func(o *scan.Options) { o.Targets = []string{"deployment", "app"} }, []string{workload}},
		"a kind, twice":         {func(o *scan.Options) { o.Targets = []string{"deployment,deployments.apps"} }, []string{workload}},
		"a selector":            {func(o *scan.Options) { o.Selector = byLabel("tier", "web") }, []string{workload}},
		"a component":           {func(o *scan.Options) { o.Component = "absent" }, nil},
		"what is opted in":      {func(o *scan.Options) { o.OptIn = optIn() }, []string{workload, elsewhere}},
		"an excluded namespace": {func(o *scan.Options) { o.OptIn = optIn("shop") }, []string{elsewhere}},
	} {
		w, options := newShop(t)
		output := &listed{}
		options.Output = output
		test.narrow(&options)
		result, err := scan.Cluster(t.Context(), w.Connect(), options)
		require.NoError(t, err, name)
		assert.ElementsMatch(t, test.want, output.lines, name)
		assert.Equal(t, len(test.want), result.Managed, name)
		assert.Equal(t, slices.Contains(test.want, edited), result.Unexpected == 1, name)
		assert.NoError(t, result.Incomplete(false), name)
	}
}

func TestWhatAScanCannotReadIsAGap(t *testing.T) {
	for name, test := range map[string]struct {
		breaks    func(*testowner.World)
		namespace string
		targets   []string
		gap       string
	}{
		"a forbidden kind": {breaks: func(w *testowner.World) { w.Forbid("list", "Deployment") }, gap: "deployments.apps: you are forbidden"},
		"a broken kind":    {breaks: func(w *testowner.World) { w.Break("list", "Deployment") }, gap: "Could not read deployments.apps"},
		"a misspelt kind":  {targets: []string{"configmap", "deployment", "deploymint"}, gap: "deploymint: no such kind"},
		"a missing object": {targets: []string{"configmap/app", "configmap/absent"}, gap: "configmaps/absent: not found"},
		"a namespace's admin": {
			breaks:    func(w *testowner.World) { w.Forbid("list", "Deployment") },
			namespace: "shop",
		},
		"a namespace's reader": {
			breaks:    func(w *testowner.World) { w.Forbid("list", "Secret") },
			namespace: "shop",
			gap:       "secrets: you are forbidden",
		},
	} {
		w, options := newShop(t)
		output := &listed{}
		options.Output = output
		options.Namespace = test.namespace
		options.Targets = test.targets
		if test.breaks != nil {
			test.breaks(w)
		}
		result, err := scan.Cluster(t.Context(), w.Connect(), options)
		require.NoError(t, err, name)
		assert.Contains(t, output.lines, edited, "%s: the scan goes on", name)
		if test.gap == "" {
			assert.NoError(t, result.Incomplete(false), name)
		} else {
			assert.ErrorContains(t, result.Incomplete(false), test.gap, name)
		}
	}
}

func TestAMisspeltNamespaceOrAFailedOutputEndsAScan(t *testing.T) {
	w, options := newShop(t)
	output := &listed{failure: errors.New("the disk is full")}
	options.Output = output
	_, err := scan.Cluster(t.Context(), w.Connect(), options)
	assert.ErrorIs(t, err, output.failure)
	assert.Len(t, output.lines, 1)

	options.Namespace = "shap"
	_, err = scan.Cluster(t.Context(), w.Connect(), options)
	assert.ErrorContains(t, err, `"shap" does not exist`)
}
