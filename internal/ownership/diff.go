package ownership

import (
	"slices"
	"strings"
)

// state is one path in one version of the object.
type state struct {
	value string
	holds holds
}

// holders leaves out stale holds on the inside of a value that is not there.
func (s state) holders() []string {
	if s.value != "" {
		return s.holds.managers()
	}
	return slices.DeleteFunc(slices.Clone(s.holds), func(held hold) bool { return !held.includesItself() }).managers()
}

// node is one path, before and after the write.
type node struct {
	// key is the step from the parent: a map's key, or an item in FieldsV1 spelling.
	key           string
	before, after state
	// duplicated marks list items that share their key. The API server treats them as one atomic value.
	duplicated bool
}

func (n *node) differs() bool {
	return n.before.value != n.after.value || !n.before.holds.equal(n.after.holds)
}

// difference is a field whose value or holders are not what they were.
type difference struct {
	path          Path
	before, after state
	// changed is false when only the holders differ.
	changed bool
	// enclosing marks a list item that follows the differences inside it.
	enclosing bool
}

// differ walks two versions of an object and all their field sets in step,
// and descends only where one of them differs.
type differ struct {
	path   Path
	found  []difference
	opened int
	err    error
}

func diff(before, after *Object) ([]difference, error) {
	d := differ{path: make(Path, 0, 16)}
	d.visitMap(&node{
		before: state{before.json, before.holds()},
		after:  state{after.json, after.holds()},
	}, nil)
	return d.found, d.err
}

func (d *differ) visit(n *node) {
	switch {
	case len(d.path) >= maxDepth || n.comesOrGoesEmpty():
		d.report(n)
	case n.isGranularMap():
		d.visitMap(n, nil)
	case n.both(isList) && n.isSplit():
		d.visitList(n)
	default:
		d.report(n)
	}
}

// comesOrGoesEmpty reports whether an empty map or list, such as emptyDir: {},
// appears or disappears. It has no leaves to stand for it.
func (n *node) comesOrGoesEmpty() bool {
	return isNil(n.before.value) && isEmpty(n.after.value) || isEmpty(n.before.value) && isNil(n.after.value)
}

// both reports whether each version has a value of this type or none.
func (n *node) both(is func(string) bool) bool {
	before, after := n.before.value, n.after.value
	return (is(before) || is(after)) && (is(before) || isNil(before)) && (is(after) || isNil(after))
}

func (n *node) isSplit() bool {
	return n.before.holds.granular() || n.after.holds.granular()
}

// isGranularMap is false for a map that is held only as a whole: that one is atomic.
func (n *node) isGranularMap() bool {
	return n.both(isMap) && (n.isSplit() || len(n.before.holds)+len(n.after.holds) == 0)
}

func (d *differ) visitMap(n *node, keyFields []string) {
	children := d.newLevel()
	for _, side := range sides {
		for key, value := range members(side(n).value) {
			side(children.at(key)).value = value.Raw
		}
	}
	children.addHolds(n, func(step string) (string, bool) { return strings.CutPrefix(step, fieldPrefix) })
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
	changed := !sameValue(n.before.value, n.after.value)
	if changed || !n.before.holds.equal(n.after.holds) {
		d.found = append(d.found, difference{path: slices.Clone(d.path), before: n.before, after: n.after, changed: changed})
	}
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
