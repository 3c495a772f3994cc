package ownership

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// How FieldsV1 spells the steps of a path.
const (
	fieldPrefix = "f:" // a map's key
	keyPrefix   = "k:" // an item of a keyed list
	valuePrefix = "v:" // an item of a set
	selfKey     = "."  // the parent itself
)

// hold is the part of an entry's field set at and below one path. It stays in
// FieldsV1 form, because a write touches few paths, and most of a whole set
// would be parsed for nothing.
type hold struct {
	entry    *ParsedEntry
	fieldsV1 rawjson.Value
	// viaStringData marks a hold on a Secret's data that is recorded under
	// stringData. The API server never takes such a hold away.
	viaStringData bool
}

func (h hold) narrowedTo(fieldsV1 rawjson.Value) hold {
	h.fieldsV1 = fieldsV1
	return h
}

func (h hold) equal(other hold) bool {
	return h.fieldsV1.Text == other.fieldsV1.Text && compareEntries(h.entry, other.entry) == 0
}

func (h hold) includesItself() bool {
	return h.fieldsV1.IsEmpty() || !h.fieldsV1.Get(selfKey).Absent()
}

// holds is everyone's hold on one path, in the order of the object's entries.
type holds []hold

func (o *Object) holds() holds {
	result := make(holds, 0, len(o.Entries))
	for i := range o.Entries {
		entry := &o.Entries[i]
		result = append(result, hold{entry: entry, fieldsV1: entry.fieldsV1})
		if !o.IsSecret() {
			continue
		}
		// An applier is recorded under stringData, and its values land in data.
		if written := entry.fieldsV1.Get("f:stringData"); written.IsMap() {
			asData, _ := rawjson.Index(`{"f:data":` + written.Text + `}`) // It has been indexed before.
			result = append(result, hold{entry: entry, fieldsV1: asData, viaStringData: true})
		}
	}
	return result
}

func (h holds) below(step string) holds {
	var result holds
	for _, parent := range h {
		if child := parent.fieldsV1.Get(step); !child.Absent() {
			result = append(result, parent.narrowedTo(child))
		}
	}
	return result
}

// granular reports whether anyone holds a part of the value instead of all of it.
func (h holds) granular() bool {
	return slices.ContainsFunc(h, func(held hold) bool { return strings.Contains(held.fieldsV1.Text, ":") })
}

func (h holds) equal(other holds) bool {
	return slices.EqualFunc(h, other, hold.equal)
}

func (h holds) hasManager(manager string) bool {
	return slices.ContainsFunc(h, func(held hold) bool { return held.entry.Manager == manager })
}

func (h holds) hasEntry(entry *ParsedEntry) bool {
	return !h.of(entry).Absent()
}

// of returns what an entry holds, which may be nothing.
func (h holds) of(entry *ParsedEntry) rawjson.Value {
	for _, held := range h {
		if compareEntries(held.entry, entry) == 0 {
			return held.fieldsV1
		}
	}
	return rawjson.Value{}
}

// managers returns the holders' names, sorted and distinct.
func (h holds) managers() []string {
	var names []string
	for _, held := range h {
		names = append(names, held.entry.Manager)
	}
	return slices.Compact(names)
}
