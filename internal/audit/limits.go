package audit

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Sizes are of the text as it is written, escapes included.
const (
	// maxRecordBytes leaves room below 16 kB, where container runtimes split lines,
	// for the keys and for what is filled in later: time, cluster, count and scan ID.
	maxRecordBytes  = 14_500
	maxFields       = 100
	maxPathBytes    = 1024
	maxMessageBytes = 1024
	maxNameBytes    = 320
	maxValueBytes   = 256
	// maxListBytes bounds a list of names: groups, or a field's other managers.
	maxListBytes = 1024
	// itemOverhead covers the keys and punctuation of one field or manager.
	itemOverhead = 110
)

// Ellipsis ends a text that was cut.
const Ellipsis = "…"

// finish writes the message, and cuts the record to its limits.
func (r *Record) finish() {
	sortByPath(r.Fields)
	r.FieldCount = len(r.Fields)
	for i := range r.Managers {
		r.Managers[i].FieldCount = len(r.Managers[i].Fields)
		r.FieldCount += r.Managers[i].FieldCount
	}
	r.UnreadableCount = len(r.Unreadable)
	r.Message = r.sentence()

	room := budget(maxRecordBytes)
	room.fit(maxMessageBytes, &r.Message)
	room.fit(maxNameBytes, &r.Policy, &r.Component, &r.APIVersion, &r.Kind, &r.Namespace, &r.Name, &r.UID, &r.ResourceVersion,
		&r.Subresource, &r.PropagationPolicy, &r.RequestUID, &r.User, &r.Manager, &r.PausedBy, &r.Scope)
	r.Groups, r.Policies = room.fitNames(r.Groups), room.fitNames(r.Policies)
	r.Fields = room.fitFields(r.Fields)
	r.Managers = room.fitManagers(r.Managers)
	r.Unreadable = fitList(&room, slices.Clone(r.Unreadable), func(source *Unreadable) {
		room.fit(maxNameBytes, &source.Resource, &source.Error)
	})
}

func sortByPath(fields []Field) {
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.Path, b.Path) })
}

// budget is the bytes left in a record.
type budget int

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
func fitList[T any](b *budget, items []T, pay func(*T)) []T {
	for i := range items {
		before := *b
		*b -= itemOverhead
		if pay(&items[i]); *b < 0 {
			*b = before
			return items[:i]
		}
	}
	return items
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
func (b *budget) fitFields(fields []Field) []Field {
	slices.SortStableFunc(fields, func(x, y Field) int {
		return slices.Index(Overlaps, x.Overlap) - slices.Index(Overlaps, y.Overlap)
	})
	fields = fitList(b, fields[:min(len(fields), maxFields)], func(field *Field) {
		b.fit(maxPathBytes, &field.Path)
		b.fit(maxValueBytes, field.Old, field.New)
		field.Others = b.fitNames(field.Others)
	})
	sortByPath(fields)
	return fields
}

// fitManagers names all the managers before it lists any fields, and gives each a fair part of what is left.
func (b *budget) fitManagers(managers []Manager) []Manager {
	managers = fitList(b, managers, func(manager *Manager) {
		b.fit(maxNameBytes, &manager.Name, &manager.Operation, &manager.Subresource, &manager.Time)
	})
	smallestFirst := make([]*Manager, len(managers))
	for i := range managers {
		smallestFirst[i] = &managers[i]
	}
	slices.SortStableFunc(smallestFirst, func(x, y *Manager) int { return x.FieldCount - y.FieldCount })
	for i, manager := range smallestFirst {
		part := *b / budget(len(managers)-i)
		*b -= part
		manager.Fields = part.fitFields(manager.Fields)
		*b += part
	}
	return managers
}

func clip(text string, limit int) string {
	if len(text) <= limit && writtenSize(text) <= limit {
		return text
	}
	size := len(Ellipsis)
	for i, r := range text {
		if size += runeSize(r); size > limit {
			return text[:i] + Ellipsis
		}
	}
	return text
}

func writtenSize(text string) int {
	size := 0
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

// runeSize is the most that a character takes in a record.
func runeSize(r rune) int {
	switch {
	case r == '"' || r == '\\':
		return 2
	case r >= ' ' && r <= '~' && r != '<' && r != '>' && r != '&':
		return 1
	case r > '~' && r != utf8.RuneError && unicode.IsPrint(r):
		return utf8.RuneLen(r)
	case r > 0xffff:
		return len(`\ud83d\ude00`)
	default:
		return len(`\u001b`)
	}
}
