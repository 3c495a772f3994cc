package analysis_test

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

// This file turns what a write did into the findings that docs/records.md promises.

const partlyAllowed, fullyAllowed = "writer-1", "writer-2"

var (
	oraclePolicy = &policies.FieldPolicy{Spec: policies.FieldPolicySpec{
		Managed:     policies.Managed{Markers: policies.Markers{Labels: []string{"managed"}}},
		Owner:       policies.Owner{Managers: []string{"owner*"}, Users: []string{"the-owner"}},
		JudgeStatus: true,
		Allow: []policies.Rule{
			{Managers: []string{partlyAllowed}, Fields: []string{".spec.map", ".spec.items[*].scalar"}},
			{Managers: []string{fullyAllowed}},
		},
	}}
	allowedPaths = regexp.MustCompile(`^\.spec\.(map($|\.)|items\[.*\]\.scalar$)`)
)

type expectation struct {
	*truth
	old, now *unstructured.Unstructured
}

func (e expectation) findings() []analysis.Finding {
	base := analysis.Finding{Operation: analysis.Update, Manager: e.knownManager()}
	changes, dropped := e.split(e.fields())
	if e.old.Object == nil {
		base.Operation, changes = analysis.Create, nil
	}
	wiped := e.wiping && len(e.before) > 0
	doubtful := wiped && slices.ContainsFunc(e.old.GetManagedFields(), e.ofAnotherVersion) || len(dropped) > 0
	cutsOwner := slices.ContainsFunc(changes,
		func(f analysis.Field) bool {
			return f.Change == analysis.Reassigned && f.Overlap == analysis.Taken && len(e.after[f.Path[0]]) == 0
		})
	resets := !isOwner(e.manager) && (wiped && !doubtful || cutsOwner)
	base.TrackingReset, base.ResetCauseUnknown = wiped || doubtful || resets, doubtful && !resets

	finding, found := e.byOthers(base, changes, resets)
	if isOwner(e.manager) {
		finding, found = e.byOwner(base, changes, len(dropped) > 0)
	}
	if !found {
		finding, found = e.trackingLost(base, changes, dropped)
	}
	return map[bool][]analysis.Finding{true: {finding}}[found]
}

// knownManager is, without a name in the request, the one whose entry holds what was set.
func (e expectation) knownManager() string {
	for path, change := range e.changes {
		if (change == analysis.Added || change == analysis.Modified) && slices.Contains(e.after[path], e.manager) {
			return e.manager
		}
	}
	return map[bool]string{true: e.manager}[e.named]
}

func (e expectation) ofAnotherVersion(entry metav1.ManagedFieldsEntry) bool {
	return entry.APIVersion != e.now.GetAPIVersion()
}

// split sets apart the fields that only lost an entry of another version, as they would if the server no longer served it.
func (e expectation) split(fields []analysis.Field) (changes, dropped []analysis.Field) {
	gone := map[string]bool{}
	for _, entry := range e.old.GetManagedFields() {
		gone[entryID(entry)] = e.ofAnotherVersion(entry)
	}
	for _, entry := range e.now.GetManagedFields() {
		delete(gone, entryID(entry))
	}
	for _, field := range fields {
		path := field.Path[0]
		explained := field.Change == analysis.Reassigned && len(without(e.after[path], e.before[path])) == 0
		for listed, parents := range e.was {
			lostIt := (listed.path == path || slices.Contains(parents, path)) && !slices.Contains(e.after[path], listed.manager)
			explained = explained && (!lostIt || gone[listed.entry])
		}
		if explained {
			dropped = append(dropped, field)
		} else {
			changes = append(changes, field)
		}
	}
	return changes, dropped
}

func (e expectation) byOthers(f analysis.Finding, changes []analysis.Field, resets bool) (analysis.Finding, bool) {
	f.Event = analysis.UnexpectedWrite
	switch f.Manager {
	case "":
		f.Reason = analysis.UnknownUser
	case partlyAllowed:
		f.Reason = analysis.FieldNotAllowed
	default:
		f.Reason = analysis.UnknownManager
	}
	f.Fields = keep(changes, func(field analysis.Field) bool {
		return f.Manager != partlyAllowed || !allowedPaths.MatchString(field.Path[0])
	})
	found := f.Manager != fullyAllowed && (len(f.Fields) > 0 || resets || f.Operation == analysis.Create)
	ownerHeld := slices.ContainsFunc(e.before[""], isOwner)
	if !found {
		_, elsewhere := e.lostElsewhere()
		f.Event, f.Reason = analysis.Contested, ""
		f.Fields = keep(changes, func(field analysis.Field) bool {
			return field.Overlap == analysis.Taken || field.Change != analysis.Claimed && !e.wiping && slices.ContainsFunc(elsewhere, isOwner)
		})
		found = len(f.Fields) > 0 || resets && ownerHeld
	}
	overlaps := map[analysis.Overlap]bool{
		analysis.Taken:          resets && ownerHeld,
		analysis.UnknownOverlap: f.ResetCauseUnknown,
		analysis.NoOverlap:      true,
	}
	for _, field := range f.Fields {
		overlaps[field.Overlap] = true
	}
	gravestFirst := []analysis.Overlap{analysis.Taken, analysis.Shared, analysis.UnknownOverlap, analysis.NoOverlap}
	f.Overlap = gravestFirst[slices.IndexFunc(gravestFirst, func(overlap analysis.Overlap) bool { return overlaps[overlap] })]
	return f, found
}

func (e expectation) byOwner(f analysis.Finding, changes []analysis.Field, dropped bool) (analysis.Finding, bool) {
	f.Event = analysis.Reclaimed
	f.Fields = keep(changes, func(field analysis.Field) bool {
		if field.Change == analysis.Reassigned {
			return e.foreignerLost(field) && slices.ContainsFunc(e.after[field.Path[0]], isOwner)
		}
		return field.Change != analysis.Claimed && slices.ContainsFunc(field.Holders, isForeign)
	})
	overwrote := !e.editing && e.changes[".spec."+renamed[e.version]] != ""
	// A known limit: beside a new value, an edit that shows under no path of this version looks the same.
	looksSo := e.editing && e.changes[".spec.scalar"] != "" && e.changes[".spec.scalar"] != analysis.Reassigned && !dropped &&
		!slices.ContainsFunc(changes, func(f analysis.Field) bool { return f.Change == analysis.Reassigned && e.foreignerLost(f) })
	if path, managers := e.lostElsewhere(); !e.wiping && (overwrote || looksSo) {
		for _, manager := range keep(slices.Sorted(slices.Values(managers)), isForeign) {
			f.Fields = append(f.Fields,
				analysis.Field{Path: analysis.Path{path}, APIVersion: "other", Change: analysis.Modified, Holders: []string{manager}})
		}
	}
	for i := range f.Fields {
		f.Fields[i].Overlap = ""
	}
	slices.SortStableFunc(f.Fields, func(a, b analysis.Field) int { return strings.Compare(a.Path[0], b.Path[0]) })
	return f, len(f.Fields) > 0
}

func (e expectation) trackingLost(f analysis.Finding, changes, dropped []analysis.Field) (analysis.Finding, bool) {
	f.Event, f.Overlap, f.Fields = analysis.TrackingLost, analysis.UnknownOverlap, dropped
	if isOwner(e.manager) && len(dropped) == 0 {
		f.Fields = keep(changes, func(field analysis.Field) bool {
			return field.Change == analysis.Reassigned && e.foreignerLost(field) && len(e.after[field.Path[0]]) == 0
		})
	}
	for i := range f.Fields {
		f.Fields[i].Overlap = analysis.UnknownOverlap
	}
	return f, len(f.Fields) > 0 || e.wiping && len(e.before) > 0
}

func (e expectation) foreignerLost(field analysis.Field) bool {
	return slices.ContainsFunc(without(field.Holders, e.after[field.Path[0]]), isForeign)
}

func isForeign(manager string) bool { return !isOwner(manager) }

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
