package report

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

// Filter narrows a report. Each list has patterns, of which one must match, and may be empty.
type Filter struct {
	Clusters, Namespaces, Components, Users, Managers []string
	Outlooks                                          []string
	// Object, if set, picks objects by their Kind.group and name.
	Object func(kind, name string) bool
	// Since and Until bound the records. The rest narrows what is shown, and never the evidence for it.
	Since, Until time.Time
}

// Admits reports whether a record of this time is to be read at all.
func (f *Filter) Admits(at time.Time) bool {
	return at.IsZero() || (!at.Before(f.Since) && (f.Until.IsZero() || !at.After(f.Until)))
}

// Narrows reports whether the filter hides anything.
func (f *Filter) Narrows() bool {
	patterns := slices.Concat(f.Clusters, f.Namespaces, f.Components, f.Users, f.Managers, f.Outlooks)
	return len(patterns) > 0 || f.Object != nil || !f.Since.IsZero() || !f.Until.IsZero()
}

func (f *Filter) showsCluster(c *history.Cluster) bool {
	return pattern.Admits(f.Clusters, c.Name, c.ID, labelOf(c))
}

func (f *Filter) showsObject(o *history.ObjectHistory) bool {
	isInNamespace := pattern.Admits(f.Namespaces, o.Namespace) || (o.Kind == "Namespace" && pattern.Admits(f.Namespaces, o.Name))
	return f.showsComponent(o.Component) && isInNamespace && (f.Object == nil || f.Object(o.Kind, o.Name))
}

func (f *Filter) showsComponent(component string) bool {
	isWanted := func(module string) bool { return slices.Contains(f.Components, module) }
	return pattern.Admits(f.Components, component) || slices.ContainsFunc(ModulesOf(component), isWanted)
}

func (f *Filter) showsWriter(who outlook.Who) bool {
	return pattern.Admits(f.Users, who.User) && pattern.Admits(f.Managers, who.Manager)
}

func (f *Filter) showsOutlook(o outlook.Outlook) bool {
	return pattern.Admits(f.Outlooks, string(o)) || (len(f.Outlooks) > 0 && slices.Contains(f.Outlooks, StateOf(o)))
}

// The two states, which a filter takes in place of an outlook.
const (
	Open   = "open"
	Closed = "closed"
)

// StateOf returns Open or Closed.
func StateOf(o outlook.Outlook) string {
	if o.Meaning().Open {
		return Open
	}
	return Closed
}

func (f *Filter) asFlags() (flags []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			flags = append(flags, flag+" "+value)
		}
	}
	add("--cluster-name", f.Clusters...)
	add("--namespace", f.Namespaces...)
	add("--component", f.Components...)
	add("--user", f.Users...)
	add("--manager", f.Managers...)
	add("--outlook", f.Outlooks...)
	if !f.Since.IsZero() {
		add("--since", outlook.TimeText(f.Since))
	}
	if !f.Until.IsZero() {
		add("--until", outlook.TimeText(f.Until))
	}
	return flags
}
