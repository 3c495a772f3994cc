package plan

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

func (p *planner) isChosen(manager string) bool {
	return pattern.Admits(p.Managers, manager)
}

// listFields starts from what a scan lists, and adds what only a rehearsal shows.
func (p *planner) listFields(ctx context.Context) error {
	holds := slices.Clone(p.Ownership.Unexpected)
	for _, entry := range p.Ownership.Ledger.Entries {
		if p.IsStray(entry) {
			holds = append(holds, p.Ownership.In(entry)...)
		}
	}
	listed := map[*ownership.LedgerEntry]*fieldpath.Set{}
	for _, entry := range p.Ownership.Ledger.Entries {
		listed[entry] = fieldpath.NewSet()
	}
	for _, hold := range holds {
		listed[hold.Entry].Insert(hold.At)
		if p.isChosen(hold.Entry.Manager) {
			p.add(hold)
		}
	}
	if p.withoutPatch.Rehearsal == nil || p.IsLeftAlone() {
		return nil
	}
	p.listConflicts(listed)
	return p.listUnmet(ctx, listed)
}

// listConflicts adds those with an allowed writer, with the owner under another name, or over an empty map.
func (p *planner) listConflicts(listed map[*ownership.LedgerEntry]*fieldpath.Set) {
	for _, conflict := range p.withoutPatch.Rehearsal.Conflicts {
		entry := p.Ownership.Ledger.Find(conflict.Entry)
		if entry == nil || ownership.Overlaps(listed[entry], conflict.At) {
			continue
		}
		listed[entry].Insert(conflict.At)
		if p.isChosen(entry.Manager) {
			p.add(habits.Hold{Entry: entry, At: conflict.At})
		}
	}
}

// listUnmet adds what the owner sends and the object lacks, or has with a value that no unexpected manager holds.
func (p *planner) listUnmet(ctx context.Context, listed map[*ownership.LedgerEntry]*fieldpath.Set) (err error) {
	rehearsal := p.withoutPatch.Rehearsal
	if insistent := p.Forced(); insistent.Method != p.Method && !insistent.Method.IsServerSide() {
		rehearsal, err = p.Rehearser.Rehearse(ctx, p.Live, insistent)
		if err != nil {
			return err
		}
	}
	p.insisted = shape.Paths(rehearsal.Changes)
	covered := fieldpath.NewSet()
	for _, paths := range listed {
		covered = covered.Union(paths)
	}
	unlisted := slices.DeleteFunc(slices.Clone(rehearsal.Changes), func(change shape.Change) bool {
		return change.Reordered || ownership.Overlaps(covered, change.At)
	})
	effects, err := preview.Effects(ctx, p.Apply, p.Live, unlisted)
	for _, effect := range effects {
		if effect.Effect == preview.UpdatesField {
			continue
		}
		hold := habits.Hold{Entry: effect.Holder, At: effect.At}
		if hold.Entry != nil && p.Ownership.IsOwners(hold.Entry) {
			hold.Entry = nil
		}
		f := p.add(hold)
		f.Manager, f.isAside = effect.Manager, len(p.Managers) > 0
	}
	return err
}

func (p *planner) add(hold habits.Hold) *field {
	f := &field{Hold: hold, root: hold.At}
	f.Path = ownership.PathOf(hold.At).String()
	f.at = hold.At
	f.PlannedField.Whole = ownership.PathOf(hold.Whole).String()
	f.Action, f.Why = Leave, reason.Reason{Code: reason.NeedsNoPatch}
	if hold.Entry != nil {
		f.Manager = hold.Entry.Manager
	}
	if p.Next == nil {
		f.isSent = hold.Entry != nil && p.Ownership.SharedWithOwner(hold)
		f.isShared = f.isSent
	} else {
		f.isSent = p.sent.Has(hold.At)
		f.isShared = f.isSent && p.hasOwnersValues(hold)
	}
	p.fields = append(p.fields, f)
	return f
}

// hasOwnersValues compares the values as they are spelled. The target shows the other cases, such as 0.5 and 500m.
func (p *planner) hasOwnersValues(hold habits.Hold) bool {
	leaves := []fieldpath.Path{hold.At}
	if hold.Entry != nil {
		leaves = ownership.LeavesAt(hold.Entry.Fields, hold.At)
	}
	return !slices.ContainsFunc(leaves, func(leaf fieldpath.Path) bool { return !shape.Equal(p.live.At(leaf), p.sent.At(leaf)) })
}
