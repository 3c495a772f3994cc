package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// Holding is the fields of one entry.
type Holding struct {
	Entry  ParsedEntry
	Fields []HeldField
}

// HeldField is a field and all the managers that hold it, sorted.
type HeldField struct {
	Path Path
	// At is Path as field sets have it.
	At      fieldpath.Path
	Holders []string
	// Whole is how many steps of Path name the outermost map that only this manager has a part in, or 0.
	Whole int
	// ViaStringData lists the holders that applied the field as a Secret's stringData.
	// The API server never takes such a hold away, so it says nothing about the value.
	ViaStringData []string
}

// Survey says whose holdings are of interest.
type Survey struct {
	IsOwner func(manager string) bool
	// Expected reports whether a manager is meant to hold a field. A nil path asks about all fields.
	Expected func(manager string, path Path) bool
	// KeepsStatus, if set, reports whether a manager is meant to hold the status that it has written through that subresource.
	KeepsStatus func(manager string) bool
}

// Holdings returns what managers other than the owner hold and are not
// expected to. A list item that the owner has no part in is one field.
func (s Survey) Holdings(object *Object) ([]Holding, error) {
	var holdings []Holding
	var sets []entrySet
	for i, entry := range object.Entries {
		if s.IsOwner(entry.Manager) || s.Expected(entry.Manager, nil) {
			continue
		}
		if sets == nil {
			var err error
			sets, err = entrySets(object)
			if err != nil {
				return nil, err
			}
		}
		walk := surveyWalk{Survey: s, manager: entry.Manager}
		own := sets[i].set
		if entry.Subresource == "status" && s.KeepsStatus != nil && s.KeepsStatus(entry.Manager) {
			own = own.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie("status")))
		}
		walk.visitChildren(place{}, own, sets)
		if len(walk.fields) > 0 {
			slices.SortFunc(walk.fields, func(a, b HeldField) int { return a.Path.Compare(b.Path) })
			holdings = append(holdings, Holding{Entry: entry, Fields: walk.fields})
		}
	}
	return holdings, nil
}

// entrySet is what one entry holds below some path.
type entrySet struct {
	manager string
	set     *fieldpath.Set
	// viaStringData is the part of a Secret's data that the entry has as stringData.
	viaStringData *fieldpath.Set
}

func entrySets(object *Object) ([]entrySet, error) {
	sets := make([]entrySet, len(object.Entries))
	for i, entry := range object.Entries {
		set, err := entry.fieldSet()
		if err != nil {
			return nil, err
		}
		sets[i] = entrySet{manager: entry.Manager, set: set}
		if object.IsSecret() {
			sets[i].moveStringDataToData()
		}
	}
	return sets, nil
}

func (e *entrySet) moveStringDataToData() {
	e.viaStringData = Below(e.set, secretStringData)
	asData := fieldpath.NewSet()
	e.viaStringData.Iterate(func(key fieldpath.Path) { asData.Insert(slices.Concat(secretData, key)) })
	e.set = e.set.RecursiveDifference(fieldpath.NewSet(secretStringData)).Union(asData)
}

type surveyWalk struct {
	Survey
	manager string
	fields  []HeldField
	// trail leads to the place that is being visited.
	trail fieldpath.Path
}

// place is where a walk is.
type place struct {
	path  Path
	last  fieldpath.PathElement
	whole int
}

func (p place) isItem() bool { return p.last.FieldName == nil }

// visitChildren visits what the manager holds below a place. everyone is each entry's set there.
// It returns how many leaves the manager holds, expected or not.
func (w *surveyWalk) visitChildren(parent place, own *fieldpath.Set, everyone []entrySet) (leaves int) {
	children(own, func(element fieldpath.PathElement, below *fieldpath.Set) {
		if !isKeyField(parent.last, element) {
			at := place{path: append(slices.Clip(parent.path), stepOf(element)), last: element, whole: parent.whole}
			w.trail = append(w.trail, element)
			leaves += w.visit(at, below, own.Members.Has(element), everyone)
			w.trail = w.trail[:len(w.trail)-1]
		}
	})
	return leaves
}

// visit takes what the manager holds below the place, or nil, and whether it holds the place itself.
func (w *surveyWalk) visit(at place, own *fieldpath.Set, holdsItself bool, everyone []entrySet) (leaves int) {
	field, below := descend(everyone, at)
	atLimit, listed := len(at.path) == maxDepth, len(w.fields)
	if own != nil && !atLimit {
		if at.whole == 0 && holdsItself && len(field.Holders) == 1 && !at.isItem() && !at.path.isCollection() && isMap(own) {
			at.whole = len(at.path)
		}
		leaves = w.visitChildren(at, own, below)
	}
	isLeaf := holdsItself && len(below) == 0 && !at.path.isCollection()
	switch {
	case leaves == 0 && (at.isItem() || isLeaf || atLimit):
		if !w.Expected(w.manager, at.path) {
			w.list(field)
		}
		return 1
	case at.isItem() && len(w.fields) > listed && !slices.ContainsFunc(field.Holders, w.IsOwner):
		w.fields = w.fields[:listed]
		w.list(field)
	}
	return leaves
}

func (w *surveyWalk) list(field HeldField) {
	field.At = w.trail.Copy()
	w.fields = append(w.fields, field)
}

// descend returns who holds a place, and what each holds below it.
func descend(everyone []entrySet, at place) (field HeldField, below []entrySet) {
	field = HeldField{Path: at.path, Whole: at.whole}
	for _, entry := range everyone {
		set, hasChildren := entry.set.Children.Get(at.last)
		if hasChildren {
			below = append(below, entrySet{manager: entry.manager, set: set, viaStringData: entry.viaStringData})
		}
		if hasChildren || entry.set.Members.Has(at.last) {
			field.Holders = append(field.Holders, entry.manager)
		}
		if entry.viaStringData != nil && len(at.path) == 2 && at.path[0] == ".data" && entry.viaStringData.Members.Has(at.last) {
			field.ViaStringData = append(field.ViaStringData, entry.manager)
		}
	}
	field.Holders = slices.Compact(field.Holders)
	return field, below
}

func isMap(set *fieldpath.Set) (named bool) {
	children(set, func(element fieldpath.PathElement, _ *fieldpath.Set) { named = element.FieldName != nil })
	return named
}

func isKeyField(parent, element fieldpath.PathElement) bool {
	return parent.Key != nil && element.FieldName != nil &&
		slices.ContainsFunc(*parent.Key, func(field value.Field) bool { return field.Name == *element.FieldName })
}
