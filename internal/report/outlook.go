package report

import (
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// Outlook is what the evidence says about reverting a finding. None of them means "safe".
type Outlook string

// The outlooks.
const (
	Fight        Outlook = "fight"
	RestartsPods Outlook = "restarts-pods"
	Shared       Outlook = "shared"
	Stays        Outlook = "stays"
	Unknown      Outlook = "unknown"
	Reclaimed    Outlook = "reclaimed"
)

// outlooks is in the order in which they need attention.
var outlooks = []Outlook{Fight, RestartsPods, Shared, Stays, Unknown, Reclaimed}

// Meaning explains the outlook in a few words.
func (o Outlook) Meaning() string {
	return map[Outlook]string{
		Fight:        "two parties are fighting over it",
		RestartsPods: "reverting it would restart pods",
		Shared:       "it is shared, so the owner can no longer prune it",
		Stays:        "it stays until someone removes it",
		Unknown:      "the records do not say",
		Reclaimed:    "the owner already took it back",
	}[o]
}

// retryWindow is how far apart two records must be, to be more than attempts at one write.
const retryWindow = 90 * time.Second

func (j *join) assess(f *Finding, key writeKey) {
	w, reclaims := j.writes[key], j.reclaimsOf(key.path)
	scannedSince := j.scan != nil && w.last.precedes(momentOf(j.scan))
	s, rival := j.surviving[key], j.laterRival(key)
	f.Surviving = s != nil && scannedSince && rival == nil

	switch {
	case j.assessFight(f, key, reclaims):
	case reclaims.count > 0 && w.last.precedes(reclaims.last) && (!f.Surviving || momentOf(j.scan).precedes(reclaims.last)):
		f.Surviving = false
		f.conclude(Reclaimed, "The owner took it back at %s.", reclaims.last)
	case rival != nil:
		f.conclude(Unknown, "%s wrote to it later, at %s.", rival.Who, j.writes[*rival].last)
	case f.Surviving:
		j.assessSurvivor(f, s)
	case j.lastDelete.time.After(w.last.time):
		f.conclude(Unknown, "The object was deleted at %s.", j.lastDelete)
	case j.goneAt.time.After(w.last.time):
		f.conclude(Unknown, "The scan at %s does not list the object.", j.goneAt)
	case f.Change == removed && f.Overlap == analysis.Taken:
		f.conclude(Unknown, "The owner held it. If it has put it back, that left no record.")
	case f.Change == removed:
		f.conclude(Unknown, "The field is gone, and the owner was not seen to hold it.")
	case scannedSince && !key.allowed && unlistedFields(j.scan) == 0:
		f.conclude(Unknown, "The scan at %s does not show it as held by this writer, and no record says why.", momentOf(j.scan))
	default:
		j.assessWrite(f, w)
	}
}

func (j *join) assessFight(f *Finding, key writeKey, reclaims *series) bool {
	w := j.writes[key]
	switch {
	case w.surrounds(reclaims):
		f.conclude(Fight, "Written %d times from %s to %s, and taken back by the owner in between, last at %s.", w.count, w.first, w.last, reclaims.last)
	// Under a borrowed name every write is a take, though the owner does nothing.
	case w.taken.last.time.Sub(w.taken.first.time) >= retryWindow && w.taken.first.version != w.taken.last.version && w.latest.reason != analysis.WrongUser:
		f.conclude(Fight, "Taken from the owner at %s and again at %s.", w.taken.first, w.taken.last)
	default:
		for _, other := range j.onPath[key.path] {
			rival := j.writes[other]
			tookFromEachOther := slices.Contains(w.latest.others, other.Manager) && slices.Contains(rival.latest.others, key.Manager)
			if tookFromEachOther && w.latest.change != claimed && (w.surrounds(&rival.series) || rival.surrounds(&w.series)) {
				f.conclude(Fight, "It and %s have overwritten each other, %d and %d times.", other.Who, w.count, rival.count)
				break
			}
		}
	}
	return f.Outlook == Fight
}

// laterRival returns the write that superseded this one, if any.
func (j *join) laterRival(key writeKey) *writeKey {
	for _, path := range enclosing(key.path) {
		for _, other := range slices.Backward(j.onPath[path]) {
			rival := j.writes[other]
			if other != key && rival.latest.change != claimed && rival.last.compare(j.writes[key].last) > 0 {
				return &other
			}
		}
	}
	return nil
}

// assessSurvivor goes by the scan.
func (j *join) assessSurvivor(f *Finding, s *survivor) {
	f.Surviving = true
	if s.field.Overlap == analysis.Shared {
		f.conclude(Shared, "In the scan at %s, both %s and the owner hold it.", momentOf(j.scan), s.manager.Name)
	} else {
		f.conclude(Stays, "In the scan at %s, %s holds it and the owner does not.", momentOf(j.scan), s.manager.Name)
		f.notePodTemplate()
	}
	entryTime := s.manager.Time
	if logged, found := j.lastByManager[s.manager.Name]; found && entryTime.Sub(logged.time) > maxClockSkew {
		f.note("That manager wrote to the object again at %s with no record, perhaps as another user.", timeText(entryTime))
	}
}

// assessWrite goes by the last write, when no scan has seen what came of it.
func (j *join) assessWrite(f *Finding, w *writes) {
	switch f.Overlap {
	case analysis.Shared:
		f.conclude(Shared, "The owner held it too at %s.", w.last)
	case analysis.NoOverlap:
		f.conclude(Stays, "The owner did not hold it at %s, so it has no cause to undo the write.", w.last)
	case analysis.Taken:
		f.conclude(Unknown, "Taken from the owner at %s, and no record shows the owner taking it back.", w.last)
	default:
		f.conclude(Unknown, "Who held it at %s is not known.", w.last)
	}
	if f.Change != claimed {
		f.notePodTemplate()
	}
	f.note("No later scan confirms this.")
}

func (f *Finding) notePodTemplate() {
	if slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"}, f.Kind) && strings.HasPrefix(f.Path, ".spec.template.") {
		f.conclude(RestartsPods, "It is in the pod template, so a change rolls out new pods.")
	}
}
