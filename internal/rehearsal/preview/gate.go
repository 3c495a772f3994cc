package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Acceptance is a user's consent that an object, or a field of it, is undone, destroyed or left.
type Acceptance struct {
	// kind is in any of kubectl's spellings. rest is NAME or NAME:PATH, and a name may have a colon of its own.
	kind, rest string
}

// ParseAcceptance reads KIND/NAME[:PATH].
func ParseAcceptance(text string) (Acceptance, error) {
	kind, rest, _ := strings.Cut(text, "/")
	if text == "*" {
		rest = "*"
	}
	if kind == "" || rest == "" {
		return Acceptance{}, fmt.Errorf("--accept %s: give KIND/NAME or KIND/NAME:PATH, as in deployment/api:.spec.replicas", text)
	}
	return Acceptance{kind: kind, rest: rest}, nil
}

func (a Acceptance) String() string {
	return a.kind + "/" + a.rest
}

// on returns whether it names all of an object, and else which of its paths.
func (a Acceptance) on(o *ObjectVerdict, resource metav1.APIResource) (isWhole bool, paths []string) {
	if !kinds.AnswersTo(resource, a.kind) && !pattern.Matches(strings.ToLower(a.kind), strings.ToLower(o.Kind)) {
		return false, nil
	}
	for i, character := range a.rest {
		if character == ':' && pattern.Matches(a.rest[:i], o.Name) {
			paths = append(paths, a.rest[i+1:])
		}
	}
	return pattern.Matches(a.rest, o.Name), paths
}

// mayAccept is true of a field that is set too, because that is either an update or an undoing.
func (o *ObjectVerdict) mayAccept(field *FieldEffect) bool {
	return verdictOf[field.Effect] == Undoes || field.Effect == LeavesField || field.Effect == Sets || o.Why.Code == reason.MayPrune
}

// isAcceptable is true of an object that may be pruned too, because it is either deleted or left.
func (o *ObjectVerdict) isAcceptable() bool {
	return o.Verdict != Fails && (o.Verdict != Unknown || o.Why.Code == reason.MayPrune)
}

// accept marks what the user has consented to. In a gate, that includes what a revert has handed over.
func (p *Previews) accept(acceptances []Acceptance, isGate bool, served *cluster.Kinds) {
	isUsed := make([]bool, len(acceptances))
	for i := range p.Objects {
		o := &p.Objects[i]
		if o.Verdict == Fails || o.Verdict == Updates {
			continue
		}
		for j := range o.Fields {
			o.Fields[j].Accepted = isGate && o.Fields[j].IsHandedOver
		}
		for j, acceptance := range acceptances {
			isUsed[j] = o.accept(acceptance.on(o, served.Preferred(o.Key().GroupKind))) || isUsed[j]
		}
		o.Accepted = !slices.Contains(o.Standing(Leaves), o.Verdict)
	}
	for i := range p.Components {
		c := &p.Components[i]
		stands := func(o ObjectVerdict) bool { return o.Of == c.ComponentName && o.Verdict == c.Verdict && !o.Accepted }
		c.Accepted = c.Verdict.Compare(Leaves) <= 0 && cmp.Or(c.Obstacle, c.Doubt).IsZero() && !slices.ContainsFunc(p.Objects, stands)
	}
	for i, acceptance := range acceptances {
		if !isUsed[i] {
			p.Remarks = append(p.Remarks, reason.Reason{Code: reason.AcceptsNothing, About: acceptance.String()})
		}
	}
}

func (o *ObjectVerdict) accept(isWhole bool, paths []string) (isUsed bool) {
	o.isAcceptedWhole = o.isAcceptedWhole || isWhole
	covers := pattern.NewPaths(paths).Covers
	for i := range o.Fields {
		if field := &o.Fields[i]; o.mayAccept(field) && (isWhole || covers(ownership.PathOf(field.At))) {
			field.Accepted, isUsed = true, true
		}
	}
	return isUsed || (isWhole && o.isAcceptable())
}

// Counts is false for a field that the user has accepted. One that the apply sets is at worst undone, which may be below a threshold.
func (f *FieldEffect) Counts(threshold Verdict) bool {
	return !f.Accepted && (f.Effect != Sets || Undoes.Shuts(threshold))
}

// Standing returns the verdicts on an object and on its fields that count.
func (o *ObjectVerdict) Standing(threshold Verdict) (verdicts []Verdict) {
	restsOnFields := false
	for _, field := range o.Fields {
		restsOnFields = restsOnFields || (o.mayAccept(&field) && verdictOf[field.Effect] == o.Verdict)
		if field.Counts(threshold) {
			verdicts = append(verdicts, verdictOf[field.Effect])
		}
	}
	if !restsOnFields && (!o.isAcceptable() || !o.isAcceptedWhole) {
		verdicts = append(verdicts, o.Verdict)
	}
	return verdicts
}

// Thresholds are the verdicts that can be the mildest to shut a gate.
var Thresholds = []Verdict{Fails, Destroys, Undoes, Leaves}

// Shuts reports whether a verdict reaches a threshold. What is unknown reaches none.
func (v Verdict) Shuts(threshold Verdict) bool {
	return v != Unknown && v.Compare(threshold) <= 0
}

// Standing returns the verdicts that count for the exit code.
func (p *Previews) Standing(threshold Verdict) (verdicts []Verdict) {
	if len(p.Components) == 0 || len(p.Gaps) > 0 {
		verdicts = append(verdicts, Unknown)
	}
	for _, c := range p.Components {
		if !c.Obstacle.IsZero() {
			verdicts = append(verdicts, Fails)
		} else if !c.Doubt.IsZero() {
			verdicts = append(verdicts, Unknown)
		}
	}
	for i := range p.Objects {
		verdicts = append(verdicts, p.Objects[i].Standing(threshold)...)
	}
	return verdicts
}

// IsShut reports whether a verdict that stands reaches a threshold.
func (p *Previews) IsShut(threshold Verdict) bool {
	return slices.ContainsFunc(p.Standing(threshold), func(verdict Verdict) bool { return verdict.Shuts(threshold) })
}
