package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Line is one write to one field, or to a whole object, in `fieldwatch history`.
type Line struct {
	Time time.Time `json:"time"`
	*ObjectRef
	Path string `json:"path,omitzero"`
	outlook.Who
	Event      analysis.Event   `json:"event"`
	Change     analysis.Change  `json:"change"`
	Overlap    analysis.Overlap `json:"overlap,omitzero"`
	Reason     analysis.Reason  `json:"reason,omitzero"`
	Alert      analysis.Alert   `json:"alert,omitzero"`
	MayBeOwner bool             `json:"mayBeOwner,omitzero"`
	MovedFrom  string           `json:"movedFrom,omitzero"`
	MovedTo    string           `json:"movedTo,omitzero"`
	Old        *string          `json:"old,omitzero"`
	New        *string          `json:"new,omitzero"`
	// Stored is a history.Fate.
	Stored string `json:"stored"`
	// TakenBack is when the owner undid this write. Outlook is set on a writer's last write to the field.
	TakenBack time.Time       `json:"takenBack,omitzero"`
	Outlook   outlook.Outlook `json:"outlook,omitzero"`
	// TakenBackPart is the field that the owner took back, if that was only a part of the item. The writer may still share the rest.
	TakenBackPart string `json:"takenBackPart,omitzero"`

	// Whole is the map that was added or removed with the field in it, if one was.
	Whole string `json:"-"`
	// ToOwner is true for an edit of managedFields that gave the field to the owner.
	ToOwner bool `json:"-"`
	// index keeps one object's lines in the order of its versions.
	index int
}

// History returns the writes in a store, which it uses up, in the order of their times. The input says what they rest on.
func History(store *history.Store, read logs.Result, filter Filter, own []*policies.FieldPolicy) (lines []Line, input Input) {
	known := knownOf(own)
	input = inputOf(read)
	clusters, objects := store.Finish()
	describeClusters(clusters, &filter, &input)
	isHidden := func(l Line) bool { return !filter.showsWriter(l.Who) }
	for source := range objects {
		input.Records += source.Records
		if filter.showsCluster(source.Cluster) && filter.showsObject(source) {
			lines = append(lines, slices.DeleteFunc(linesOf(source, known[source.Policy]), isHidden)...)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	return lines, input
}

func linesOf(source *history.ObjectHistory, policy *policies.FieldPolicy) (lines []Line) {
	object := objectOf(source)
	outlooks := map[outlook.Write]outlook.Outlook{}
	takenBack := outlook.TakenBack(source, policy)
	for _, f := range outlook.Of(source, policy) {
		if f.Write != nil {
			outlooks[outlook.Write{Index: f.Write.Index, Path: f.Path}] = f.Outlook
		}
	}
	for i := range source.Events {
		if e := &source.Events[i]; wholeChange(e) != "" && e.Fate != history.Retried {
			line := lineOf(object, &history.Step{Event: e, Index: i})
			line.Change, line.Overlap = wholeChange(e), e.Overlap
			if !isOwnChange(e.Event) {
				line.Outlook = outlooks[outlook.Write{Index: i}]
			}
			lines = append(lines, line)
		}
	}
	for _, field := range source.Fields {
		for i := range field.Steps {
			step := &field.Steps[i]
			if step.IsScan() || step.Fate == history.Retried || step.Relation != history.Same {
				continue
			}
			line := lineOf(object, step)
			write := outlook.Write{Index: step.Index, Path: field.Path}
			line.Path, line.Whole = field.Path, step.Field.Whole
			line.Change = step.Field.Change
			line.Overlap = step.Field.Overlap
			line.ToOwner = step.Field.ToOwner
			line.Old = step.Old
			line.New = step.New
			line.Outlook = outlooks[write]
			if reclaim := takenBack[write]; reclaim != nil {
				line.TakenBack = reclaim.Time()
				if reclaim.Relation == history.Within {
					line.TakenBackPart = reclaim.Field.Path
				}
			}
			if line.Outlook == "" && step.Field.Whole != "" {
				line.Outlook = outlooks[outlook.Write{Index: step.Index, Path: step.Field.Whole}]
			}
			lines = append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(a.index-b.index, cmp.Compare(a.Path, b.Path)) })
	return lines
}

func lineOf(object *ObjectRef, step *history.Step) Line {
	return Line{
		Time:       step.Time(),
		ObjectRef:  object,
		Who:        outlook.WhoWrote(step.Event).Spelled(),
		Event:      step.Event.Event,
		Reason:     step.Reason,
		Alert:      step.Alert,
		MayBeOwner: step.MayBeOwner,
		MovedFrom:  step.MovedFrom,
		MovedTo:    step.MovedTo,
		Stored:     step.Fate.String(),
		index:      step.Index,
	}
}

// isOwnChange is true for an event that history shows under its own name.
func isOwnChange(event analysis.Event) bool {
	return event == analysis.Paused || event == analysis.Resumed || event == analysis.OptedOut
}

func wholeChange(e *history.Event) analysis.Change {
	switch {
	case isOwnChange(e.Event):
		return analysis.Change(e.Event)
	case e.IsMove():
		return outlook.Moved
	case e.Operation == analysis.Create:
		return outlook.Created
	case e.Operation == analysis.Delete:
		return outlook.Deleted
	case e.TrackingReset:
		return outlook.Reset
	default:
		return ""
	}
}
