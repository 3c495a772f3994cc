package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/record"
)

// join relates one object's writes to each other, to the owner's answers and to the latest scan.
type join struct {
	*history
	object Object
	// scan is nil without a scan, and when a later one no longer lists the object.
	scan *record.Record
	// goneAt is the time of that later scan.
	goneAt moment

	// keys are those of the writes, oldest first.
	keys []writeKey
	// onPath has the keys of the last few writers of each path, oldest first.
	onPath    map[string][]writeKey
	survivors []*survivor
	// surviving has the scan's field for each write that set one.
	surviving map[writeKey]*survivor
	// lastByManager is each manager's last logged write to the object.
	lastByManager map[string]moment
	lastDelete    moment
}

// maxRivals bounds the writers of a path that are compared with each other.
const maxRivals = 8

// survivor is a field that an unexpected manager held at the latest scan.
type survivor struct {
	manager *record.Manager
	field   record.Field
	// setter is nil when no logged write accounts for the field.
	setter *writeKey
}

func (t *Tally) newJoin(id identity, h *history) *join {
	j := &join{
		history: h, scan: h.inventory,
		object: Object{id.cluster, id.policy, h.component, id.kind, id.namespace, id.name},
		onPath: map[string][]writeKey{}, surviving: map[writeKey]*survivor{}, lastByManager: map[string]moment{},
	}
	if id.manifest == "" {
		t.dropOutdatedScan(j)
	}
	j.keys = slices.SortedFunc(maps.Keys(h.writes), func(a, b writeKey) int {
		return cmp.Or(h.writes[a].last.compare(h.writes[b].last), compareKeys(a, b))
	})
	for _, key := range j.keys {
		rivals := j.onPath[key.path]
		j.onPath[key.path] = append(rivals[max(0, len(rivals)+1-maxRivals):], key)
		j.lastByManager[key.Manager] = h.writes[key].last
		if key.whole == deleted {
			j.lastDelete = h.writes[key].last
		}
	}
	if j.scan != nil && j.lastDelete.time.After(j.scan.Time) {
		j.scan = nil
	}
	j.findSetters()
	return j
}

func compareKeys(a, b writeKey) int {
	return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.whole, b.whole), compareWho(a.Who, b.Who), compareBools(a.allowed, b.allowed))
}

// dropOutdatedScan looks for a later, complete scan that would have listed the object.
func (t *Tally) dropOutdatedScan(j *join) {
	scopes := []string{record.WholeCluster}
	if j.scan != nil && j.scan.ScanID != "" {
		scopes = append(scopes, t.scopes[j.scan.ScanID])
	}
	for _, scope := range scopes {
		latest, found := t.complete[coverage{j.object.Cluster, j.object.Policy, scope}]
		if found && scope != "" && (j.scan == nil || j.scan.ScanID != latest.id && latest.at.After(j.scan.Time)) {
			j.scan, j.goneAt = nil, moment{time: latest.at}
		}
	}
}

// findSetters gives each surviving field the last logged write that its manager made to it.
func (j *join) findSetters() {
	if j.scan == nil {
		return
	}
	at, inside := map[holding][]*survivor{}, map[holding][]*survivor{}
	for i := range j.scan.Managers {
		manager := &j.scan.Managers[i]
		for _, field := range manager.Fields {
			s := &survivor{manager: manager, field: field}
			j.survivors = append(j.survivors, s)
			names := []string{manager.Name}
			if manager.Subresource == "scale" {
				names = append(names, unknownName) // A scale write seldom shows its name to admission.
			}
			for _, name := range names {
				at[holding{name, field.Path}] = append(at[holding{name, field.Path}], s)
				for _, path := range append(enclosing(field.Path)[1:], "") {
					inside[holding{name, path}] = append(inside[holding{name, path}], s)
				}
			}
		}
	}
	for _, key := range j.keys {
		if !j.mayHaveSet(key) {
			continue
		}
		matches := slices.Clone(inside[holding{key.Manager, key.path}])
		for _, path := range enclosing(key.path) {
			matches = append(matches, at[holding{key.Manager, path}]...)
		}
		for _, s := range matches {
			s.setter, j.surviving[key] = &key, s
		}
	}
}

func (j *join) mayHaveSet(key writeKey) bool {
	w := j.writes[key]
	sameObject := w.latest.uid == "" || j.scan.UID == "" || w.latest.uid == j.scan.UID
	sets := key.whole == created || key.whole == "" && w.latest.change != removed
	return sameObject && sets && w.first.precedes(momentOf(j.scan)) && (key.Manager != unknownName || w.latest.subresource == "scale")
}

// reclaimsOf returns the owner's reclaims of a path, or of an item around it.
func (j *join) reclaimsOf(path string) *series {
	var all series
	for _, around := range enclosing(path) {
		if seen := j.reclaims[holding{anyManager, around}]; seen != nil {
			all.add(seen.first, 0)
			all.count += seen.count
			all.add(seen.last, 0)
		}
	}
	return &all
}
