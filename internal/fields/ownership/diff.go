package ownership

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// state is one path in one version of the object.
type state struct {
	value rawjson.Value
	holds holds
}

// kept returns a state that outlives its level.
func (s state) kept() state { return state{value: s.value, holds: slices.Clone(s.holds)} }

// node is one path, before and after the write.
type node struct {
	// key is the step from the parent: a map's key, or an item in FieldsV1 spelling.
	key           string
	before, after state
	// duplicated marks list items that share their key. The API server treats them as one atomic value.
	duplicated bool
}

func (n *node) differs() bool {
	return n.before.value.Text != n.after.value.Text || !n.before.holds.equal(n.after.holds)
}

// difference is a field whose value or holders are not what they were.
type difference struct {
	path          Path
	before, after state
	// changed is false when only the holders differ.
	changed bool
	// enclosing marks a list item that follows the differences inside it.
	enclosing bool
	surroundings
}

// surroundings is what a field inherits from the maps around it.
type surroundings struct {
	// whole is the length of the path of the outermost map that comes or goes, or 0.
	whole    int
	inSecret bool
	// sentWhole are the appliers that hold a list or map around the field as one value, as they do if it was atomic when they applied.
	sentWhole []string
}

// previousHolders leaves out stale holds: entries keep listing fields that the
// server pruned. When a value comes or goes, every real hold on it changes.
func (d *difference) previousHolders() []string {
	if !d.before.value.Absent() && !d.after.value.Absent() {
		return d.before.holds.managers()
	}
	return slices.DeleteFunc(slices.Clone(d.before.holds), func(held hold) bool {
		return !held.viaStringData && slices.ContainsFunc(d.after.holds, held.equal)
	}).managers()
}

// differ walks two versions of an object and all their field sets in step,
// and descends only where one of them differs.
type differ struct {
	ctx    context.Context
	path   Path
	around surroundings
	found  []difference
	opened int
	err    error
}

func diff(ctx context.Context, before, after *Object) ([]difference, error) {
	d := differ{ctx: ctx, path: make(Path, 0, 16), around: surroundings{inSecret: after.IsSecret()}, err: ctx.Err()}
	d.visitMap(&node{
		before: state{value: before.json, holds: before.holds()},
		after:  state{value: after.json, holds: after.holds()},
	}, nil)
	return d.found, d.err
}

func (d *differ) visit(n *node) {
	outer := d.around.sentWhole
	switch {
	case len(d.path) >= maxDepth || n.comesOrGoesEmpty():
		d.report(n)
	case n.isGranularMap():
		d.noteWholeHolds(n)
		d.visitMap(n, nil)
	case n.both(rawjson.Value.IsList) && n.isSplit():
		d.noteWholeHolds(n)
		d.visitList(n)
	default:
		d.report(n)
	}
	d.around.sentWhole = outer
}

func (d *differ) noteWholeHolds(n *node) {
	for _, held := range n.before.holds {
		if held.fieldsV1.IsEmpty() && !held.entry.isUpdate() {
			d.around.sentWhole = append(slices.Clip(d.around.sentWhole), held.entry.Manager)
		}
	}
}

// comesOrGoesEmpty reports whether an empty map or list, such as emptyDir: {},
// appears or disappears. It has no leaves to stand for it.
func (n *node) comesOrGoesEmpty() bool {
	return (n.before.value.IsNil() && n.after.value.IsEmpty()) || (n.before.value.IsEmpty() && n.after.value.IsNil())
}

// both reports whether each version has a value of this type or none.
func (n *node) both(is func(rawjson.Value) bool) bool {
	before, after := n.before.value, n.after.value
	return (is(before) || is(after)) && (is(before) || before.IsNil()) && (is(after) || after.IsNil())
}

func (n *node) isSplit() bool {
	return n.before.holds.granular() || n.after.holds.granular()
}

// isGranularMap is false for a map that is held only as a whole: that one is atomic.
// Once a changed CRD has made a map atomic, the next write shows the fields inside it as reassigned.
func (n *node) isGranularMap() bool {
	return n.both(rawjson.Value.IsMap) && (n.isSplit() || len(n.before.holds)+len(n.after.holds) == 0)
}

func (d *differ) visitMap(n *node, keyFields []string) {
	children := d.open(n, nil)
	defer children.close()
	defer func(outer surroundings) { d.around = outer }(d.around)
	comesOrGoes := n.before.value.IsNil() != n.after.value.IsNil()
	if comesOrGoes && d.around.whole == 0 && len(d.path) > 0 && !d.path.isCollection() {
		d.around.whole = len(d.path)
	}
	for _, side := range sides {
		for key, value := range side(n).value.Members() {
			side(children.at(key)).value = value
			d.around.inSecret = d.around.inSecret || declaresSecret(key, value)
		}
	}
	children.shareOut(func(step string) (string, bool) { return strings.CutPrefix(step, fieldPrefix) })
	for i := range children.nodes {
		child := &children.nodes[i]
		if d.err == nil && child.differs() && !slices.Contains(keyFields, child.key) && !serverSet(d.path, child.key) {
			d.path = append(d.path, "."+child.key)
			d.visit(child)
			d.path = d.path[:len(d.path)-1]
		}
	}
}

func (d *differ) report(n *node) {
	changed := !sameValue(n.before.value.Text, n.after.value.Text)
	if changed || !n.before.holds.equal(n.after.holds) {
		d.found = append(d.found, difference{
			path:         slices.Clone(d.path),
			before:       n.before.kept(),
			after:        n.after.kept(),
			changed:      changed,
			surroundings: d.around,
		})
	}
}

// sameValue reports whether a and b differ in nothing but spelling.
func sameValue(a, b string) bool {
	if a == b {
		return true
	}
	if a == "" || b == "" || len(a)+len(b) > maxRespelledBytes {
		return false
	}
	var left, right any
	return json.Unmarshal([]byte(a), &left) == nil &&
		json.Unmarshal([]byte(b), &right) == nil &&
		reflect.DeepEqual(left, right)
}

// serverSet reports whether a key below parent is identity or bookkeeping, which no manager holds.
func serverSet(parent Path, key string) bool {
	if len(parent) == 0 {
		return key == "apiVersion" || key == "kind"
	}
	if len(parent) > 1 || parent[0] != ".metadata" {
		return false
	}
	switch key {
	case "name", "namespace", "uid", "resourceVersion", "generation", "selfLink", "managedFields",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds":
		return true
	}
	return false
}
