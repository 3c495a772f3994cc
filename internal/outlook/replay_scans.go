package outlook

import (
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// entryPrecision is that of the times in managedFields.
const entryPrecision = time.Second

// scan never overrules the log by merely knowing less.
func (r *replay) scan(step *history.Step) {
	seen, known := make([]*Case, 0, len(step.Listings)), slices.Clone(r.standing)
	for _, listing := range step.Listings {
		seen = append(seen, r.holdersIn(step, listing)...)
	}
	if len(seen) > 0 && !slices.ContainsFunc(seen, func(c *Case) bool { return slices.Contains(known, c) }) {
		r.owner.doesNotSend = nil // It was written with no record, perhaps after the owner began to send it.
	}
	if step.Status == analysis.Untracked || step.UnlistedFields() > 0 && len(seen) < len(r.standing) {
		r.learnFromScan(step)
		return
	}
	r.dropUnlogged(func(c *Case) bool { return !slices.Contains(seen, c) && listsInside(step, c) })
	isMissing := func(c *Case) bool {
		perhapsListed := !c.landed() && slices.ContainsFunc(step.Listings, func(listing history.Listing) bool {
			return listing.Entry.Name == c.Manager && (listing.Relation == history.Around || !predates(step, c.Write))
		})
		return !c.hidden && !perhapsListed && !slices.Contains(seen, c) && !c.startedFrom(step.Version)
	}
	for _, c := range r.standing {
		if !slices.Contains(seen, c) {
			c.Sighting = c.lastSightingIf(isMissing(c) && !step.Saved)
		}
		if isMissing(c) && step.Saved {
			c.missingIn = step
		}
	}
	if !step.Saved && r.endWhere(ending{notInScan, step}, isMissing) && len(r.standing) == 0 {
		r.owner = ownerFacts{}
	}
	r.learnFromScan(step)
}

// listsInside reports whether a scan shows the case's manager holding something in its map or item.
func listsInside(scan *history.Step, c *Case) bool {
	return slices.ContainsFunc(scan.Managers, func(entry record.Manager) bool {
		return entry.Name == c.Manager && slices.ContainsFunc(entry.Fields, func(f record.Field) bool { return strings.HasPrefix(f.Path, c.Path+".") })
	})
}

func (c *Case) startedFrom(version uint64) bool {
	return c.Write != nil && version != 0 && c.Write.Version == version
}

// lastSightingIf keeps the sighting as evidence where it is all there is, or where the case is about to end.
func (c *Case) lastSightingIf(ends bool) *Sighting {
	if ends || c.Write == nil && c.handedOver == nil {
		return c.Sighting
	}
	return nil
}

// holdersIn returns the cases that a listing shows, and opens one if no logged write accounts for it.
func (r *replay) holdersIn(step *history.Step, listing history.Listing) (cases []*Case) {
	name := listing.Entry.Name
	if listing.Relation == history.Around {
		// A scan lists an item for its contents only where the owner has no part in it.
		if listing.Field.Overlap != analysis.NoOverlap {
			return nil
		}
		r.dropUnlogged(func(c *Case) bool { return c.Manager == name })
	}
	for _, c := range r.standing {
		if c.landed() && c.isListedAs(listing) {
			cases = append(cases, c)
			r.explain(c, step, listing.Mention, name)
		}
	}
	for _, c := range slices.Backward(r.standing) {
		if len(cases) == 0 && listing.Relation != history.Around && !c.landed() && c.Manager == name && c.isListedAs(listing) && !predates(step, c.Write) {
			setFate(c.Write, history.Confirmed)
			c.Writes, cases = c.Writes+1, []*Case{c}
		}
	}
	if len(cases) == 0 && listing.Relation == history.Same && !r.isStale(listing) {
		c := r.caseOf(r.unloggedWriter(step, name), "")
		r.stand(c, nil)
		cases = []*Case{c}
	}
	for _, c := range cases {
		c.hasCompany = c.hasCompany || len(listing.Field.Others) > 0
		// A scan names managers, so only the entry's time can tell two users of one manager apart.
		if c.perhapsEnded != nil && isAboutItAlone(listing) && (c.perhapsEnded.Manager != name || predates(step, c.perhapsEnded)) {
			c.perhapsEnded = nil
		}
		if c.missingIn = nil; c.Sighting == nil || c.Sighting.Scan != step || listing.Relation == history.Same {
			c.Sighting = &Sighting{step, listing}
		}
	}
	return cases
}

// isAboutItAlone is false for a listing of a part of the field, or of an item in which another may hold the field.
func isAboutItAlone(listing history.Listing) bool {
	return listing.Relation == history.Same || listing.Relation == history.Around && len(listing.Field.Others) == 0
}

// dropUnlogged forgets what earlier scans showed of a manager here, because a finding around or inside the field takes its place.
// That goes for a hold that had ended too: the manager is back.
func (r *replay) dropUnlogged(matches func(*Case) bool) {
	for _, c := range r.cases {
		c.superseded = c.superseded || c.Write == nil && c.comeback == nil && matches(c)
	}
	r.standing = slices.DeleteFunc(r.standing, func(c *Case) bool { return c.superseded })
}

func (c *Case) isListedAs(listing history.Listing) bool {
	switch name := listing.Entry.Name; {
	case c.Change == analysis.Removed || c.Change == analysis.Reassigned || c.handedOver != nil:
		return false
	case name == c.Manager:
		return c.Write != nil || listing.Relation != history.Within
	case c.Write != nil && c.Manager == "":
		// A scale write seldom shows its name to admission.
		return c.Write.Subresource == "scale" && listing.Entry.Subresource == "scale"
	default:
		// The API server moves fields to these when it forgets their manager.
		return c.Write != nil && (name == "ancient-changes" || name == "before-first-apply")
	}
}

// isStale recognises the hold that a manager keeps on a Secret's key after the owner has taken it back through stringData.
func (r *replay) isStale(listing history.Listing) bool {
	return listing.Field.Overlap == analysis.UnknownOverlap && slices.ContainsFunc(r.cases, func(c *Case) bool {
		return c.Manager == listing.Entry.Name && !c.isOpen() && c.end.by != nil && c.end.by.UID == r.uid
	})
}

// unloggedWriter knows the user only if the manager created the object, and has no other logged write to it.
func (r *replay) unloggedWriter(step *history.Step, manager string) Who {
	if l := r.object.lives[step.UID]; l.create != nil && l.lastWrites[manager] == l.create {
		return Who{manager, l.create.User}
	}
	return Who{Manager: manager}
}

func (r *replay) learnFromScan(step *history.Step) {
	if len(step.Listings) == 0 {
		return
	}
	r.owner.shares = nil
	switch {
	case slices.ContainsFunc(step.Listings, isShared):
		r.owner = ownerFacts{shares: step}
	case ownerAppliedLast(step):
		r.owner = ownerFacts{doesNotSend: step}
	case r.owner.doesNotSend != nil && r.owner.doesNotSend.IsScan() && (r.previous == nil || r.previous.Index < r.owner.doesNotSend.Index):
		r.owner.doesNotSend = nil // There was a write since, and the log does not have it.
	}
}

func isShared(listing history.Listing) bool {
	return listing.Field.Overlap == analysis.Shared && listing.Relation == history.Same
}

// ownerAppliedLast reports whether the owner has applied since every holder's last write, and left the field to them.
func ownerAppliedLast(scan *history.Step) bool {
	isListed := func(manager string) bool {
		return slices.ContainsFunc(scan.Listings, func(listing history.Listing) bool { return listing.Entry.Name == manager })
	}
	for _, listing := range scan.Listings {
		isOlder := !listing.Entry.Time.IsZero() && scan.OwnerApplied().After(listing.Entry.Time)
		allHoldersKnown := !slices.ContainsFunc(listing.Field.Others, func(manager string) bool { return !isListed(manager) })
		if !isOlder || !allHoldersKnown || listing.Field.Overlap != analysis.NoOverlap || listing.Relation == history.Within {
			return false
		}
	}
	return true
}
