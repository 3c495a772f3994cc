package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

// Group is the findings that are the same fact in any number of clusters.
type Group struct {
	GroupKey
	// Module is the component, less what differs between clusters, if that can be told.
	Module string `json:"module,omitzero"`
	// Clusters is how many have it. Of is how many have the object, or may have it for all that the records show.
	Clusters int `json:"clusters"`
	Of       int `json:"of"`
	// Open is how many of its findings are open, and OpenClusters in how many clusters.
	OpenClusters int      `json:"openClusters"`
	Open         int      `json:"open"`
	Users        []string `json:"users"`
	Outlooks     []Share  `json:"outlooks"`

	// Findings are sorted by cluster.
	Findings []*ListedFinding `json:"-"`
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

func nameOf(o *ObjectRef) objectName {
	return objectName{Policy: o.Policy, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// objectSpread tells how many clusters may have each object. The webhook's log shows an object only where someone wrote to it,
// so a cluster counts unless a scan shows that it lacks the object.
type objectSpread struct {
	// amongSurveyed counts the clusters that have each object, among those whose scan would have shown its absence.
	amongSurveyed map[objectName]clusterCount
}

type clusterCount struct{ clusters, lastCluster int }

func newObjectSpread() *objectSpread {
	return &objectSpread{amongSurveyed: map[objectName]clusterCount{}}
}

// isSurveyed is also true for a Manifest of lifecycle-manager's, which stands for one module and not for a whole cluster.
func isSurveyed(cluster *history.Cluster, policy string) bool {
	return cluster.Manifest != "" || cluster.IsSurveyed(policy)
}

// add takes the objects cluster by cluster.
func (s *objectSpread) add(object *ObjectRef) {
	seen := s.amongSurveyed[nameOf(object)]
	if (seen.clusters == 0 || seen.lastCluster != object.cluster) && isSurveyed(object.source, object.Policy) {
		s.amongSurveyed[nameOf(object)] = clusterCount{clusters: seen.clusters + 1, lastCluster: object.cluster}
	}
}

// groups takes findings that are sorted by cluster. It returns first the groups that are open in the most clusters.
func (s *objectSpread) groups(findings []*ListedFinding, clusters []Cluster) []Group {
	var groups []Group
	places := map[GroupKey]int{}
	for _, f := range findings {
		key := GroupKey{objectName: nameOf(f.ObjectRef), Path: f.Path, Manager: f.Manager}
		if _, found := places[key]; !found {
			places[key] = len(groups)
			groups = append(groups, Group{GroupKey: key})
		}
		group := &groups[places[key]]
		group.Findings = append(group.Findings, f)
	}
	unsurveyed := map[string]int{}
	for i := range groups {
		group := &groups[i]
		if _, isCounted := unsurveyed[group.Policy]; !isCounted {
			unsurveyed[group.Policy] = countUnsurveyed(clusters, group.Policy)
		}
		group.sumUp()
		group.Of = max(s.amongSurveyed[group.objectName].clusters+unsurveyed[group.Policy], group.Clusters)
	}
	slices.SortFunc(groups, compareGroups)
	return groups
}

func countUnsurveyed(clusters []Cluster, policy string) (count int) {
	for i := range clusters {
		if !isSurveyed(clusters[i].source, policy) {
			count++
		}
	}
	return count
}

func compareGroups(a, b Group) int {
	return cmp.Or(
		b.OpenClusters-a.OpenClusters,
		b.Clusters-a.Clusters,
		a.Outlooks[0].Outlook.Rank()-b.Outlooks[0].Outlook.Rank(),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Path, b.Path),
		cmp.Compare(a.Manager, b.Manager),
		cmp.Compare(a.Policy, b.Policy),
	)
}

func (g *Group) sumUp() {
	users, components, openIn := map[string]bool{}, map[string]bool{}, map[int]bool{}
	for i, f := range g.Findings {
		if i == 0 || f.cluster != g.Findings[i-1].cluster {
			g.Clusters++
		}
		if f.Outlook.Meaning().Open {
			g.Open++
			openIn[f.cluster] = true
		}
		for _, user := range f.UserNames() {
			users[user] = true
		}
		components[f.Component] = true
	}
	delete(components, "")
	g.OpenClusters = len(openIn)
	g.Users = slices.Sorted(maps.Keys(users))
	g.Module = moduleOf(slices.Collect(maps.Keys(components)))
	g.Outlooks = shares(g.Findings, false)
}
