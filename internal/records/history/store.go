package history

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// maxCount keeps a damaged count from overflowing the sums.
const maxCount = 1 << 30

// Store gathers records from any number of clusters, in any order.
type Store struct {
	// Narrowed says that the source left out some objects' records on purpose, so a scan's need not add up to its summary.
	Narrowed bool

	origins map[originKey]*origin
	objects map[objectKey]*objectEvents
	// shared has one copy of each record, less what differs between its repeats. Nearly all of a log is such repeats.
	shared map[uint64]*record.Record
	types  map[objectType]*objectType
	seed   maphash.Seed
}

// objectType is what many objects have in common.
type objectType struct{ policy, kind, namespace string }

type objectKey struct {
	origin *origin
	*objectType
	name string
}

type objectEvents struct {
	events []Event
	// component is from the latest record that has one.
	component   string
	componentAt int64
}

// NewStore returns an empty store.
func NewStore() *Store {
	return &Store{
		origins: map[originKey]*origin{}, objects: map[objectKey]*objectEvents{},
		shared: map[uint64]*record.Record{}, types: map[objectType]*objectType{}, seed: maphash.MakeSeed(),
	}
}

// Add takes the record over, and may change it or use its memory again.
func (s *Store) Add(entry logs.FoundRecord) {
	r := entry.Record
	from := entryOf(s.origins, originKey{name: r.Cluster, id: r.ClusterID, manifest: entry.Manifest})
	from.add(r)
	if r.Event == record.Heartbeat || r.Event == record.ScanSummary {
		return
	}
	kind := objectType{policy: r.Policy, kind: ownership.GroupKind(r.APIVersion, r.Kind), namespace: r.Namespace}
	sharedKind := s.types[kind]
	if sharedKind == nil {
		sharedKind = new(kind)
		s.types[kind] = sharedKind
	}
	object := entryOf(s.objects, objectKey{origin: from, objectType: sharedKind, name: r.Name})
	object.noteComponent(r.Component, toNanos(r.Time))

	event := Event{at: toNanos(r.Time), id: s.idOf(r.RequestUID + r.ScanID), Saved: r.Holdings != nil && r.Saved}
	event.Version, _ = strconv.ParseUint(r.ResourceVersion, 10, 64) // It stays unknown.
	event.Reviews = int32(min(max(r.Count, 1), maxCount))
	content := Content{UID: r.UID, Values: takeValues(r), ownerApplied: toNanos(r.OwnerApplied)}
	folded := r.Folded
	content.Record = s.share(r)
	event.Content = object.share(content)
	object.events = appendUnfolded(object.events, event, folded)
}

// recentEvents are searched for the same content. A fight takes turns between a few.
const recentEvents = 4

// share returns a recent event's copy of the content, if there is one.
func (o *objectEvents) share(content Content) *Content {
	for _, e := range slices.Backward(o.events[max(0, len(o.events)-recentEvents):]) {
		if e.UID != content.UID {
			continue
		}
		content.UID = e.UID
		if sameValues(content.Values, e.Values) {
			content.Values = e.Values
		}
		if content == *e.Content {
			return e.Content
		}
	}
	return new(content)
}

func (s *Store) idOf(text string) uint64 {
	if text == "" {
		return 0
	}
	return maphash.String(s.seed, text)
}

func (o *objectEvents) noteComponent(component string, at int64) {
	if component != "" && cmp.Or(cmp.Compare(at, o.componentAt), cmp.Compare(component, o.component)) > 0 {
		o.component, o.componentAt = component, at
	}
}

// appendUnfolded makes an event of each version that a folded record lists.
func appendUnfolded(events []Event, last Event, folded record.Folded) []Event {
	if folded.Versions <= 0 {
		last.Writes = last.Reviews // An earlier release did not say, so each review may have been a write.
		return append(events, last)
	}
	earlier := last
	earlier.Content = &Content{Record: last.Record, UID: last.UID, Values: last.Values}
	earlier.at = cmp.Or(toNanos(folded.Since), last.at)
	earlier.Reviews = 1
	earlier.leeway = uint16(min(max(time.Duration(last.at-earlier.at)/time.Second+1, 0), math.MaxUint16))
	earlier.Writes = int32(min(max(folded.Versions-len(folded.ResourceVersions)+1, 1), maxCount))
	for _, text := range folded.ResourceVersions {
		earlier.Version, _ = strconv.ParseUint(text, 10, 64)
		if earlier.Version != last.Version && earlier.Version != 0 {
			events = append(events, earlier)
			earlier.Writes, last.Reviews = 1, max(last.Reviews-1, 1)
		}
	}
	last.Writes = 1
	return append(events, last)
}

func takeValues(r *record.Record) *[][2]*string {
	if !slices.ContainsFunc(r.Fields, func(f record.ListedField) bool { return f.Old != nil || f.New != nil }) {
		return nil
	}
	values := make([][2]*string, len(r.Fields))
	for i := range r.Fields {
		field := &r.Fields[i]
		values[i] = [2]*string{field.Old, field.New}
		field.Old = nil
		field.New = nil
	}
	return &values
}

func sameValues(a, b *[][2]*string) bool {
	same := func(x, y *string) bool { return x == y || (x != nil && y != nil && *x == *y) }
	return a != nil && b != nil && slices.EqualFunc(*a, *b, func(x, y [2]*string) bool { return same(x[0], y[0]) && same(x[1], y[1]) })
}

// entryOf returns the value for a key, and makes it if it is new.
func entryOf[K comparable, V any](values map[K]*V, key K) *V {
	value := values[key]
	if value == nil {
		value = new(V)
		values[key] = value
	}
	return value
}
