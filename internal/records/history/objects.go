package history

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// ObjectHistory is all that the records say about one name, in one cluster and under one policy.
type ObjectHistory struct {
	Cluster *Cluster
	// Kind is Kind.group.
	Policy, Component, Kind, Namespace, Name string
	// Events are in order: by life, and within one by version.
	Events []Event
	// Fields has the history of each path that a record names, sorted. Every scan is a step in each.
	Fields []FieldHistory
	// Records is how many distinct records they were made of.
	Records int
	// Gone is the time of a later scan that would have listed the object, and does not.
	Gone time.Time
}

// Finish ends the reading, and returns the clusters and their objects, both sorted. The objects can be
// walked once: each is put in order as it is reached, and the store lets go of it.
func (s *Store) Finish() ([]*Cluster, iter.Seq[*ObjectHistory]) {
	clusters := s.identifyClusters()
	parts := s.parts()
	for _, p := range parts {
		p.countListings()
	}
	for _, cluster := range clusters {
		for _, run := range cluster.scans {
			run.allListed = run.totals != nil && (s.Narrowed || run.listed >= run.totals.Managed)
		}
	}
	return clusters, func(yield func(*ObjectHistory) bool) {
		for start, end := 0, 0; start < len(parts); start = end {
			for end < len(parts) && compareParts(parts[start], parts[end]) == 0 {
				end++
			}
			for _, object := range assemble(parts[start:end]) {
				if !yield(object) {
					return
				}
			}
			clear(parts[start:end])
		}
	}
}

// part is an object's events from one origin.
type part struct {
	cluster *Cluster
	*objectType
	name string
	*objectEvents
}

func (s *Store) parts() []part {
	parts := make([]part, 0, len(s.objects))
	for key, events := range s.objects {
		parts = append(parts, part{cluster: key.origin.cluster, objectType: key.objectType, name: key.name, objectEvents: events})
	}
	s.objects, s.shared = nil, nil
	adoptByUID(parts)
	slices.SortFunc(parts, compareParts)
	return parts
}

func compareParts(a, b part) int {
	switch {
	case a.cluster != b.cluster:
		return compareClusters(a.cluster, b.cluster)
	case a.objectType == b.objectType:
		return cmp.Compare(a.name, b.name)
	default:
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.policy, b.policy))
	}
}

// adoptByUID moves the events of no known cluster to the one cluster that has an object with their UID.
func adoptByUID(parts []part) {
	type identity struct {
		*objectType
		uid string
	}
	homes := map[identity][]*objectEvents{}
	for _, identified := range []bool{false, true} {
		for _, p := range parts {
			for i := 0; p.cluster.Identified() == identified && i < len(p.events); i++ {
				key := identity{objectType: p.objectType, uid: p.events[i].UID}
				if known, wanted := homes[key]; !identified && key.uid != "" {
					homes[key] = nil
				} else if wanted && !slices.Contains(known, p.objectEvents) {
					homes[key] = append(known, p.objectEvents)
				}
			}
		}
	}
	for _, p := range parts {
		if p.cluster.Identified() {
			continue
		}
		p.events = slices.DeleteFunc(p.events, func(e Event) bool {
			home := homes[identity{objectType: p.objectType, uid: e.UID}]
			if len(home) == 1 {
				home[0].events = append(home[0].events, e)
			}
			return len(home) == 1
		})
	}
}

func (p part) countListings() {
	var counted map[*scanRun]bool
	for i := range p.events {
		if e := &p.events[i]; e.IsScan() {
			if run := p.cluster.scans[e.id]; run != nil && !counted[run] {
				if counted == nil {
					counted = map[*scanRun]bool{}
				}
				counted[run] = true
				run.listed++
			}
		}
	}
}

// assemble returns several objects where the events may be from several clusters.
func assemble(parts []part) (objects []*ObjectHistory) {
	first, all := parts[0], *parts[0].objectEvents
	for _, p := range parts[1:] {
		all.events = append(all.events, p.events...)
		all.noteComponent(p.component, p.componentAt)
	}
	for i := range all.events {
		e := &all.events[i]
		e.Saved = e.Saved || (e.IsScan() && first.cluster.scans[e.id].isOfFiles())
	}
	for _, events := range inOrder(all.events, first.cluster.Identified()) {
		object := &ObjectHistory{
			Cluster:   first.cluster,
			Policy:    first.policy,
			Component: all.component,
			Kind:      first.kind,
			Namespace: first.namespace,
			Name:      first.name,
		}
		object.Events, object.Records = withoutRepeats(events)
		object.Fields = object.gatherFields()
		object.settleFates()
		object.Gone = object.goneAt()
		objects = append(objects, object)
	}
	return objects
}

// goneAt looks for a whole scan of the live cluster, of a scope that has the object, that began after its last event.
func (o *ObjectHistory) goneAt() (gone time.Time) {
	scopes := []string{record.WholeCluster}
	listedBy := map[*scanRun]bool{}
	last := time.Time{}
	for i := range o.Events {
		e := &o.Events[i]
		if run := o.Cluster.scans[e.id]; e.IsScan() && run != nil && run.totals != nil {
			listedBy[run] = true
			if !slices.Contains(scopes, run.totals.Scope) {
				scopes = append(scopes, run.totals.Scope)
			}
		}
		if !e.Saved {
			last = Later(last, e.Time())
		}
	}
	// Of an object that only saved files show, it is not known whether it came after a scan.
	if !o.Cluster.Identified() || last.IsZero() {
		return gone
	}
	for _, run := range o.Cluster.scans {
		if run.provesAbsence() &&
			!listedBy[run] &&
			run.started.After(last) &&
			slices.Contains(scopes, run.totals.Scope) &&
			slices.Contains(run.totals.Policies, o.Policy) {
			gone = Earlier(gone, run.started)
		}
	}
	return gone
}

// provesAbsence is false for a scan of which some records were lost on the way here.
func (r *scanRun) provesAbsence() bool {
	return r.allListed && !r.isOfFiles() && r.totals.UnreadableCount == 0
}
