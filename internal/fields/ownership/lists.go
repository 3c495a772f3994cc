package ownership

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// listType is how a list's items are told apart. With neither field set, the list is atomic.
type listType struct {
	keyFields []string
	isSet     bool
}

// visitList compares items by key, so a new order alone is no difference.
func (d *differ) visitList(n *node) {
	only := focusOf(n)
	children := d.open(n, only)
	if len(children.parts) == 0 && only != nil {
		// Nobody holds the items that differ, so only the others can show the list's type.
		children.close()
		children, only = d.open(n, nil), nil
	}
	defer children.close()
	list, err := listTypeOf(children.parts)
	if err != nil {
		d.err = err
		return
	}
	if !list.isSet && len(list.keyFields) == 0 {
		d.report(n)
		return
	}
	for _, side := range sides {
		children.addItems(list, side(n).value, side, only)
	}
	children.shareOut(func(step string) (string, bool) { return canonical(step), true })
	for i := range children.nodes {
		if item := &children.nodes[i]; d.err == nil && item.differs() {
			d.visitItem(item, list)
		}
	}
}

func (l *level) addItems(list listType, values rawjson.Value, side func(*node) *state, only focus) {
	if !only.admits(values.Text) {
		return
	}
	duplicates := map[string][]string{}
	for item := range values.Items() {
		if !only.admits(item.Text) {
			continue
		}
		key := list.keyOf(item)
		if at := side(l.at(key)); at.value.Absent() {
			at.value = item
		} else {
			duplicates[key] = append(duplicates[key], item.Text)
		}
	}
	for key, later := range duplicates {
		child := l.at(key)
		child.duplicated = true
		side(child).value = rawjson.Value{Text: "[" + side(child).value.Text + "," + strings.Join(later, ",") + "]"}
	}
}

func (d *differ) visitItem(item *node, list listType) {
	step, err := stepOfItem(item.key)
	if err != nil {
		d.err = errNotAnObject
		return
	}
	d.path = append(d.path, step)
	defer func() { d.path = d.path[:len(d.path)-1] }()

	if list.isSet || len(d.path) >= maxDepth || item.isOneField() {
		d.report(item)
		return
	}
	d.visitMap(item, list.keyFields)
	if !item.before.holds.equal(item.after.holds) {
		d.found = append(d.found, difference{
			path:         slices.Clone(d.path),
			before:       item.before.kept(),
			after:        item.after.kept(),
			enclosing:    true,
			surroundings: d.around,
		})
	}
}

// isOneField reports whether an item comes, goes or changes hands as a whole.
func (n *node) isOneField() bool {
	comesOrGoes := n.before.value.Absent() || n.after.value.Absent()
	return comesOrGoes || n.duplicated || !n.isGranularMap() || n.changesHands()
}

func (n *node) changesHands() bool {
	stays := func(held hold) bool { return n.after.holds.hasManager(held.entry.Manager) }
	return n.before.value.Text == n.after.value.Text &&
		slices.ContainsFunc(n.before.holds, hold.includesItself) &&
		!slices.ContainsFunc(n.before.holds, stays)
}

// listTypeOf reads a list's type off the items that anyone holds. It looks at
// all that it is given, because an item may leave out an optional key field.
func listTypeOf(parts []part) (listType, error) {
	var list listType
	soleField := "" // the start of the last key, as in {"name"
	for i := range parts {
		list.isSet = list.isSet || strings.HasPrefix(parts[i].step, valuePrefix)
		key, keyed := strings.CutPrefix(parts[i].step, keyPrefix)
		if !keyed || (soleField != "" && strings.HasPrefix(key, soleField) && !strings.Contains(key, ",")) {
			continue
		}
		if !list.addKeyFields(key) {
			return list, errBadEntries
		}
		soleField = key[:strings.Index(key, `":`)+1]
	}
	slices.Sort(list.keyFields)
	return list, nil
}

// maxKeyFields is well above any real list's; it keeps a forged key cheap.
const maxKeyFields = 16

func (t *listType) addKeyFields(key string) (wellFormed bool) {
	fields, err := rawjson.Index(key)
	for name := range fields.Members() {
		if !slices.Contains(t.keyFields, name) {
			t.keyFields = append(t.keyFields, name)
		}
		if len(t.keyFields) > maxKeyFields {
			return false
		}
	}
	return err == nil && fields.IsMap()
}

// keyOf spells an item as FieldsV1 does: k:{"name":"app"} or v:"finalizer".
func (t *listType) keyOf(item rawjson.Value) string {
	if t.isSet {
		return canonical(valuePrefix + item.Text)
	}
	var buffer [128]byte
	key := append(buffer[:0], keyPrefix+"{"...)
	separator := ""
	for _, field := range t.keyFields {
		if value := item.Get(field); !value.Absent() {
			for _, text := range []string{separator, `"`, field, `":`, value.Text} {
				key = append(key, text...)
			}
			separator = ","
		}
	}
	return canonical(string(append(key, '}')))
}

// canonical gives a step the library's own escapes and spacing.
func canonical(step string) string {
	if !strings.ContainsFunc(step, func(r rune) bool { return r == '\\' || r == '<' || r == '>' || r == '&' || r <= ' ' }) {
		return step
	}
	element, err := fieldpath.DeserializePathElement(step)
	if err != nil {
		return step
	}
	serialized, err := fieldpath.SerializePathElement(element)
	if err != nil {
		return step
	}
	return serialized
}
