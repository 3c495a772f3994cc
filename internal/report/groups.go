package report

import (
	"cmp"
	"maps"
	"slices"
)

// Group is the findings that are the same fact in any number of clusters.
type Group struct {
	GroupKey
	// Module is the component, less what differs between clusters, if that can be told.
	Module string `json:"module,omitzero"`
	// Clusters is how many have it, and Of how many are known to have the object.
	Clusters int      `json:"clusters"`
	Of       int      `json:"of"`
	Users    []string `json:"users"`
	Outlooks []Share  `json:"outlooks"`

	// Findings are sorted by cluster.
	Findings []*Finding `json:"-"`
}

// GroupKey is what the findings of a group share.
type GroupKey struct {
	objectName
	Path    string `json:"path,omitzero"`
	Manager string `json:"manager"`
}

type objectName struct {
	Policy    string `json:"policy"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`
}

func nameOf(o *Object) objectName { return objectName{o.Policy, o.Kind, o.Namespace, o.Name} }

// objectSpread counts the clusters that have each object.
type objectSpread map[objectName]struct{ clusters, lastCluster int }

// add takes the objects cluster by cluster.
func (s objectSpread) add(object *Object) {
	if seen := s[nameOf(object)]; seen.clusters == 0 || seen.lastCluster != object.cluster {
		seen.clusters, seen.lastCluster = seen.clusters+1, object.cluster
		s[nameOf(object)] = seen
	}
}

// groups takes findings that are sorted by cluster, and returns the most widespread group first.
func (s objectSpread) groups(findings []*Finding) []Group {
	var groups []Group
	places := map[GroupKey]int{}
	for _, f := range findings {
		key := GroupKey{nameOf(f.Object), f.Path, f.Manager}
		place, found := places[key]
		if !found {
			place, places[key] = len(groups), len(groups)
			groups = append(groups, Group{GroupKey: key, Of: max(s[key.objectName].clusters, 1)})
		}
		groups[place].Findings = append(groups[place].Findings, f)
	}
	for i := range groups {
		groups[i].sumUp()
	}
	slices.SortFunc(groups, func(a, b Group) int {
		if a.Clusters != b.Clusters {
			return b.Clusters - a.Clusters
		}
		return cmp.Or(a.Outlooks[0].Outlook.Rank()-b.Outlooks[0].Outlook.Rank(), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Policy, b.Policy))
	})
	return groups
}

func (g *Group) sumUp() {
	users, components := map[string]bool{}, map[string]bool{}
	for i, f := range g.Findings {
		if i == 0 || f.cluster != g.Findings[i-1].cluster {
			g.Clusters++
		}
		users[f.User], components[f.Component] = true, true
	}
	delete(components, "")
	g.Users, g.Module, g.Outlooks = slices.Sorted(maps.Keys(users)), moduleOf(slices.Collect(maps.Keys(components))), shares(g.Findings, false)
}
