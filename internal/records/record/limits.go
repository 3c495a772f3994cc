package record

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// Sizes are of the text as it is written, escapes included.
const (
	// maxRecordBytes leaves room below 16 kB, where container runtimes split lines,
	// for the keys and for what is filled in later: time, cluster, scan ID, and what folding adds.
	maxRecordBytes  = 13_700
	maxFields       = 100
	maxPathBytes    = 1024
	maxMessageBytes = 1024
	maxNameBytes    = 320
	maxIDBytes      = 64
	maxValueBytes   = 256
	// maxListBytes bounds a list of names: groups, or a field's other managers.
	maxListBytes = 1024
	// itemOverhead covers the keys and punctuation of one field or manager, and rareKeysOverhead those that few fields have.
	itemOverhead     = 110
	rareKeysOverhead = 60
)

// budget is the bytes left in a record.
type budget int

// cutTexts cuts the record's single texts, and returns the room that is left for its lists.
func (r *Record) cutTexts() budget {
	room := budget(maxRecordBytes)
	room.fit(maxMessageBytes, &r.Message)
	room.fit(maxNameBytes, &r.Policy, &r.Component, &r.APIVersion, &r.Kind, &r.Namespace, &r.Name, &r.UID, &r.ResourceVersion,
		&r.Subresource, &r.PropagationPolicy, &r.RequestUID, &r.User, &r.Manager, &r.PausedBy, &r.MovedFrom, &r.MovedTo)
	r.Groups = room.fitNames(r.Groups)
	return room
}

// fit cuts each text to the limit and pays for it.
func (b *budget) fit(limit int, texts ...*string) {
	for _, text := range texts {
		if text != nil {
			*text = clip(*text, limit)
			*b -= budget(writtenSize(*text))
		}
	}
}

// fitList keeps the first items, as many as the budget allows. pay cuts one item and pays for its texts.
func fitList[From, To any](b *budget, items []From, pay func(From) To) (kept []To) {
	for _, item := range items {
		before := *b
		*b -= itemOverhead
		cut := pay(item)
		if *b < 0 {
			*b = before
			break
		}
		kept = append(kept, cut)
	}
	return kept
}

func (b *budget) fitNames(names []string) []string {
	var kept []string
	size := 0
	for _, name := range names {
		name = clip(name, maxNameBytes)
		next := size + writtenSize(name) + len(`"",`)
		if next > maxListBytes {
			break
		}
		kept, size = append(kept, name), next
	}
	*b -= budget(size)
	return kept
}

// fitFields cuts the fields that overlap with the owner last.
func (b *budget) fitFields(fields []analysis.Field, manager string) []ListedField {
	gravestFirst := make([]*analysis.Field, len(fields))
	for i := range fields {
		gravestFirst[i] = &fields[i]
	}
	slices.SortStableFunc(gravestFirst, func(x, y *analysis.Field) int { return y.Overlap.Gravity() - x.Overlap.Gravity() })
	kept := fitList(b, gravestFirst[:min(len(fields), maxFields)], func(source *analysis.Field) ListedField {
		field := fieldOf(source, manager)
		b.fit(maxPathBytes, &field.Path, &field.Whole)
		b.fit(maxNameBytes, &field.APIVersion)
		b.fit(maxValueBytes, field.Old, field.New)
		field.Others, field.HeldBy = b.fitNames(field.Others), b.fitNames(field.HeldBy)
		if field.hasRareKeys() {
			*b -= rareKeysOverhead
		}
		return field
	})
	slices.SortStableFunc(kept, func(x, y ListedField) int { return cmp.Compare(x.Path, y.Path) })
	return kept
}

func (f *ListedField) hasRareKeys() bool {
	return f.Whole != "" || f.APIVersion != "" || f.Unheld || f.Released || len(f.HeldBy) > 0 || f.Kept != ""
}

// fitManagers names all the managers before it lists any fields, and gives each a fair part of what is left.
func (b *budget) fitManagers(entries []analysis.Entry, attributions []*Attribution) []Manager {
	managers := fitList(b, entries, func(entry analysis.Entry) Manager {
		manager := Manager{
			Name:         entry.Manager,
			Operation:    string(entry.Operation),
			Subresource:  entry.Subresource,
			Time:         entry.Time,
			OwnerReverts: entry.Reach,
			FieldCount:   len(entry.Fields),
		}
		b.fit(maxNameBytes, &manager.Name, &manager.Operation, &manager.Subresource)
		*b -= rareKeysOverhead
		return manager
	})
	for i, attribution := range fitList(b, attributions[:min(len(attributions), len(managers))], b.fitAttribution) {
		managers[i].Attribution = attribution
	}
	smallestFirst := make([]int, len(managers))
	for i := range managers {
		smallestFirst[i] = i
	}
	slices.SortStableFunc(smallestFirst, func(x, y int) int { return managers[x].FieldCount - managers[y].FieldCount })
	for served, i := range smallestFirst {
		part := *b / budget(len(managers)-served)
		*b -= part
		managers[i].Fields = part.fitFields(entries[i].Fields, entries[i].Manager)
		*b += part
	}
	return managers
}
