package report

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
)

// wholeFindings reports creates, deletes and resets. A user's delete followed
// by that user's create is one forced replacement, reported with the create.
func (j *join) wholeFindings(key writeKey) []Finding {
	finding, w := j.findingOf(key), j.writes[key]
	var findings []Finding
	switch key.whole {
	case deleted:
		for _, other := range j.onPath[""] {
			finding.Count -= j.replacements(key, other)
		}
	case created:
		for _, other := range j.onPath[""] {
			if pairs := min(j.replacements(other, key), finding.Count); pairs > 0 {
				findings = append(findings, j.replacement(other, key, pairs))
				finding.Count -= pairs
			}
		}
	}
	if finding.Count <= 0 {
		return findings
	}
	j.assessWhole(&finding, w.last)
	return append(findings, finding)
}

// replacements returns how many of the deletes were followed by one of the creates.
func (j *join) replacements(deleteKey, createKey writeKey) int {
	if deleteKey.whole != deleted || createKey.whole != created || deleteKey.User != createKey.User || !j.isRecent(deleteKey) || !j.isRecent(createKey) {
		return 0
	}
	deletes, creates := j.writes[deleteKey], j.writes[createKey]
	followed, following := deletes.count, creates.count
	if !deletes.first.precedes(creates.last) {
		return 0
	}
	if !deletes.last.precedes(creates.last) {
		followed--
	}
	if !deletes.first.precedes(creates.first) {
		following--
	}
	return min(followed, following)
}

func (j *join) isRecent(key writeKey) bool {
	return slices.Contains(j.onPath[""], key)
}

func (j *join) replacement(deleteKey, createKey writeKey, pairs int) Finding {
	deletes, creates := j.writes[deleteKey], j.writes[createKey]
	finding := j.findingOf(createKey)
	finding.Change, finding.Overlap, finding.PropagationPolicy = replaced, deletes.latest.overlap, deletes.latest.propagation
	finding.Span = Span{pairs, deletes.first.time, creates.last.time}
	finding.note("Deleted at %s, with propagation policy %s, and created anew at %s.",
		deletes.first, cmp.Or(finding.PropagationPolicy, "unset (the kind's default)"), creates.last)
	j.assessWhole(&finding, creates.last)
	return finding
}

func (j *join) assessWhole(finding *Finding, last moment) {
	switch {
	case j.scan == nil || !last.precedes(momentOf(j.scan)):
		finding.conclude(Unknown, "No later scan shows the object, and the owner's own creates leave no record.")
	case j.scan.OwnerPresent && j.scan.Status == analysis.Clean:
		finding.conclude(Reclaimed, "The scan at %s shows the owner, and no unexpected manager.", momentOf(j.scan))
	case j.scan.OwnerPresent:
		finding.conclude(Unknown, "The scan at %s shows the owner, and unexpected managers too.", momentOf(j.scan))
	default:
		finding.conclude(Unknown, "In the scan at %s the owner holds no field of it.", momentOf(j.scan))
	}
}
