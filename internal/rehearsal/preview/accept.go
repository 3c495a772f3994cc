package preview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Acceptance is a user's consent to the findings about an object, about a field of it, or about a run as a whole.
type Acceptance struct {
	// kind is in any of kubectl's spellings. rest is NAME or NAME:PATH, and a name may have a colon of its own.
	kind, rest string
	// binding is empty if the consent is for any edit.
	binding string
}

var bindingSuffix = regexp.MustCompile(fmt.Sprintf(`@[0-9a-f]{%d}$`, bindingLength))

// parseAcceptance reads KIND/NAME[:PATH][@BINDING].
func parseAcceptance(text string) (Acceptance, error) {
	kind, rest, _ := strings.Cut(bindingSuffix.ReplaceAllString(text, ""), "/")
	if text == "*" {
		rest = "*"
	}
	if kind == "" || rest == "" {
		return Acceptance{}, fmt.Errorf("--accept %s: give KIND/NAME or KIND/NAME:PATH, as in deployment/api:.spec.replicas", text)
	}
	return Acceptance{kind: kind, rest: rest, binding: strings.TrimPrefix(bindingSuffix.FindString(text), "@")}, nil
}

// ParseAcceptances reads the values of --accept.
func ParseAcceptances(texts []string) (acceptances []Acceptance, _ error) {
	for _, text := range texts {
		acceptance, err := parseAcceptance(text)
		if err != nil {
			return nil, err
		}
		acceptances = append(acceptances, acceptance)
	}
	return acceptances, nil
}

func (a Acceptance) String() string {
	return strings.TrimSuffix(a.kind+"/"+a.rest+"@"+a.binding, "@")
}

func (a Acceptance) fits(binding string) bool {
	return a.binding == "" || a.binding == binding
}

// namesObject reports whether it names all of an object, in any state.
func (a Acceptance) namesObject(key cluster.Key, served *cluster.Kinds) bool {
	isWhole, _ := a.on(key, served)
	return isWhole && a.binding == ""
}

// AcceptsObject reports whether any of them names all of an object, in any state.
func AcceptsObject(acceptances []Acceptance, key cluster.Key, served *cluster.Kinds) bool {
	return slices.ContainsFunc(acceptances, func(a Acceptance) bool { return a.namesObject(key, served) })
}

// on returns whether it names all of an object, and else which of its paths.
func (a Acceptance) on(o cluster.Key, served *cluster.Kinds) (isWhole bool, paths []string) {
	if !kinds.AnswersTo(served.Preferred(o.GroupKind), a.kind) && !a.isOfKind(o.Kind) {
		return false, nil
	}
	for i, character := range a.rest {
		if character == ':' && pattern.Matches(a.rest[:i], o.Name) {
			paths = append(paths, a.rest[i+1:])
		}
	}
	return pattern.Matches(a.rest, o.Name), paths
}

// RunKind stands in --accept for a component's run as a whole. Helm's word does too.
const RunKind = "component"

func (a Acceptance) namesRunOf(c *Component) bool {
	return (a.isOfKind(RunKind) || a.isOfKind("release")) && pattern.Matches(a.rest, c.Component)
}

func (a Acceptance) isOfKind(kind string) bool {
	return pattern.Matches(strings.ToLower(a.kind), strings.ToLower(kind))
}

// CanBeAccepted is false for a failure, which no consent prevents, and for an update, which needs none.
func (v Verdict) CanBeAccepted() bool {
	return v != Fails && v.Compare(Leaves) <= 0
}

// accept marks what the user has consented to. In a gate, that includes what a revert has handed over.
func (p *Previews) accept(acceptances []Acceptance, isGate bool, served *cluster.Kinds) {
	for i := range p.Objects {
		if isGate {
			p.Objects[i].acceptHandedOver()
		}
	}
	for _, acceptance := range acceptances {
		isUsed := false
		for i := range p.Objects {
			o := &p.Objects[i]
			isUsed = o.accept(acceptance, served) || isUsed
			isUsed = o.Findings.accept(func(finding *Finding) bool {
				return finding.alsoAbout.Name != "" && acceptance.namesObject(finding.alsoAbout, served)
			}) || isUsed
		}
		for i := range p.Components {
			c := &p.Components[i]
			isUsed = c.Findings.accept(func(finding *Finding) bool { return acceptance.namesRunOf(c) && acceptance.fits(finding.Binding) }) || isUsed
		}
		switch {
		case isUsed:
		case acceptance.binding != "":
			p.Remarks = append(p.Remarks, reason.Reason{Code: reason.AcceptsOtherEdit, About: acceptance.String()})
		default:
			p.Remarks = append(p.Remarks, reason.Reason{Code: reason.AcceptsNothing, About: acceptance.String()})
		}
	}
	ofComponent := map[ComponentName]Findings{}
	for i := range p.Objects {
		o := &p.Objects[i]
		o.Accepted = o.Findings.areAccepted(o.Verdict)
		ofComponent[o.Of] = append(ofComponent[o.Of], o.Findings...)
	}
	for i := range p.Components {
		c := &p.Components[i]
		c.Accepted = slices.Concat(c.Findings, ofComponent[c.ComponentName]).areAccepted(c.Verdict)
	}
}

func (findings Findings) accept(isNamed func(*Finding) bool) (isUsed bool) {
	for i := range findings {
		if finding := &findings[i]; finding.Verdict.CanBeAccepted() && isNamed(finding) {
			finding.Accepted, isUsed = true, true
		}
	}
	return isUsed
}

// acceptHandedOver is consent to the loss of an edit, and never to that of data.
func (o *ObjectVerdict) acceptHandedOver() {
	isHandedOver := map[string]bool{}
	for i := range o.Fields {
		if field := &o.Fields[i]; field.IsHandedOver {
			field.Accepted = true
			isHandedOver[ownership.PathOf(field.At).String()] = true
		}
	}
	o.Findings.accept(func(finding *Finding) bool { return finding.Verdict == Undoes && isHandedOver[finding.at.String()] })
}

func (o *ObjectVerdict) accept(acceptance Acceptance, served *cluster.Kinds) (isUsed bool) {
	isWhole, paths := acceptance.on(o.Key(), served)
	if isWhole = isWhole && acceptance.fits(o.Binding); !isWhole && len(paths) == 0 {
		return false
	}
	covers := pattern.NewPaths(paths).Covers
	isNamed := func(at ownership.Path, binding string) bool {
		return isWhole || (covers(at) && acceptance.fits(binding))
	}
	isUsed = o.Findings.accept(func(finding *Finding) bool { return isNamed(finding.at, finding.Binding) })
	for i := range o.Fields {
		if field := &o.Fields[i]; isUsed && field.Effect.Verdict().CanBeAccepted() && isNamed(ownership.PathOf(field.At), field.Binding) {
			field.Accepted = true
		}
	}
	return isUsed
}
