package preview

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Finding is one thing that a check has found out about a run. No check overwrites another's.
type Finding struct {
	Verdict Verdict     `json:"verdict"`
	Code    reason.Code `json:"code"`
	// Reason is Why in words.
	Reason string        `json:"reason"`
	Why    reason.Reason `json:"-"`
	// Path is empty for a finding about a whole object or run.
	Path     string `json:"path,omitzero"`
	Accepted bool   `json:"accepted,omitzero"`
	// Binding is what follows @ in an --accept that is for this very finding.
	Binding string `json:"binding,omitzero"`

	// at is the path with nothing withheld.
	at ownership.Path
	// alsoAbout is another object whose name in --accept is consent to it, as that to a claim's deletion is to the loss of its mount.
	alsoAbout cluster.Key
}

// Findings are those about one object, or about a run as a whole.
type Findings []Finding

// found returns one finding, or none if there is no reason.
func found(verdict Verdict, why reason.Reason) Findings {
	if why.IsZero() {
		return nil
	}
	return Findings{{Verdict: verdict, Code: why.Code, Why: why}}
}

func foundAt(at ownership.Path, verdict Verdict, why reason.Reason) Finding {
	return Finding{Verdict: verdict, Code: why.Code, Why: why, Path: at.String(), at: at}
}

// unread is the finding of a check that could not be made.
func unread(what string, err error) Findings {
	if err == nil {
		return nil
	}
	return found(Unknown, reason.ForUnread(what, err))
}

// Verdict is the gravest.
func (findings Findings) Verdict() Verdict {
	verdict := Clean
	for _, finding := range findings {
		verdict = graver(verdict, finding.Verdict)
	}
	return verdict
}

// Has reports whether there is a finding with a code.
func (findings Findings) Has(code reason.Code) bool {
	return slices.ContainsFunc(findings, func(finding Finding) bool { return finding.Code == code })
}

// Reasons returns each reason once, but for those that only repeat a field's effect.
func (findings Findings) Reasons() (reasons []reason.Reason) {
	isSeen := map[reason.Reason]bool{}
	for _, finding := range findings {
		if !isSeen[finding.Why] && !slices.Contains(plainEffects, finding.Code) {
			reasons = append(reasons, finding.Why)
		}
		isSeen[finding.Why] = true
	}
	return reasons
}

var plainEffects = []reason.Code{reason.ResetsField, reason.RemovesField, reason.RestoresField, reason.LeavesField, reason.UpdatesFields}

// areAccepted reports whether the user has consented to each finding with a verdict.
func (findings Findings) areAccepted(verdict Verdict) bool {
	isOpen := func(finding Finding) bool { return finding.Verdict == verdict && !finding.Accepted }
	return verdict != Clean && !slices.ContainsFunc(findings, isOpen)
}

// sorted has the gravest first, and is never nil.
func (findings Findings) sorted() Findings {
	findings = append(Findings{}, findings...)
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Verdict.Compare(b.Verdict) })
	return findings
}

// add is the one place where an object gets its verdict.
func (o *ObjectVerdict) add(findings ...Findings) {
	o.Findings = slices.Concat(append([]Findings{o.Findings}, findings...)...).sorted()
	o.Verdict = o.Findings.Verdict()
	if reasons := o.Findings.Reasons(); len(reasons) > 0 {
		o.Why = reasons[0]
	}
}

// findingsOn returns one for each field that is someone's business, and one for all the updates.
func findingsOn(fields []FieldEffect) (findings Findings) {
	for _, field := range fields {
		finding := foundAt(ownership.PathOf(field.At), field.Effect.Verdict(), reason.Reason{Code: field.code()})
		if finding.Code != reason.UpdatesFields {
			findings = append(findings, finding)
		}
	}
	if len(findings) < len(fields) {
		findings = append(findings, found(Updates, reason.Reason{Code: reason.UpdatesFields})...)
	}
	return findings
}

func (f *FieldEffect) code() reason.Code {
	switch f.Effect {
	case Conflicts, Blocked:
		return reason.Conflicts
	case Resets:
		return reason.ResetsField
	case Removes:
		return reason.RemovesField
	case Restores:
		return reason.RestoresField
	case Sets:
		return reason.MayBeNew
	case UnknownEffect:
		return reason.MayNotCorrect
	case LeavesField:
		return cmp.Or(f.cause, reason.LeavesField)
	case UpdatesField:
		return cmp.Or(f.cause, reason.UpdatesFields)
	}
	return reason.Failed
}
