package record

import (
	"slices"
	"strings"

	"golang.org/x/exp/slog"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// OfWrite returns the record of a finding on a write.
func OfWrite(finding *analysis.Finding, request Request) *Record {
	expected := finding.Event == analysis.Contested || finding.Event == analysis.Reclaimed
	r := newRecord(finding.Event, !expected, writeMessage(finding, request.User)+writeRemarks(finding))
	r.setObject(finding.Object)
	if finding.Policy != nil {
		r.Policy = finding.Policy.Name
		r.OwnerAbsent = !finding.Owner.Present && finding.Operation != analysis.Create
	}
	if finding.MovedTo != "" {
		r.MovedFrom = finding.Object.Component
		r.MovedTo = finding.MovedTo
	}
	r.Reason = finding.Reason
	r.Alert = finding.Alert
	r.Severity = finding.Severity
	r.MayBeOwner = finding.MayBeOwner
	r.Operation = finding.Operation
	r.Request = request
	r.Manager = finding.Manager
	r.Overlap = finding.Overlap
	r.TrackingReset = finding.TrackingReset
	r.MarkerRemoved = finding.MarkerRemoved
	r.PausedBy = strings.Join(finding.PausedBy, ",")
	r.LiftedBy = finding.LiftedBy
	r.setOwner(finding.Owner)
	if finding.ResetCauseUnknown {
		r.ResetCause = UnknownCause
	}
	room := r.cutTexts()
	r.Count = 1
	r.FieldCount = len(finding.Fields)
	r.Fields = room.fitFields(finding.Fields, finding.Manager)
	return r
}

// OfInventory returns the record of a finding on an object. If there are attributions, each belongs to the entry at its index.
func OfInventory(inventory *analysis.Inventory, attributions ...*Attribution) *Record {
	r := newRecord(Inventory, inventory.Status != analysis.Clean, inventoryMessage(inventory))
	r.Policy = inventory.Policy.Name
	r.setObject(inventory.Object)
	r.setOwner(inventory.Owner)
	r.Overlap, r.FieldCount = inventory.Overlap, countFields(inventory)
	room := r.cutTexts()
	r.Holdings = &Holdings{
		Status: inventory.Status, OwnerPresent: inventory.Owner.Present, Paused: inventory.Paused,
		Managers: room.fitManagers(inventory.Entries, attributions),
	}
	return r
}

// OfScan returns the record that ends a scan.
func OfScan(totals ScanTotals) *Record {
	totals.UnreadableCount = len(totals.Unreadable)
	r := newRecord(ScanSummary, false, totals.Sentence())
	room := r.cutTexts()
	room.fit(maxNameBytes, &totals.Scope)
	totals.Policies = room.fitNames(totals.Policies)
	totals.Unreadable = fitList(&room, totals.Unreadable, func(source Unreadable) Unreadable {
		room.fit(maxNameBytes, &source.Resource, &source.Error)
		return source
	})
	r.ScanTotals = &totals
	return r
}

// OfHeartbeat returns the record of a running webhook.
func OfHeartbeat(totals Totals) *Record {
	r := newRecord(Heartbeat, totals.PoliciesUnreadable, heartbeatMessage(totals))
	room := r.cutTexts()
	totals.OwnerUsers = fitList(&room, totals.OwnerUsers, func(seen OwnerUser) OwnerUser {
		room.fit(maxNameBytes, &seen.Policy, &seen.User)
		return seen
	})
	r.Totals = &totals
	return r
}

func newRecord(event analysis.Event, warn bool, message string) *Record {
	level := slog.LevelInfo
	if warn {
		level = slog.LevelWarn
	}
	return &Record{Level: level.String(), Message: message, Schema: Schema, Event: event}
}

func (r *Record) setObject(object analysis.Object) {
	r.Component = object.Component
	r.APIVersion = object.APIVersion
	r.Kind = object.Kind
	r.Namespace = object.Namespace
	r.Name = object.Name
	r.UID = object.UID
	r.ResourceVersion = object.ResourceVersion
}

func (r *Record) setOwner(owner analysis.Owner) {
	r.OwnerApplied = owner.Applied
	r.OwnerReverts = owner.Reach
	r.OwnerMethod = owner.Method
	r.LastManifestLost, r.OwnerFails = owner.LastManifestLost, owner.Fails
}

func countFields(inventory *analysis.Inventory) (count int) {
	for i := range inventory.Entries {
		count += len(inventory.Entries[i].Fields)
	}
	return count
}

// fieldOf words a field as its manager sees it. Its texts are not yet cut to their final size.
func fieldOf(source *analysis.Field, manager string) ListedField {
	field := ListedField{
		Path:       PathText(source.Path),
		Whole:      PathText(source.Whole),
		APIVersion: source.APIVersion,
		Change:     source.Change,
		Overlap:    source.Overlap,
		Others:     without(source.Holders, manager),
		Old:        valueText(source.Old),
		New:        valueText(source.New),
		Kept:       source.Kept,
	}
	field.Exclusive = len(field.Others) == 0
	hasValue := source.Change == analysis.Modified || source.Change == analysis.Reassigned
	field.Unheld = (hasValue || source.Change == analysis.Removed) && len(source.Holders) == 0
	field.Released = hasValue && len(source.HoldersAfter) == 0 && source.APIVersion == ""
	if source.Change == analysis.Reassigned {
		field.HeldBy, field.ToOwner = source.HoldersAfter, source.ToOwner
	}
	return field
}

func without(holders []string, manager string) []string {
	return slices.DeleteFunc(slices.Clone(holders), func(holder string) bool { return holder == manager })
}
