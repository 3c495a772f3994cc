package preview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Thresholds are the verdicts that can be the mildest to shut a gate.
var Thresholds = []Verdict{Fails, Destroys, Undoes, Leaves, Updates}

// GateState is what findings mean for the exit code. A greater one outranks a lesser.
type GateState int

// The states of a gate.
const (
	Open GateState = iota
	// Undecided means that a check could not be made. No threshold hides that.
	Undecided
	Shut
)

// Gate returns the state to which one finding brings a gate.
func (f Finding) Gate(threshold Verdict) GateState {
	// What may be new is at worst an undoing.
	isBelowThresholdAtWorst := (f.Code == reason.MayBeNew || f.Code == reason.CreatesAbsent) && Undoes.Compare(threshold) > 0
	switch {
	case threshold == Updates && f.Verdict == Leaves: // That threshold asks whether the run changes anything.
		return Open
	case threshold == Updates && f.Accepted: // An accepted change is a change all the same.
		return Shut
	case f.Accepted, isBelowThresholdAtWorst:
		return Open
	case f.Verdict == Unknown:
		return Undecided
	case f.Verdict.Compare(threshold) <= 0:
		return Shut
	default:
		return Open
	}
}

// Gate is that of the gravest finding that counts.
func (findings Findings) Gate(threshold Verdict) (state GateState) {
	for _, finding := range findings {
		state = max(state, finding.Gate(threshold))
	}
	return state
}

// Gate is never open if something could not be read, or if nothing was judged.
func (p *Previews) Gate(threshold Verdict) GateState {
	return p.AllFindings().Gate(threshold)
}

// IsAccepted reports whether the user has consented to all that the verdict rests on.
func (p *Previews) IsAccepted() bool {
	return p.AllFindings().areAccepted(p.Verdict())
}

// AllFindings are those of the components and of the objects, and one for whatever was not judged.
func (p *Previews) AllFindings() (findings Findings) {
	if len(p.Components) == 0 || len(p.Gaps) > 0 {
		findings = found(Unknown, reason.Reason{Code: reason.Unread})
	}
	for i := range p.Components {
		findings = append(findings, p.Components[i].Findings...)
	}
	for i := range p.Objects {
		if !p.Objects[i].IsSoundHook() {
			findings = append(findings, p.Objects[i].Findings...)
		}
	}
	return findings
}

// PassesAfter reports whether a gate would pass the object once a revert has made it look like this. What is accepted stays so.
func (o *ObjectVerdict) PassesAfter(ctx context.Context, reverted *unstructured.Unstructured, threshold Verdict) bool {
	applied, err := o.Apply.On(reverted)
	if err != nil {
		return false
	}
	after := JudgeApply(ctx, applied, reverted, applied.Ownership.Unexpected)
	if o.Apply.IsGate {
		after.acceptHandedOver()
	}
	after.Findings.accept(func(finding *Finding) bool {
		return slices.ContainsFunc(o.Findings, func(earlier Finding) bool {
			return earlier.Accepted && earlier.Code == finding.Code && slices.Equal(earlier.at, finding.at)
		})
	})
	return after.Findings.Gate(threshold) == Open
}

// AtStake returns others' edits that keep the object from passing a gate. Any of them may be why an apply is refused.
func (o *ObjectVerdict) AtStake(threshold Verdict) []FieldEffect {
	isOpen := map[string]bool{}
	for _, finding := range o.Findings {
		isOpen[finding.Path] = isOpen[finding.Path] || finding.Gate(threshold) != Open
	}
	return slices.DeleteFunc(slices.Concat(o.Fields, o.IfForced), func(field FieldEffect) bool {
		isEdit := field.Effect.Verdict() != Unknown && field.Effect != UpdatesField && field.Path != "" && !field.Reordered
		return !isEdit || field.Accepted || (!isOpen[field.Path] && o.Verdict != Fails)
	})
}
