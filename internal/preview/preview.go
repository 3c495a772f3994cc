// Package preview turns rehearsals into verdicts: will the owner's next apply
// fail, or undo someone's work? Each request that it makes is a read or a dry run.
package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/auditlog"
	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Verdict is what a rehearsal shows for an object.
type Verdict string

// The verdicts.
const (
	// Fails means that the apply meets a conflict, or is refused.
	Fails Verdict = "fails"
	// Undoes means that it changes something that the owner's last manifest does not account for.
	Undoes Verdict = "undoes"
	// Unknown means that it cannot be told.
	Unknown Verdict = "unknown"
	// Leaves means that it keeps others' unexpected changes.
	Leaves Verdict = "leaves"
	// Updates means that it changes only what the new manifest changes.
	Updates Verdict = "updates"
	// Clean means that it changes nothing.
	Clean Verdict = "clean"
)

// Verdicts are in order, the gravest first.
var Verdicts = []Verdict{Fails, Undoes, Unknown, Leaves, Updates, Clean}

// Compare puts the graver verdict first.
func (v Verdict) Compare(other Verdict) int {
	return slices.Index(Verdicts, v) - slices.Index(Verdicts, other)
}

func graver(a, b Verdict) Verdict {
	if a.Compare(b) <= 0 {
		return a
	}
	return b
}

// Effect is what the owner's next apply does to a field.
type Effect string

// The effects.
const (
	Conflicts Effect = "conflicts"
	Resets    Effect = "resets"
	Removes   Effect = "removes"
	Restores  Effect = "restores"
	// Sets is either an update, or a reset or restore. Only the owner's last manifest could tell which.
	Sets         Effect = "sets"
	LeavesField  Effect = "leaves"
	UpdatesField Effect = "updates"
	// UnknownEffect is for the unexpected fields of an object that could not be rehearsed.
	UnknownEffect Effect = "unknown"
)

var verdictOf = map[Effect]Verdict{
	Conflicts: Fails, Resets: Undoes, Removes: Undoes, Restores: Undoes,
	Sets: Unknown, UnknownEffect: Unknown, LeavesField: Leaves, UpdatesField: Updates,
}

// Previews is the JSON document.
type Previews struct {
	Schema     int         `json:"schema"`
	Components []Component `json:"components"`
	// Objects are those that are not clean.
	Objects []ObjectVerdict `json:"objects"`
	// Gaps say what could not be read, and Notes what was passed over.
	Gaps  []string `json:"gaps,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Scan is the one that found the objects. The notes on it are worded by whoever shows the result.
	Scan *scan.Run `json:"-"`
}

// Verdict is the gravest of all. It is no better than unknown if something could not be read, or if nothing was judged.
func (p *Previews) Verdict() Verdict {
	verdict := Clean
	if len(p.Components) == 0 || len(p.Gaps) > 0 {
		verdict = Unknown
	}
	for _, component := range p.Components {
		verdict = graver(verdict, component.Verdict)
	}
	return verdict
}

// ComponentName names a release, an application or a module.
type ComponentName struct {
	Policy    string `json:"policy"`
	Component string `json:"component"`
	Namespace string `json:"namespace"`
}

// Component has its objects' gravest verdict.
type Component struct {
	ComponentName `json:",inline"`
	Verdict       Verdict `json:"verdict"`
	// Counts has how many objects have each verdict, and NotValidated how many lacked a dry run.
	Counts       map[Verdict]int `json:"counts"`
	NotValidated int             `json:"notValidated,omitzero"`
	// Paused counts the objects that the owner does not apply for now.
	Paused int `json:"paused,omitzero"`
}

// ObjectVerdict is the verdict on one object.
type ObjectVerdict struct {
	Policy     string          `json:"policy"`
	Component  string          `json:"component"`
	Namespace  string          `json:"namespace"`
	Verdict    Verdict         `json:"verdict"`
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Name       string          `json:"name"`
	Method     policies.Method `json:"method"`
	MethodFrom desired.Source  `json:"methodFrom,omitzero"`
	// Governor is the resource that tells the owner how to apply the object. AssumesDefaults is true if that could not be read.
	Governor        string `json:"governor,omitzero"`
	AssumesDefaults bool   `json:"assumesDefaults,omitzero"`
	// Paused is true if the owner does not apply by itself until it is resumed. The verdict is about the apply that follows.
	Paused bool `json:"paused,omitzero"`
	// Validated is true if the API server has seen the result in a dry run, or if the apply changes nothing.
	Validated    bool          `json:"validated"`
	RestartsPods bool          `json:"restartsPods"`
	Reason       string        `json:"reason"`
	Fields       []FieldEffect `json:"fields"`

	// Of is the object's component, whose namespace need not be the object's.
	Of ComponentName `json:"-"`
	// audited names the object in an audit log.
	audited auditlog.Target
}

// FieldEffect is what the apply does to one field. Path is empty for the whole object.
type FieldEffect struct {
	Path string `json:"path"`
	// Manager is empty if nobody holds the field.
	Manager string `json:"manager"`
	Effect  Effect `json:"effect"`
	// Live and Next are left out where there is no value. Withheld is true if both are, because they may be a Secret's.
	Live     json.RawMessage `json:"live,omitzero"`
	Next     json.RawMessage `json:"next,omitzero"`
	Withheld bool            `json:"withheld,omitzero"`
	// Reordered is true if the values are the names of a list's items, whose order changes.
	Reordered bool `json:"reordered,omitzero"`

	// Attribution has the users of the manager's entry. It is nil without an audit log, and for the owner's own entry.
	*record.Attribution

	At     fieldpath.Path         `json:"-"`
	Holder *ownership.LedgerEntry `json:"-"`
	// isForeign is true if the Holder is not the owner's own entry.
	isForeign bool
}

// Make previews a cluster. A failure with one object makes its verdict unknown, and does not stop the others.
func Make(ctx context.Context, client *cluster.Client, options Options) (*Previews, error) {
	var mutex sync.Mutex
	var objects []ObjectVerdict
	survey, err := EachSubject(ctx, client, options, func(subject *Subject) {
		object := subject.Preview(ctx)
		subject.prepareForAudit(&object)
		mutex.Lock()
		defer mutex.Unlock()
		objects = append(objects, object)
	})
	if err != nil {
		return nil, err
	}
	previews := &Previews{
		Schema:     1,
		Components: componentsOf(objects),
		Objects:    []ObjectVerdict{},
		Gaps:       survey.Gaps,
		Notes:      survey.Notes,
		Scan:       survey.Scan,
	}
	for _, object := range objects {
		if object.Verdict != Clean {
			previews.Objects = append(previews.Objects, object)
		}
	}
	slices.SortFunc(previews.Objects, func(a, b ObjectVerdict) int {
		return cmp.Or(
			a.Verdict.Compare(b.Verdict),
			compareNames(a.Of, b.Of),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
		)
	})
	if survey.WithoutManifest > 0 {
		previews.Notes = append(previews.Notes, noteOnMissingManifests(survey.WithoutManifest))
	}
	return previews, nil
}

// componentsOf also gives a cluster-scoped object the namespace of its component, if that has just one.
func componentsOf(objects []ObjectVerdict) []Component {
	fillInPolicies(objects)
	namespaces := map[ComponentName][]string{}
	for _, object := range objects {
		anywhere := ComponentName{Policy: object.Of.Policy, Component: object.Of.Component}
		if object.Of.Namespace != "" && !slices.Contains(namespaces[anywhere], object.Of.Namespace) {
			namespaces[anywhere] = append(namespaces[anywhere], object.Of.Namespace)
		}
	}
	components, index := []Component{}, map[ComponentName]int{}
	for i := range objects {
		object := &objects[i]
		if known := namespaces[object.Of]; len(known) == 1 {
			object.Of.Namespace = known[0]
		}
		if _, found := index[object.Of]; !found {
			index[object.Of] = len(components)
			components = append(components, Component{ComponentName: object.Of, Verdict: Clean, Counts: map[Verdict]int{}})
		}
		components[index[object.Of]].add(object)
	}
	slices.SortFunc(components, func(a, b Component) int {
		return cmp.Or(a.Verdict.Compare(b.Verdict), compareNames(a.ComponentName, b.ComponentName))
	})
	return components
}

// fillInPolicies gives an object that does not exist the policy of its component's other objects.
func fillInPolicies(objects []ObjectVerdict) {
	policyOf := map[ComponentName]string{}
	for _, object := range objects {
		name := ComponentName{Component: object.Of.Component, Namespace: object.Of.Namespace}
		policyOf[name] = max(policyOf[name], object.Of.Policy)
	}
	for i := range objects {
		if object := &objects[i]; object.Of.Policy == "" && object.Of.Component != "" {
			object.Policy = policyOf[object.Of]
			object.Of.Policy = object.Policy
		}
	}
}

func (c *Component) add(object *ObjectVerdict) {
	c.Verdict = graver(c.Verdict, object.Verdict)
	c.Counts[object.Verdict]++
	if !object.Validated && object.Verdict != Unknown {
		c.NotValidated++
	}
	if object.Paused {
		c.Paused++
	}
}

func compareNames(a, b ComponentName) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Component, b.Component), cmp.Compare(a.Policy, b.Policy))
}
