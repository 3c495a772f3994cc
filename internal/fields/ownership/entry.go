package ownership

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// The API server makes entries under these names for fields whose managers it
// has forgotten. A client can use them too.
const (
	ancientChanges   = "ancient-changes"
	BeforeFirstApply = "before-first-apply"
)

// PlanManager is the field manager of a plan's patches, and of every dry run.
const PlanManager = "fieldwatch-plan"

// ParsedEntry is one item of managedFields. A manager has one for each operation
// and subresource that it used, and for updates one for each API version.
type ParsedEntry struct {
	Manager     string
	Operation   string
	Subresource string
	APIVersion  string
	// Time is in RFC 3339 and UTC, so it sorts as text. Some entries have none.
	Time string

	fieldsV1 rawjson.Value
}

func parseEntries(list rawjson.Value) ([]ParsedEntry, error) {
	if !list.IsList() && !list.IsNil() {
		return nil, errBadEntries
	}
	entries := make([]ParsedEntry, 0, 4)
	for item := range list.Items() {
		entry := parseEntry(item)
		switch {
		case !item.IsMap(), !entry.fieldsV1.IsNil() && !entry.fieldsV1.IsMap():
			return nil, errBadEntries
		case len(entries) == maxEntries:
			return nil, errTooManyEntries
		case entry.fieldsV1.IsMap():
			entries = append(entries, entry)
		}
	}
	sortEntries(entries)
	return entries, nil
}

func parseEntry(json rawjson.Value) ParsedEntry {
	var entry ParsedEntry
	for key, value := range json.Members() {
		switch key {
		case "manager":
			entry.Manager = value.Str()
		case "operation":
			entry.Operation = value.Str()
		case "subresource":
			entry.Subresource = value.Str()
		case "apiVersion":
			entry.APIVersion = value.Str()
		case "time":
			entry.Time = value.Str()
		case "fieldsV1":
			entry.fieldsV1 = value
		}
	}
	return entry
}

// identityOf has only what compareEntries reads.
func identityOf(managed metav1.ManagedFieldsEntry) ParsedEntry {
	return ParsedEntry{
		Manager:     managed.Manager,
		Operation:   string(managed.Operation),
		Subresource: managed.Subresource,
		APIVersion:  managed.APIVersion,
	}
}

func entryOf(managed metav1.ManagedFieldsEntry) ParsedEntry {
	entry := identityOf(managed)
	// A broken set is left absent, which fieldSet reports.
	entry.fieldsV1, _ = rawjson.Index(managed.FieldsV1.GetRawString())
	if managed.Time != nil {
		entry.Time = managed.Time.UTC().Format(time.RFC3339)
	}
	return entry
}

func sortEntries(entries []ParsedEntry) {
	slices.SortFunc(entries, func(a, b ParsedEntry) int { return compareEntries(&a, &b) })
}

// compareEntries orders entries by what identifies them to the API server.
func compareEntries(a, b *ParsedEntry) int {
	order := cmp.Or(
		cmp.Compare(a.Manager, b.Manager),
		cmp.Compare(a.Operation, b.Operation),
		cmp.Compare(a.Subresource, b.Subresource),
	)
	if order != 0 || !a.isUpdate() {
		return order
	}
	return cmp.Compare(a.APIVersion, b.APIVersion)
}

func (e *ParsedEntry) isUpdate() bool {
	return e.Operation == string(metav1.ManagedFieldsOperationUpdate)
}

// HoldsOnlyFinalizers is true for the entry that a server-side owner gets from adding a finalizer with an update.
func (e *ParsedEntry) HoldsOnlyFinalizers() bool {
	set, err := e.fieldSet()
	return err == nil && HasOnlyFinalizers(set)
}

var finalizersAndStatus = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "finalizers"), fieldpath.MakePathOrDie("status"))

// HasOnlyFinalizers passes over status.
func HasOnlyFinalizers(set *fieldpath.Set) bool {
	return set.RecursiveDifference(finalizersAndStatus).Empty()
}

func (e *ParsedEntry) fieldSet() (*fieldpath.Set, error) {
	set := fieldpath.NewSet()
	if !e.fieldsV1.IsMap() || set.FromJSON(strings.NewReader(e.fieldsV1.Text)) != nil {
		return nil, errBadEntries
	}
	return set, nil
}

// counterpart returns this object's version of another version's entry, or nil.
func (o *Object) counterpart(entry *ParsedEntry) *ParsedEntry {
	if i, found := sort.Find(len(o.Entries), func(i int) int { return compareEntries(entry, &o.Entries[i]) }); found {
		return &o.Entries[i]
	}
	return nil
}

// Undisturbed reports whether a write certainly lost no tracking, and took nothing
// from the matching managers. It compares bytes and opens no field set.
func Undisturbed(before, after *Object, matches func(manager string) bool) bool {
	if before.Tracked() && !after.Tracked() {
		return false
	}
	for i := range before.Entries {
		was := &before.Entries[i]
		if was.APIVersion != after.APIVersion && after.counterpart(was) == nil {
			return false // The API server may have dropped it.
		}
		if !matches(was.Manager) {
			continue
		}
		// A Secret's data can change through stringData and leave every entry as it was.
		if now := after.counterpart(was); now == nil || now.fieldsV1.Text != was.fieldsV1.Text || before.IsSecret() {
			return false
		}
	}
	return true
}

// Updater returns the first matching manager whose Update entry a write made or wrote to, or "".
func Updater(before, after *Object, matches func(manager string) bool) string {
	for i := range after.Entries {
		now := &after.Entries[i]
		if !now.isUpdate() || !matches(now.Manager) {
			continue
		}
		if before == nil {
			return now.Manager
		}
		if was := before.counterpart(now); was == nil || was.Time != now.Time || holdsChangedLabel(now.Manager, before, after) {
			return now.Manager
		}
	}
	return ""
}

// holdsChangedLabel shows a second write within the second of an entry's time. Only its writer holds a value that has changed.
func holdsChangedLabel(manager string, before, after *Object) bool {
	for key, value := range after.Labels {
		if value != before.Labels[key] && slices.Contains(after.Holders("metadata", "labels", key), manager) {
			return true
		}
	}
	return false
}
