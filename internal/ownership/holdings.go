package ownership

import (
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Holding is the fields of one entry.
type Holding struct {
	Entry  Entry
	Fields []HeldField
}

// HeldField is a field and all the managers that hold it, sorted.
type HeldField struct {
	Path    Path
	Holders []string
}

// Survey says whose holdings are of interest.
type Survey struct {
	IsOwner func(manager string) bool
	// Expected reports whether a manager is meant to hold a field. A nil path asks about all fields.
	Expected func(manager string, path Path) bool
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
			if sets, err = entrySets(object); err != nil {
				return nil, err
			}
		}
		walk := surveyWalk{Survey: s, manager: entry.Manager}
		walk.visitChildren(nil, sets[i].set, sets)
		if len(walk.fields) > 0 {
			slices.SortFunc(walk.fields, func(a, b HeldField) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
			holdings = append(holdings, Holding{Entry: entry, Fields: walk.fields})
		}
	}
	return holdings, nil
}

// entrySet is what one entry holds below some path.
type entrySet struct {
	manager string
	set     *fieldpath.Set
}

func entrySets(object *Object) ([]entrySet, error) {
	sets := make([]entrySet, len(object.Entries))
	for i, entry := range object.Entries {
		set, err := entry.fieldSet()
		if err != nil {
			return nil, err
		}
		if object.IsSecret() {
			set = stringDataAsData(set)
		}
		sets[i] = entrySet{entry.Manager, set}
	}
	return sets, nil
}

func stringDataAsData(set *fieldpath.Set) *fieldpath.Set {
	stringData, data := fieldpath.MakePathOrDie("stringData"), fieldpath.MakePathOrDie("data")
	written := set.WithPrefix(stringData[0])
	set = set.RecursiveDifference(fieldpath.NewSet(stringData))
	written.Iterate(func(key fieldpath.Path) { set.Insert(append(data.Copy(), key...)) })
	return set
}

type surveyWalk struct {
	Survey
	manager string
	fields  []HeldField
}

// visitChildren visits what the manager holds below path. everyone is each entry's set at the same path.
func (w *surveyWalk) visitChildren(path fieldpath.Path, own *fieldpath.Set, everyone []entrySet) (leaves int) {
	visit := func(element fieldpath.PathElement) {
		if !isKeyField(path, element) {
			leaves += w.visit(append(path, element), own, everyone)
		}
	}
	own.Children.Iterate(visit)
	own.Members.Iterate(func(element fieldpath.PathElement) {
		if _, visited := own.Children.Get(element); !visited {
			visit(element)
		}
	})
	return leaves
}

// visit returns how many leaves the manager holds at or below path, expected or not.
func (w *surveyWalk) visit(path fieldpath.Path, parent *fieldpath.Set, everyone []entrySet) int {
	element := path[len(path)-1]
	holders, below := descend(everyone, element)
	isItem := element.FieldName == nil
	listed, leaves := len(w.fields), 0
	if own, hasChildren := parent.Children.Get(element); hasChildren && len(path) < maxDepth {
		leaves = w.visitChildren(path, own, below)
	} else if !isItem && len(path) < maxDepth && (len(below) > 0 || isKnownParent(pathOf(path))) {
		return 0
	}
	switch {
	case leaves == 0 && (isItem || parent.Members.Has(element) && len(below) == 0 || len(path) == maxDepth):
		if field := pathOf(path); !w.Expected(w.manager, field) {
			w.fields = append(w.fields, HeldField{field, holders})
		}
		return 1
	case isItem && len(w.fields) > listed && !slices.ContainsFunc(holders, w.IsOwner):
		w.fields = append(w.fields[:listed], HeldField{pathOf(path), holders})
	}
	return leaves
}

func descend(everyone []entrySet, element fieldpath.PathElement) (holders []string, below []entrySet) {
	for _, entry := range everyone {
		children, hasChildren := entry.set.Children.Get(element)
		if hasChildren {
			below = append(below, entrySet{entry.manager, children})
		}
		if hasChildren || entry.set.Members.Has(element) {
			holders = append(holders, entry.manager)
		}
	}
	return slices.Compact(holders), below
}

func isKeyField(parent fieldpath.Path, element fieldpath.PathElement) bool {
	if len(parent) == 0 || parent[len(parent)-1].Key == nil || element.FieldName == nil {
		return false
	}
	for _, field := range *parent[len(parent)-1].Key {
		if field.Name == *element.FieldName {
			return true
		}
	}
	return false
}

// isKnownParent recognises the usual maps and lists once nobody holds anything
// in them, when managedFields alone cannot tell them from a leaf.
func isKnownParent(path Path) bool {
	last := path[len(path)-1]
	if len(path) == 1 {
		return slices.Contains([]string{".spec", ".status", ".data", ".binaryData"}, last)
	}
	return last == ".metadata" || path[len(path)-2] == ".metadata" &&
		slices.Contains([]string{".labels", ".annotations", ".finalizers", ".ownerReferences"}, last)
}
