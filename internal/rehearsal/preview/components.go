package preview

import (
	"cmp"
	"slices"
)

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
	// Accepted is true if each finding with this verdict is, here and in the objects.
	Accepted bool `json:"accepted,omitzero"`
	// Run is what a user of the owner calls the run that the verdict is about.
	Run string `json:"run"`
	// Findings are about the run as a whole, with the gravest first. Reason is that of the first, in words.
	Findings Findings `json:"findings"`
	Reason   string   `json:"reason,omitzero"`
	// Counts has how many objects have each verdict, and NotValidated how many lacked a dry run.
	Counts       map[Verdict]int `json:"counts"`
	NotValidated int             `json:"notValidated,omitzero"`
	// AwaitEarlier counts those among the latter that need what an earlier step makes.
	AwaitEarlier int `json:"awaitEarlier,omitzero"`
	// NotJudged counts the objects that the verdict says nothing about, for want of a manifest.
	NotJudged int `json:"notJudged,omitzero"`
	// Hooks counts those that the run would create. They are among the objects only if they fail, destroy or are unknown.
	Hooks int `json:"hooks,omitzero"`
	// Paused counts the objects that the owner does not apply for now.
	Paused int `json:"paused,omitzero"`
}

// sumUp returns the components, and the objects that are not clean, each with the gravest first.
func sumUp(judged []RunVerdict) ([]Component, []ObjectVerdict) {
	judged = slices.DeleteFunc(judged, func(run RunVerdict) bool { return len(run.Objects) == 0 && len(run.Findings) == 0 })
	placeClusterScoped(judged)
	components, objects, index := []Component{}, []ObjectVerdict{}, map[ComponentName]int{}
	for _, run := range judged {
		if _, found := index[run.Of]; !found {
			index[run.Of] = len(components)
			components = append(components, Component{ComponentName: run.Of, Run: run.Name, Verdict: Clean, Counts: map[Verdict]int{}})
		}
		components[index[run.Of]].add(run)
		for _, object := range run.Objects {
			if object.Verdict != Clean && (!object.IsSoundHook() || object.Diff != "") {
				object.Of, object.Policy, object.Component = run.Of, run.Of.Policy, run.Of.Component
				objects = append(objects, object)
			}
		}
	}
	slices.SortFunc(components, func(a, b Component) int {
		return cmp.Or(a.Verdict.Compare(b.Verdict), a.compare(b.ComponentName))
	})
	slices.SortFunc(objects, func(a, b ObjectVerdict) int {
		return cmp.Or(a.Verdict.Compare(b.Verdict), a.Of.compare(b.Of), a.Key().Compare(b.Key()))
	})
	return components, objects
}

// placeClusterScoped gives cluster-scoped objects the namespace of their component, if that has just one.
func placeClusterScoped(judged []RunVerdict) {
	namespaces := map[ComponentName][]string{}
	for _, run := range judged {
		anywhere := ComponentName{Policy: run.Of.Policy, Component: run.Of.Component}
		if run.Of.Namespace != "" && !slices.Contains(namespaces[anywhere], run.Of.Namespace) {
			namespaces[anywhere] = append(namespaces[anywhere], run.Of.Namespace)
		}
	}
	for i := range judged {
		if known := namespaces[judged[i].Of]; len(known) == 1 {
			judged[i].Of.Namespace = known[0]
		}
	}
}

func (c *Component) add(run RunVerdict) {
	c.Findings = slices.Concat(c.Findings, run.Findings).sorted()
	c.Verdict = graver(c.Verdict, c.Findings.Verdict())
	for _, object := range run.Objects {
		if object.Hook != "" {
			c.Hooks++
		}
		if !object.IsSoundHook() {
			c.Verdict = graver(c.Verdict, object.Verdict)
			c.Counts[object.Verdict]++
		}
		if object.AwaitsEarlier {
			c.AwaitEarlier++
		}
		if !object.Validated && (object.Verdict != Unknown || object.isNotPermitted) {
			c.NotValidated++
		}
		if object.Paused {
			c.Paused++
		}
	}
}

// IsSoundHook is true for a hook of which there is nothing to say, but that each run makes it anew.
func (o *ObjectVerdict) IsSoundHook() bool {
	return o.Hook != "" && o.Verdict == Updates
}

func (n ComponentName) compare(other ComponentName) int {
	return cmp.Or(cmp.Compare(n.Namespace, other.Namespace), cmp.Compare(n.Component, other.Component), cmp.Compare(n.Policy, other.Policy))
}
