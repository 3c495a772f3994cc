package analysis

import "slices"

// togglesPause is false for a delete, which resumes nothing.
func (j *judgement) togglesPause() bool {
	return j.after != nil && (j.spec.PauseMarker(j.before) == nil) != (j.spec.PauseMarker(j.after) == nil)
}

func (j *judgement) pause() Finding {
	if marker := j.spec.PauseMarker(j.after); marker != nil {
		finding := j.finding(Paused)
		finding.PausedBy = j.after.Holders(marker...)
		return finding
	}
	finding := j.finding(Resumed)
	finding.PausedBy = j.before.Holders(j.spec.PauseMarker(j.before)...)
	finding.LiftedBy = j.liftedBy(finding.PausedBy)
	return finding
}

func (j *judgement) liftedBy(holders []string) LiftedBy {
	switch {
	case len(holders) == 0:
		return LiftedByUnknown
	case slices.Contains(holders, j.writer.Manager):
		return LiftedBySameManager
	case j.writer.Manager != "":
		return LiftedByOtherManager
	case j.spec.Owner.Is(j.writer) && !slices.ContainsFunc(holders, j.isOwners):
		// A removal leaves no name, but the user shows that it was the owner.
		return LiftedByOtherManager
	default:
		return LiftedByUnknown
	}
}
