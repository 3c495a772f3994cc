package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

const (
	maxSamples               = 3
	nameLabel, instanceLabel = "app.kubernetes.io/name", "app.kubernetes.io/instance"
)

// coverage sorts the managed objects by whether the API server would send their writes. It is a scan's Output.
type coverage struct {
	installation *installation
	namespaces   map[string]map[string]string
	result       *scan.Result
	err          error
	seen         map[string]bool

	// policies are those that manage an object.
	policies map[string]*policies.FieldPolicy
	// samples are watched objects, each of another kind.
	samples []scan.Managed
	watched int
	// byOwnLabel are watched only for their own labels, and notOptedIn would be.
	byOwnLabel, notOptedIn []scan.Managed
	// leftOut counts those that no label would opt in, by the reason.
	leftOut map[string]int
}

func (e *examination) surveyCoverage(ctx context.Context, load PolicyLoader) *coverage {
	c := &coverage{
		installation: e.installation, namespaces: map[string]map[string]string{}, seen: map[string]bool{},
		policies: map[string]*policies.FieldPolicy{}, leftOut: map[string]int{},
	}
	if e.deployment == nil {
		c.err = errors.New("the pods' policies are not known")
		return c
	}
	inForce, policyErr := e.loadPolicies(ctx, load)
	namespaces, listErr := e.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	c.err = cmp.Or(policyErr, listErr)
	if c.err != nil {
		return c
	}
	for _, namespace := range namespaces.Items {
		c.namespaces[namespace.Name] = namespace.Labels
	}
	c.result, c.err = scan.Cluster(ctx, e.cluster, scan.Options{Policies: inForce, Selector: labels.Everything(), Output: c})
	return c
}

func (c *coverage) Add(_ *scan.Result, m scan.Managed) error {
	own := c.installation.configuration.Labels
	isOwnRelease := own[instanceLabel] != "" && m.Labels[nameLabel] == own[nameLabel] && m.Labels[instanceLabel] == own[instanceLabel]
	if isOwnRelease {
		return nil // Helm manages fieldwatch too, but that is not what it is there to watch.
	}
	c.policies[m.Policy.Name] = m.Policy
	if c.seen[m.Object.UID] {
		return nil
	}
	c.seen[strings.Clone(m.Object.UID)] = true
	i, namespace := c.installation, m.Object.Namespace
	home := namespace
	if isNamespace(m.Resource) {
		home = m.Object.Name
	}
	switch {
	case isNeverSent(m.Resource):
		c.leftOut["admission is never sent webhook configurations, admission policies, leases, events or nodes"]++
	case i.watches(m.Resource, namespace, c.namespaces[home], m.Labels):
		c.watched++
		if len(c.samples) < maxSamples && !slices.ContainsFunc(c.samples, func(s scan.Managed) bool { return s.Resource == m.Resource }) {
			c.samples = append(c.samples, m)
		}
		if !i.watches(m.Resource, namespace, c.namespaces[home], nil) {
			c.byOwnLabel = append(c.byOwnLabel, m)
		}
	case i.excludes(home):
		c.leftOut["the namespace "+home+" is excluded"]++
	case !i.hasRuleFor(m.Resource):
		c.leftOut["webhook.resources lacks "+m.Resource.GroupResource().String()]++
	default:
		c.notOptedIn = append(c.notOptedIn, m)
	}
	return nil
}

func (*coverage) Finish(*scan.Result) error { return nil }

func (e *examination) checkCoverage(c *coverage) {
	if c.err != nil {
		e.say(Unknown, "coverage", noRemedy, "Could not scan: %v", c.err)
		return
	}
	switch total := len(c.seen); {
	case total == 0:
		e.checkNothingManaged(c.result)
	case len(c.notOptedIn) == 0 && c.watched > 0:
		e.say(c.verdict(), "coverage", noRemedy, "Writes to %d of %s are watched.", c.watched, printable.Count(total, "managed object"))
	case len(c.notOptedIn) == 0:
		e.say(Fault, "coverage", noRemedy, "None of %s can be watched.", printable.Count(total, "managed object"))
	default:
		e.say(c.verdict(), "coverage", c.remedy(), "Writes to %d of %s are watched. Not opted in: %s.",
			c.watched, printable.Count(total, "managed object"), c.whereNotOptedIn())
	}
	for _, reason := range slices.Sorted(maps.Keys(c.leftOut)) {
		e.say(Warning, "coverage", run("fieldwatch scan --policy auto"), "Only a scan covers %s, because %s.",
			printable.Count(c.leftOut[reason], "managed object"), reason)
	}
	if hidden := c.result.BoundElsewhere; hidden > 0 {
		e.say(Warning, "coverage", run("kubectl get fieldpolicybindings -o yaml"),
			"Nothing is recorded for %s of the chart's policies, "+
				"because bindings put other policies in their place.", printable.Count(hidden, "object"))
	}
	for _, gap := range c.result.Gaps() {
		e.say(Unknown, "coverage", noRemedy, "%s", gap)
	}
}

// verdict is that of the count, which is not ok beside a line about what it leaves out.
func (c *coverage) verdict() Verdict {
	switch {
	case c.watched == 0:
		return Fault
	case c.watched < len(c.seen) || c.result.BoundElsewhere > 0:
		return Warning
	case len(c.result.Gaps()) > 0:
		return Unknown
	default:
		return OK
	}
}

func (e *examination) checkNothingManaged(result *scan.Result) {
	if presets := slices.Sorted(maps.Keys(result.PassedOver)); len(presets) > 0 {
		e.say(Fault, "coverage", e.set(value{flag: "--set-json", key: "policy.presets", text: `["auto"]`}),
			"No object is managed under the policies in force, so nothing is recorded. "+
				"These presets would match some: %s.", strings.Join(presets, ", "))
		return
	}
	e.say(Fault, "coverage", run("fieldwatch policy list"), "No object is managed under the policies in force, so nothing is recorded.")
}

func (c *coverage) whereNotOptedIn() string {
	const shown = 5
	counts := map[string]int{}
	for _, m := range c.notOptedIn {
		counts[m.Object.Namespace]++
	}
	var places []string
	for _, namespace := range slices.Sorted(maps.Keys(counts)) {
		if namespace == "" {
			places = append(places, fmt.Sprintf("%d cluster-scoped", counts[namespace]))
		} else {
			places = append(places, fmt.Sprintf("%d in %s", counts[namespace], namespace))
		}
	}
	if len(places) > shown {
		places = append(places[:shown], "and more in "+printable.Count(len(places)-shown, "namespace"))
	}
	return strings.Join(places, ", ")
}

// remedy prefers an owner's label, which also covers what the owner makes later.
func (c *coverage) remedy() Remedy {
	selector := c.ownersSelector()
	if selector == "" {
		return c.labelRemedy()
	}
	remedy := c.installation.selectObjects(selector)
	if labelling := c.labelRemedy(); labelling.SaveLogs == "" {
		remedy.Alternative = labelling.Command
	}
	return remedy
}

// ownersSelector is an owner's label that opts in what is missing.
// A selector cannot say "or", so it must also keep what the present one watches.
func (c *coverage) ownersSelector() string {
	needed := slices.Concat(c.notOptedIn, c.byOwnLabel)
	managed := &c.notOptedIn[0].Policy.Resolved().Spec.Managed
	candidates := slices.Clone(managed.Labels)
	for _, objects := range managed.HeldByOwnerOn {
		candidates = append(candidates, objects.Labels...)
	}
	for _, candidate := range candidates {
		selector, err := labels.Parse(candidate)
		if err == nil && !slices.ContainsFunc(needed, func(m scan.Managed) bool { return !selector.Matches(labels.Set(m.Labels)) }) {
			return candidate
		}
	}
	return ""
}

func (c *coverage) labelRemedy() Remedy {
	first := &c.notOptedIn[0]
	var namespaces []string
	for _, m := range c.notOptedIn {
		namespaces = append(namespaces, m.Object.Namespace)
	}
	slices.Sort(namespaces)
	namespaces = slices.DeleteFunc(slices.Compact(namespaces), func(name string) bool { return name == "" })
	// The chart's first webhook selects namespaces, unless only objects can be opted in.
	webhooks := c.installation.webhooks
	if len(namespaces) > 0 && !selectsObjects(webhooks[0]) {
		return run(labelCommand("namespace "+strings.Join(namespaces, " "), webhooks[0].NamespaceSelector))
	}
	byObject := slices.IndexFunc(webhooks, selectsObjects)
	if byObject < 0 {
		return c.installation.selectObjects("SELECTOR")
	}
	object := first.Resource.GroupResource().String() + " " + printable.Shell(first.Object.Name)
	if first.Object.Namespace != "" {
		object += " -n " + first.Object.Namespace
	}
	return run(labelCommand(object, webhooks[byObject].ObjectSelector) + "   # and likewise for the others")
}

func (i *installation) selectObjects(selector string) Remedy {
	return i.restarting(i.set(value{flag: "--set-literal", key: "optIn.objectSelector", text: selector}))
}

func selectsObjects(webhook admissionv1.ValidatingWebhook) bool {
	hasSelector := len(webhook.ObjectSelector.MatchLabels)+len(webhook.ObjectSelector.MatchExpressions) > 0
	return hasSelector && !strings.HasPrefix(webhook.Name, "opt-outs")
}

func labelCommand(objects string, selector *metav1.LabelSelector) string {
	return "kubectl label " + objects + " " + strings.ReplaceAll(labels.Set(labelsToMatch(selector)).String(), ",", " ")
}
