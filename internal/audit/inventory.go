package audit

import (
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Inspect returns the inventory record of an object that the policy manages.
func Inspect(object *ownership.Object, policy *policies.FieldPolicy) (Record, error) {
	spec, kind := &policy.Spec, object.GroupKind()
	permits := map[string]policies.Permit{}
	for _, entry := range object.Entries {
		permits[entry.Manager] = spec.PermitFor(policies.Writer{Manager: entry.Manager, NameOnly: true}, kind)
	}
	holdings, err := ownership.Survey{
		IsOwner:  spec.Owner.HasManager,
		Expected: func(manager string, path ownership.Path) bool { return permits[manager].Covers(path) },
	}.Holdings(object)
	if err != nil {
		return Record{}, err
	}

	record := recordAbout(policy, object, Inventory)
	record.OwnerPresent = object.HeldBy(spec.Owner.HasManager)
	record.Paused = spec.PauseMarker(object) != nil
	record.Status, record.Overlap = Clean, NoOverlap
	if !object.Tracked() {
		record.Level, record.Status, record.Overlap = levelWarn, Untracked, UnknownOverlap
	}
	for _, holding := range holdings {
		record.addHolding(holding, &spec.Owner)
	}
	record.finish()
	return record, nil
}

func (r *Record) addHolding(holding ownership.Holding, owner *policies.Owner) {
	entry := holding.Entry
	manager := Manager{Name: entry.Manager, Operation: entry.Operation, Subresource: entry.Subresource, Time: entry.Time}
	for _, held := range holding.Fields {
		field := newField(held.Path, held.Holders, entry.Manager)
		field.Overlap = NoOverlap
		for _, other := range field.Others {
			if owner.HasManager(other) {
				field.Overlap, r.Overlap = Shared, Shared
			}
		}
		manager.Fields = append(manager.Fields, field)
	}
	r.Level, r.Status = levelWarn, Unexpected
	r.Managers = append(r.Managers, manager)
}

// Summarize returns the record that ends a scan.
func Summarize(totals ScanTotals) Record {
	record := Record{Level: levelInfo, Schema: Schema, Event: ScanSummary, ScanTotals: totals}
	record.finish()
	return record
}
