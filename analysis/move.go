package analysis

func (j *judgement) movesComponent() bool {
	if j.operation() != Update {
		return false
	}
	_, to := j.spec.ComponentMove(j.before, j.after)
	return to != ""
}

// move is the only sign that two components send one object, because both write under the owner's name.
func (j *judgement) move() Finding {
	finding := j.finding(Contested)
	finding.Object.Component, finding.MovedTo = j.spec.ComponentMove(j.before, j.after)
	return finding
}
