package shape

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

func pod(containers ...any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: Tree{"apiVersion": "v1", "kind": "Pod", "spec": Tree{"containers": containers}}}
}

func podType(t *testing.T) Type {
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(pod())
	require.NoError(t, err)
	return Type{Schema: typed.Schema(), Ref: typed.TypeRef()}
}

// randomPod keeps its items in one order, and may list a variable twice.
func randomPod(random *rand.Rand) *unstructured.Unstructured {
	var containers []any
	for c := range 3 {
		var env []any
		for v := range 5 {
			for range []int{0, 1, 1, 1, 2}[random.IntN(5)] {
				env = append(env, Tree{"name": fmt.Sprint("V", v), "value": fmt.Sprint(random.IntN(2))})
			}
		}
		container := Tree{"name": fmt.Sprint("c", c)}
		if env != nil {
			container["env"] = env
		}
		if random.IntN(2) == 0 {
			container["resources"] = Tree{"limits": Tree{fmt.Sprint("a/b~", random.IntN(2)): "1"}}
		}
		if c == 0 || random.IntN(3) > 0 {
			containers = append(containers, container)
		}
	}
	return pod(containers...)
}

func TestAPatchAlongADiffGivesTheModel(t *testing.T) {
	of := podType(t)
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		object, model := randomPod(random), randomPod(random)
		from, to := of.Open(object.Object), of.Open(model.Object)
		var paths []fieldpath.Path
		for _, change := range Diff(from, to) {
			paths = append(paths, change.At)
		}
		tests, _ := Tests(from, paths)
		patched, err := slices.Concat(tests, Towards(from, to, paths)).On(object)
		require.NoError(t, err, seed)
		require.Equal(t, model, patched, seed)
	}
}

func TestAKeyWithADefaultIsFilledIn(t *testing.T) {
	root := podType(t).Open(pod(Tree{"name": "app", "ports": []any{Tree{"containerPort": int64(80)}}}).Object)
	path := fieldpath.MakePathOrDie("spec", "containers", fieldpath.KeyByFields("name", "app"),
		"ports", fieldpath.KeyByFields("containerPort", 80.0, "protocol", "TCP"))
	require.Len(t, root.At(path), 1)
	assert.Equal(t, "/spec/containers/0/ports/0", root.At(path)[0].Pointer())
}

func TestOnlyTheLossOfDeclaredFieldsMayBeDefaults(t *testing.T) {
	of := podType(t)
	changeOf := func(before, after Tree) Change {
		return Diff(of.Open(Tree{"spec": before}), of.Open(Tree{"spec": after}))[0]
	}
	assert.True(t,
		changeOf(Tree{"tolerations": []any{Tree{"key": "a", "operator": "Equal"}}}, Tree{"tolerations": []any{Tree{"key": "a"}}}).MayBeDefaults())
	assert.False(t, changeOf(Tree{"nodeSelector": Tree{"a": "1", "b": "2"}}, Tree{"nodeSelector": Tree{"a": "1"}}).MayBeDefaults())
}

func TestADuplicateThatMovesIsAChangeOfOrder(t *testing.T) {
	of := podType(t)
	withVariables := func(names ...string) *Node {
		var env []any
		for _, name := range names {
			env = append(env, Tree{"name": name})
		}
		return of.Open(pod(Tree{"name": "app", "env": env}).Object)
	}
	changes := Diff(withVariables("A", "B", "A"), withVariables("A", "A", "B"))
	require.Len(t, changes, 1)
	assert.True(t, changes[0].Reordered)
}

func TestASpecThatIsEmptiedGoesIfTheModelHasNone(t *testing.T) {
	of, object := podType(t), pod(Tree{"name": "app"})
	patch := Towards(of.Open(object.Object), of.Open(Tree{}), []fieldpath.Path{fieldpath.MakePathOrDie("spec", "containers")})
	assert.Equal(t, Patch{{Op: "remove", Path: "/spec"}}, patch)
}
