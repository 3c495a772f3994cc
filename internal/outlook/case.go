package outlook

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/policies"
)

// The changes that a finding can have besides those of a record's field.
const (
	// HeldOnly is a field for which no write was logged.
	HeldOnly  analysis.Change = "held"
	Created   analysis.Change = "created"
	Deleted   analysis.Change = "deleted"
	Replaced  analysis.Change = "forced-replacement"
	Reset     analysis.Change = "tracking-reset"
	Untracked analysis.Change = "untracked"
)

// Who is a writer. Either part is empty when unknown.
type Who struct{ Manager, User string }

// Case is the facts on what one writer did to one field, or to a whole object.
type Case struct {
	Who
	// Path is empty for the whole object.
	Path   string
	Change analysis.Change
	// Write is the writer's last write that counts as stored, or else the last attempt. It is nil if none was logged.
	Write *history.Step
	// Writes counts those that were stored, as far as is known, and Reviews all attempts.
	Writes, Reviews int
	First, Last     time.Time
	// Sighting is the latest scan after Write, if it shows the writer's manager holding the field.
	Sighting *Sighting
	// Fields is how many fields the case stands for, if its Path is a map that came or went whole.
	Fields int
	// Deletion is the first half of a forced replacement.
	Deletion *history.Step

	object *objectFacts
	// refused is an attempt after Write that does not count.
	refused *history.Step
	// comeback is the other party's write between two of this writer's.
	comeback *history.Step
	end      ending
	owner    ownerFacts
	// missingIn is a saved copy, later than Write, that does not show the field.
	missingIn *history.Step
	// handedOver is an edit of managedFields that gave the field to the owner.
	handedOver *history.Step
	// perhapsEnded is another's later write that may or may not have been stored.
	perhapsEnded *history.Step
	// hasCompany is true when another foreign manager holds the field too, or a part of it.
	hasCompany bool
	// superseded is true when a finding around or inside the field has taken this one's place.
	superseded bool
	// hidden is true when no scan would list the writer as the field's holder.
	hidden bool
}

// Sighting is a scan that shows a field.
type Sighting struct {
	Scan *history.Step
	history.Listing
}

// ending is why a write's result is no longer there. Its zero value means that it may be.
type ending struct {
	kind endingKind
	by   *history.Step
}

type endingKind int

const (
	takenBack endingKind = iota + 1
	overwritten
	undone
	notInScan
	objectDeleted
	objectReplaced
	objectGone
	restoredUnseen
	trackedAgain
)

// ownerFacts is what is known of the owner's interest in a field. Each is the step that shows it.
type ownerFacts struct {
	sends, doesNotSend, shares *history.Step
	// mayRevert is a write, to an item around the field or in doubt, after which the owner's next apply may change the field.
	mayRevert *history.Step
}

func (c *Case) isOpen() bool { return c.end.kind == 0 }

func (c *Case) isWholeObject() bool { return c.Path == "" }

// landed is false when nothing but attempts in doubt speak for the case.
func (c *Case) landed() bool { return c.Write == nil || c.Write.Fate.Counts() }

// Surviving reports whether the latest scan shows the writer's hold, and nothing has happened to it since.
func (c *Case) Surviving() bool {
	return c.isOpen() && c.landed() && c.Sighting != nil && c.missingIn == nil && c.perhapsEnded == nil
}

// RestartsPods reports whether a change of the field rolls out new pods.
func (c *Case) RestartsPods() bool { return kinds.InPodTemplate(c.object.Kind, c.Path) }

// latest is the last step that shows the case.
func (c *Case) latest() *history.Step {
	switch {
	case c.Sighting != nil:
		return c.Sighting.Scan
	case c.Write != nil:
		return c.Write
	case c.handedOver != nil:
		return c.handedOver
	default:
		return c.end.by
	}
}

// reach is what the owner undoes of this writer's changes, by the newest record that says.
func (c *Case) reach() policies.Reach {
	var recorded policies.Reach
	subresource := ""
	if c.Sighting != nil {
		recorded, subresource = c.Sighting.Entry.OwnerReverts, c.Sighting.Entry.Subresource
	} else if c.Write != nil {
		recorded, subresource = c.Write.OwnerReverts, c.Write.Subresource
	}
	switch newest := c.object.Events[len(c.object.Events)-1].OwnerReverts; {
	case newest == policies.Nothing:
		return newest
	case recorded != "" && recorded != policies.Nothing:
		return recorded
	case c.object.policy != nil:
		return c.object.policy.Spec.Owner.Reverts.Reach(nil, nil, c.Manager, subresource)
	default:
		return policies.OwnFields
	}
}

// count adds an attempt to the totals.
func (c *Case) count(step *history.Step) {
	if c.Reviews == 0 || step.Time().Before(c.First) {
		c.First = step.Time()
	}
	if c.Reviews += int(step.Reviews); step.Time().After(c.Last) {
		c.Last = step.Time()
	}
	if step.Fate.Counts() {
		c.Writes += int(step.Writes)
	}
}

// casebook has the cases of one path, in the order in which they began.
type casebook struct {
	object *objectFacts
	path   string
	cases  []*Case
	index  map[caseKey]*Case
}

type caseKey struct {
	Who
	// whole is what happened to the object, and empty for a field.
	whole analysis.Change
}

func (b *casebook) caseOf(who Who, whole analysis.Change) *Case {
	key := caseKey{who, whole}
	if c := b.index[key]; c != nil {
		return c
	}
	if b.index == nil {
		b.index = map[caseKey]*Case{}
	}
	c := &Case{Who: who, Path: b.path, Change: whole, object: b.object}
	b.cases, b.index[key] = append(b.cases, c), c
	return c
}

func whoOf(step *history.Step) Who { return Who{step.Manager, step.User} }
