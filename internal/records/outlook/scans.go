package outlook

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// afterScan never overrules the log by merely knowing less.
func (o *object) afterScan(s state) state {
	scan := s.step
	isSeen := func(m mark) bool { return m.Sighting != nil && m.Sighting.Scan == scan }
	s = s.withEach(func(m *mark) { m.see(scan) })
	isKnown := slices.ContainsFunc(s.marks, isSeen)
	for _, listing := range scan.Listings {
		isAccountedFor := slices.ContainsFunc(s.marks, func(m mark) bool { return m.isListedAs(listing) })
		// A manager keeps its hold on a Secret's key after the owner has taken it back through stringData.
		isStale := listing.Field.Overlap == analysis.UnknownOverlap && slices.Contains(s.formerHolders, listing.Entry.Name)
		if listing.Relation == history.Same && !isAccountedFor && !isStale {
			holder := mark{Who: o.unloggedWriter(scan, listing.Entry.Name)}
			if s.setBack != nil && s.setBack.Manager == listing.Entry.Name {
				holder = markOf(s.setBack)
			}
			holder.see(scan)
			s = s.with(holder)
		}
	}
	if !isKnown && slices.ContainsFunc(s.marks, isSeen) {
		s.owner.doesNotSend = nil // It was written with no record, perhaps after the owner began to send it.
	}
	if scan.Status != analysis.Untracked && scan.UnlistedFields() == 0 {
		s = s.withoutMissing(func(m mark) bool { return !isSeen(m) && m.wouldBeListedIn(scan) })
	}
	s.owner = interestAfterScan(s)
	return s
}

// withoutMissing ends the marks that a scan of the live cluster lacks. Saved files prove no absence.
func (s state) withoutMissing(isMissing func(mark) bool) state {
	if s.step.Saved {
		return s.withEach(func(m *mark) {
			if isMissing(*m) {
				m.missingIn = s.step
			}
		})
	}
	s = s.without(notInScan, isMissing)
	if len(s.marks) == 0 && slices.ContainsFunc(s.ended, mark.isLanded) {
		s.owner = interest{}
	}
	return s
}

// see notes the listing that shows the mark, if there is one. A listing of the field itself is the best.
func (m *mark) see(scan *history.Step) {
	for _, listing := range scan.Listings {
		if !m.isListedAs(listing) {
			continue
		}
		if m.Sighting == nil || m.Sighting.Scan != scan || listing.Relation == history.Same {
			m.Sighting = &Sighting{Scan: scan, Listing: listing}
		}
		m.hasCompany = m.hasCompany || len(listing.Field.Others) > 0
		m.missingIn = nil
		// A scan names managers, so only the entry's time can tell two users of one manager apart.
		isAboutItAlone := listing.Relation == history.Same || (listing.Relation == history.Around && len(listing.Field.Others) == 0)
		if m.perhapsEnded != nil && isAboutItAlone && (m.perhapsEnded.Manager != listing.Entry.Name || scan.Predates(m.perhapsEnded)) {
			m.perhapsEnded = nil
		}
	}
}

func (m mark) isListedAs(listing history.Listing) bool {
	// A scan lists an item for its contents only where the owner has no part in it.
	isOwnersItem := listing.Relation == history.Around && listing.Field.Overlap != analysis.NoOverlap
	switch name := listing.Entry.Name; {
	case isOwnersItem || !m.isLanded() || m.handedOver != nil || m.change() == analysis.Removed || m.change() == analysis.Reassigned:
		return false
	case m.Write == nil:
		return name == m.Manager && listing.Relation == history.Same
	case m.Manager == "":
		// A scale write seldom shows its name to admission.
		return m.Write.Subresource == "scale" && listing.Entry.Subresource == "scale"
	default:
		// The API server moves fields to these when it forgets their manager.
		return name == m.Manager || slices.Contains(m.heldAs, name) || name == "ancient-changes" || name == "before-first-apply"
	}
}

// wouldBeListedIn reports whether a scan that does not show the mark speaks against it.
func (m mark) wouldBeListedIn(scan *history.Step) bool {
	isFromThatVersion := m.Write != nil && scan.Version != 0 && m.Write.Version == scan.Version
	mayBeListed := !m.isLanded() && slices.ContainsFunc(scan.Listings, func(listing history.Listing) bool {
		return listing.Entry.Name == m.Manager && (listing.Relation == history.Around || !scan.Predates(m.Write))
	})
	return !m.isHidden && !isFromThatVersion && !mayBeListed
}

// unloggedWriter knows the user only if the manager created the object, and has no other logged write to it.
func (o *object) unloggedWriter(scan *history.Step, manager string) Who {
	if life := o.lifeOf(scan); life.create != nil && o.lastWrite(manager, scan) == life.create {
		return Who{Manager: manager, User: life.create.User}
	}
	return Who{Manager: manager}
}

func interestAfterScan(s state) interest {
	scan, owner := s.step, s.owner
	isShared := func(listing history.Listing) bool {
		return listing.Field.Overlap == analysis.Shared && listing.Relation == history.Same
	}
	switch proof := owner.doesNotSend; {
	case len(scan.Listings) == 0:
		return owner
	case slices.ContainsFunc(scan.Listings, isShared):
		return interest{shares: scan}
	case ownerAppliedLast(scan):
		return interest{doesNotSend: scan}
	case proof != nil && proof.IsScan() && (s.lastWrite == nil || s.lastWrite.Index < proof.Index):
		owner.doesNotSend = nil // There was a write since, and the log does not have it.
	}
	owner.shares = nil
	return owner
}

// ownerAppliedLast reports whether the owner has applied since every holder's last write, and left the field to them.
func ownerAppliedLast(scan *history.Step) bool {
	isUnlisted := func(manager string) bool {
		return !slices.ContainsFunc(scan.Listings, func(listing history.Listing) bool { return listing.Entry.Name == manager })
	}
	return !slices.ContainsFunc(scan.Listings, func(listing history.Listing) bool {
		isOlder := !listing.Entry.Time.IsZero() && scan.OwnerApplied().After(listing.Entry.Time)
		isAlone := listing.Field.Overlap == analysis.NoOverlap && !slices.ContainsFunc(listing.Field.Others, isUnlisted)
		return !isOlder || !isAlone || listing.Relation == history.Within
	})
}
