package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// FieldHistory is one path's history.
type FieldHistory struct {
	Path  string
	Steps []Step
}

// Step is what one event says about a field.
type Step struct {
	*Event
	// Index is the event's place among the object's.
	Index int
	// Mention is the record's word on the field. It is nil for a scan.
	Mention
	// Listings are the entries under which a scan shows the field.
	Listings []Listing
}

// Mention is a record's field, and how its path relates to the one whose history this is.
type Mention struct {
	Field    *record.ListedField
	Relation Relation
	Old, New *string
}

// Listing is a field of a scan, with its entry.
type Listing struct {
	Entry *record.Manager
	Mention
}

// LeavesNoHold reports whether a write leaves nothing that a scan would list under its manager.
func (s *Step) LeavesNoHold() bool {
	field := s.Field
	holdsNothing := field.Change == analysis.Removed || field.Change == analysis.Reassigned || field.Released
	isTrustedName := s.Event.Event == analysis.Contested || s.Reason == analysis.WrongUser
	return holdsNothing || isTrustedName || s.Manager == ""
}

// Relation is where another path lies.
type Relation uint8

// The relations. Only a list item stands for its contents. A map that comes or goes with a field counts as Around.
const (
	Same Relation = iota
	Around
	Within
)

func (o *ObjectHistory) gatherFields() []FieldHistory {
	fields := map[string]*FieldHistory{}
	mentions := map[string]int{}
	o.eachMention(func(_ int, _ *record.Manager, mention Mention) { mentions[mention.Field.Path]++ })
	contents := map[string][]*FieldHistory{}
	for path, count := range mentions {
		field := &FieldHistory{Path: path, Steps: make([]Step, 0, count)}
		fields[path] = field
		for _, item := range itemsAround(path) {
			contents[item] = append(contents[item], field)
		}
	}
	o.eachMention(func(index int, entry *record.Manager, mention Mention) {
		fields[mention.Field.Path].add(o, index, entry, mention, Same)
		for _, inner := range contents[mention.Field.Path] {
			inner.add(o, index, entry, mention, Around)
		}
		for _, item := range itemsAround(mention.Field.Path) {
			if outer := fields[item]; outer != nil {
				outer.add(o, index, entry, mention, Within)
			}
		}
		for _, path := range mapsAlongWith(mention.Field) {
			if outer := fields[path]; outer != nil {
				outer.add(o, index, entry, mention, Around)
			}
		}
	})
	var scans []int
	for i := range o.Events {
		if o.Events[i].IsScan() {
			scans = append(scans, i)
		}
	}
	result := make([]FieldHistory, 0, len(fields))
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		result = append(result, fields[path].withScans(o, scans))
	}
	return result
}

// eachMention gives an entry for a scan's fields, and nil for a write's.
func (o *ObjectHistory) eachMention(visit func(index int, entry *record.Manager, mention Mention)) {
	for index := range o.Events {
		e := &o.Events[index]
		if !e.IsScan() {
			for i := range e.Fields {
				mention := Mention{Field: &e.Fields[i]}
				if e.Values != nil {
					mention.Old, mention.New = (*e.Values)[i][0], (*e.Values)[i][1]
				}
				visit(index, nil, mention)
			}
			continue
		}
		for m := range e.Managers {
			for i := range e.Managers[m].Fields {
				visit(index, &e.Managers[m], Mention{Field: &e.Managers[m].Fields[i]})
			}
		}
	}
}

func (f *FieldHistory) add(o *ObjectHistory, index int, entry *record.Manager, mention Mention, relation Relation) {
	mention.Relation = relation
	if last := len(f.Steps) - 1; last < 0 || f.Steps[last].Index != index {
		f.Steps = append(f.Steps, Step{Event: &o.Events[index], Index: index})
	}
	if step := &f.Steps[len(f.Steps)-1]; entry != nil {
		step.Listings = append(step.Listings, Listing{Entry: entry, Mention: mention})
	} else if step.Field == nil || relation == Same {
		step.Mention = mention
	}
}

// withScans adds the scans that do not show the field: the first after each step, and the last of all.
func (f *FieldHistory) withScans(o *ObjectHistory, scans []int) FieldHistory {
	var silent []int
	for i := 0; i < len(f.Steps) && len(scans) > 0; i++ {
		next, _ := slices.BinarySearch(scans, f.Steps[i].Index+1)
		silent = append(silent, scans[min(next, len(scans)-1)])
	}
	if len(scans) > 0 {
		silent = append(silent, scans[len(scans)-1])
	}
	for _, index := range slices.Compact(silent) {
		f.Steps = append(f.Steps, Step{Event: &o.Events[index], Index: index})
	}
	slices.SortStableFunc(f.Steps, func(a, b Step) int { return cmp.Compare(a.Index, b.Index) })
	f.Steps = slices.CompactFunc(f.Steps, func(a, b Step) bool { return a.Index == b.Index })
	return *f
}

// mapsAlongWith returns the paths of the maps and lists that a write added or removed with a field.
// One that is empty is a field of its own, and this is the only word on its coming back or going later.
func mapsAlongWith(field *record.ListedField) (paths []string) {
	if field.Whole == "" || (field.Change != analysis.Added && field.Change != analysis.Removed) {
		return nil
	}
	end := 0
	for _, step := range record.Steps(field.Path) {
		end += len(step)
		if end >= len(field.Whole) && end < len(field.Path) {
			paths = append(paths, field.Path[:end])
		}
	}
	return paths
}

// maxItemsAround is far above any real path's, and keeps a forged one cheap.
const maxItemsAround = 16

// itemsAround returns the paths of the list items that a path lies in. A record
// has only the path's text, in which a dot may be part of a key, but an item's end is plain.
func itemsAround(path string) (items []string) {
	for end := 0; len(items) < maxItemsAround; {
		next := strings.Index(path[end:], "].")
		if next < 0 {
			break
		}
		end += next + 1
		items = append(items, path[:end])
	}
	return items
}
