package report

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Options says what to report on.
type Options struct {
	Filter Filter
	// Policies are the user's own, in place of the presets of the same name or beside them.
	Policies []*policies.FieldPolicy
	// Rejudge are policies to try the findings against.
	Rejudge []*policies.FieldPolicy
	// SkipLoneGroups leaves out the groups of a single cluster, which are its findings over again.
	SkipLoneGroups bool
}

type builder struct {
	Options
	*Report
	known      knownPolicies
	clusters   map[*history.Cluster]int
	writers    map[outlook.Who]*writerTotals
	spread     *objectSpread
	timeline   buckets
	ownerUsers map[policyUser]*OwnerUser
}

// Build draws the conclusions from a store, which it uses up.
func Build(store *history.Store, read logs.Result, options Options) *Report {
	b := builder{
		Options:    options,
		Report:     &Report{Schema: 1, Filtered: options.Filter.Narrows(), Filters: options.Filter.asFlags(), Input: inputOf(read)},
		known:      knownOf(options.Policies),
		clusters:   map[*history.Cluster]int{},
		writers:    map[outlook.Who]*writerTotals{},
		spread:     newObjectSpread(),
		ownerUsers: map[policyUser]*OwnerUser{},
	}
	clusters, objects := store.Finish()
	b.Clusters = describeClusters(clusters, &b.Filter, &b.Input)
	for place, cluster := range b.Clusters {
		b.clusters[cluster.source] = place
		b.addOwnerUsers(cluster.source)
	}
	for object := range objects {
		b.addObject(object)
	}
	b.dropEmptyClusters()
	// The objects come sorted, but for their components.
	slices.SortStableFunc(b.Findings, func(x, y *ListedFinding) int { return compareComponents(x.ObjectRef, y.ObjectRef) })
	b.Timeline = b.timeline.timeline()
	b.Writers = b.finishWriters()
	b.OwnerUsers = b.finishOwnerUsers()
	b.Proposals = b.proposals()
	b.Owners = b.owners()
	b.Outlooks = shares(b.Findings, true)
	b.countFindings()
	if !options.SkipLoneGroups || len(b.Clusters) > 1 {
		b.Groups = b.spread.groups(b.Findings, b.Clusters)
	}
	return b.Report
}

func (b *builder) addObject(source *history.ObjectHistory) {
	b.Input.Records += source.Records
	place, shown := b.clusters[source.Cluster]
	if !shown {
		return
	}
	b.Clusters[place].hasObjects = true
	if !b.Filter.showsObject(source) {
		return
	}
	object := objectOf(source)
	object.cluster = place
	if len(b.Clusters) > 1 {
		b.spread.add(object)
	}
	findings := outlook.Of(source, b.known[source.Policy])
	first := len(b.Findings)
	for i := range findings {
		finding := findingOf(object, &findings[i])
		if b.Filter.showsFinding(finding) {
			finding.Quieted = b.quiets(finding, findings[i].Case)
			b.Findings = append(b.Findings, finding)
		}
	}
	slices.SortStableFunc(b.Findings[first:], compareInObject)
	b.addWrites(source, b.Findings[first:])
	b.addPauses(source, object)
	b.addOptOuts(source, object)
	b.addOwnersWrites(source)
	for i := range source.Events {
		b.Input.UnlistedFields += source.Events[i].UnlistedFields()
	}
	b.addToTimeline(source, findings)
}

// addToTimeline takes the shown writers' writes, and the owner's reclaims from those writers.
func (b *builder) addToTimeline(source *history.ObjectHistory, findings []outlook.Prediction) {
	showsEveryWriter := len(b.Filter.Users) == 0 && len(b.Filter.Managers) == 0
	reclaims := sets.New[*history.Event]()
	for _, finding := range findings {
		if !showsEveryWriter && b.Filter.showsWriter(finding.Spelled()) {
			reclaims.Insert(finding.Reclaims()...)
		}
	}
	for i := range source.Events {
		e := &source.Events[i]
		isShownWrite := isForeignWrite(e) && b.Filter.showsWriter(outlook.WhoWrote(e).Spelled())
		isShownReclaim := e.Event == analysis.Reclaimed && (showsEveryWriter || reclaims.Has(e))
		if isShownWrite || isShownReclaim {
			b.timeline.add(e)
		}
	}
}

func isForeignWrite(e *history.Event) bool {
	return (e.Event == analysis.UnexpectedWrite && !e.IsOwners()) || e.Event == analysis.Contested
}

func objectOf(source *history.ObjectHistory) *ObjectRef {
	return &ObjectRef{
		Cluster: source.Cluster.Name, ClusterID: source.Cluster.ID, Policy: source.Policy, Component: source.Component,
		Kind: source.Kind, Namespace: source.Namespace, Name: source.Name, source: source.Cluster,
	}
}

func findingOf(object *ObjectRef, source *outlook.Prediction) *ListedFinding {
	f := &ListedFinding{
		ObjectRef:    object,
		Path:         source.Path,
		Fields:       source.Fields,
		Who:          source.Spelled(),
		Change:       source.Change,
		Span:         Span{Count: source.Writes, Reviews: source.Reviews, First: source.First, Last: source.Last},
		noManager:    source.Manager == "",
		noUser:       source.User == "",
		Surviving:    source.Surviving(),
		RestartsPods: source.RestartsPods(),
		Outlook:      source.Outlook,
		Evidence:     source.Evidence,
	}
	switch write := source.Write; {
	case source.Deletion != nil:
		f.Reason = write.Reason
		f.Overlap = source.Deletion.Overlap
		f.PropagationPolicy = source.Deletion.PropagationPolicy
		f.First = source.Deletion.Time()
	case write != nil:
		f.Reason = write.Reason
		f.Overlap = write.Overlap
		f.PropagationPolicy = write.PropagationPolicy
		f.Allowed = write.Event.Event == analysis.Contested
		if write.Field != nil {
			f.Overlap = write.Field.Overlap
		}
		if source.Fields == 0 {
			f.Old, f.New = write.Old, write.New
		}
	case source.Sighting != nil:
		f.Overlap = source.Sighting.Field.Overlap
	case source.Change == outlook.Untracked, source.Change == outlook.Stuck:
		f.Overlap = analysis.UnknownOverlap
	}
	f.addAuditedUsers(source)
	return f
}

func (b *builder) countFindings() {
	if len(b.Rejudge) > 0 {
		b.Rejudged = &Rejudged{}
		for _, policy := range b.Rejudge {
			b.Rejudged.Policies = append(b.Rejudged.Policies, policy.Name)
		}
	}
	for _, share := range b.Outlooks {
		if share.Outlook.Meaning().Open {
			b.Open += share.Findings
		}
	}
	for _, f := range b.Findings {
		if f.Quieted {
			b.Rejudged.Quieted++
		}
	}
}

// shares counts the findings by outlook. With all, it has every outlook, and its advice.
func shares(findings []*ListedFinding, all bool) (result []Share) {
	counts := make([]int, len(outlook.Meanings))
	for _, f := range findings {
		counts[f.Outlook.Rank()]++
	}
	for i, meaning := range outlook.Meanings {
		if all {
			result = append(result, Share{Outlook: meaning.Outlook, Findings: counts[i], Advice: meaning.Advice})
		} else if counts[i] > 0 {
			result = append(result, Share{Outlook: meaning.Outlook, Findings: counts[i]})
		}
	}
	return result
}

// compareComponents puts the objects of no component last in their cluster.
func compareComponents(a, b *ObjectRef) int {
	if a.cluster == b.cluster && (a.Component == "") != (b.Component == "") {
		return cmp.Compare(b.Component, a.Component)
	}
	return cmp.Or(a.cluster-b.cluster, cmp.Compare(a.Component, b.Component))
}

func compareInObject(a, b *ListedFinding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), a.Last.Compare(b.Last), outlook.CompareWho(a.Who, b.Who), cmp.Compare(a.Change, b.Change))
}

// entryOf returns the value for a key, and makes it if it is new.
func entryOf[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}
