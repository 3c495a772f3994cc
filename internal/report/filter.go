package report

import (
	"slices"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/history"
	"github.com/fieldwatch/fieldwatch/internal/outlook"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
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
	return at.IsZero() || !at.Before(f.Since) && (f.Until.IsZero() || !at.After(f.Until))
}

// Narrows reports whether the filter hides anything.
func (f *Filter) Narrows() bool {
	patterns := slices.Concat(f.Clusters, f.Namespaces, f.Components, f.Users, f.Managers, f.Outlooks)
	return len(patterns) > 0 || f.Object != nil || !f.Since.IsZero() || !f.Until.IsZero()
}

func (f *Filter) showsCluster(c *history.Cluster) bool {
	return pattern.Admits(f.Clusters, c.Name, c.ID)
}

func (f *Filter) showsObject(o *history.Object) bool {
	isComponent := pattern.Admits(f.Components, o.Component) || slices.ContainsFunc(f.Components, func(module string) bool { return isOfModule(o.Component, module) })
	return isComponent && pattern.Admits(f.Namespaces, o.Namespace) && (f.Object == nil || f.Object(o.Kind, o.Name))
}

func (f *Filter) showsWriter(who Who) bool {
	return pattern.Admits(f.Users, who.User) && pattern.Admits(f.Managers, who.Manager)
}

func (f *Filter) showsOutlook(o outlook.Outlook) bool {
	return pattern.Admits(f.Outlooks, string(o))
}
