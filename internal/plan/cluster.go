package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/internal/scan"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Options says what to plan for.
type Options struct {
	// Scan picks the objects and their policies. Its Output is not used.
	Scan scan.Options
	// Managers narrow the plan to some writers. They may have wildcards.
	Managers []string
	// Desired are the owner's manifests. If there are any, the plans are for their objects alone.
	Desired []*unstructured.Unstructured
	// DefaultNamespace is for manifests that name none.
	DefaultNamespace string
}

// objectKey names an object in any API version.
type objectKey struct {
	schema.GroupKind
	namespace, name string
}

// managed is what a scan has found out about an object.
type managed struct {
	resource schema.GroupVersionResource
	policies []*policies.FieldPolicy
	isDirty  bool
}

// survey is a scan's Output.
type survey struct {
	chosen  []string
	objects map[objectKey]*managed
}

func (s *survey) Add(_ *scan.Run, m scan.Managed) error {
	key := objectKey{schema.GroupKind{Group: m.Resource.Group, Kind: strings.Clone(m.Object.Kind)}, strings.Clone(m.Object.Namespace), strings.Clone(m.Object.Name)}
	if s.objects[key] == nil {
		s.objects[key] = &managed{resource: m.Resource}
	}
	object := s.objects[key]
	if !slices.ContainsFunc(object.policies, func(known *policies.FieldPolicy) bool { return known.Name == m.Policy.Name }) {
		object.policies = append(object.policies, m.Policy)
	}
	object.isDirty = object.isDirty || m.Status == analysis.Untracked ||
		slices.ContainsFunc(m.Entries, func(e analysis.Entry) bool { return pattern.Admits(s.chosen, e.Manager) })
	return nil
}

func (*survey) Finish(*scan.Run) error { return nil }

// clusterPlan is Plans under way.
type clusterPlan struct {
	Options
	config *rest.Config
	client dynamic.Interface
	survey survey
	result Plans
}

// Make plans for a cluster. A failure with one object is in its plan, and does not stop the others.
func Make(ctx context.Context, config *rest.Config, options Options) (*Plans, error) {
	config = scan.SerialConfig(config, scan.DefaultTimeout)
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := clusterPlan{options, config, client, survey{options.Managers, map[objectKey]*managed{}}, Plans{Schema: 1, Plans: []Plan{}}}
	if len(options.Desired) > 0 {
		err = s.planDesired(ctx)
	} else {
		err = s.planScanned(ctx)
	}
	slices.SortFunc(s.result.Plans, func(a, b Plan) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	if len(s.Managers) > 0 && len(s.result.Plans) == 0 && s.result.Examined > 0 {
		s.result.Notes = append(s.result.Notes, "No unexpected field is held by "+strings.Join(s.Managers, " or ")+". `fieldwatch scan` shows the managers' names.")
	}
	if len(s.Desired) == 0 && s.result.Examined > 0 {
		s.result.Notes = append(s.result.Notes, "Without --desired, removed fields and deleted objects do not show.")
	}
	return &s.result, err
}

func (s *clusterPlan) scan(ctx context.Context, options scan.Options) (*scan.Run, error) {
	options.Output = &s.survey
	run, err := scan.Cluster(ctx, s.config, options)
	if err == nil {
		s.result.ClusterID, s.result.Gaps = run.ClusterID, append(s.result.Gaps, run.Gaps()...)
	}
	return run, err
}

func (s *clusterPlan) planScanned(ctx context.Context) error {
	run, err := s.scan(ctx, s.Scan)
	if err != nil {
		return err
	}
	s.result.Examined, s.result.Notes = len(s.survey.objects), run.Notes()
	for key, object := range s.survey.objects {
		if object.isDirty {
			s.planOne(ctx, key, object.resource, nil)
		}
	}
	return nil
}

// planOne adds a plan, unless there is nothing to say.
func (s *clusterPlan) planOne(ctx context.Context, key objectKey, resource schema.GroupVersionResource, desired *unstructured.Unstructured) {
	plan := Plan{APIVersion: resource.GroupVersion().String(), Kind: key.Kind, Namespace: key.namespace, Name: key.name, Fields: []Field{}}
	object := s.survey.objects[key]
	live, err := s.get(ctx, key, &resource, desired == nil)
	switch isNarrowed := s.Scan.OptIn != nil || !s.Scan.Selector.Empty(); {
	case apierrors.IsNotFound(err) && (desired == nil || len(s.Managers) > 0):
	case apierrors.IsNotFound(err):
		plan.Fields = []Field{{Drift: Missing, Action: Leave, Reason: "The object does not exist.", NextApply: "creates it"}}
	case err != nil:
		plan.Error = err.Error()
	case object == nil && isNarrowed:
	case object == nil:
		plan.Error = errUnmanaged.Error()
	case len(object.policies) > 1:
		plan.Error = "several policies manage it, and one's owner may be foreign to another; give one --policy, with --ignore-bindings"
	default:
		server := dryRunClient{s.client.Resource(resource).Namespace(key.namespace), key.name}
		plan = subject{live, desired, object.policies[0], s.Managers, server}.plan(ctx)
	}
	if plan.resource = resource; len(plan.Fields) > 0 || plan.Error != "" {
		s.result.Plans = append(s.result.Plans, plan)
	}
}

// get can move on to the version of the owner's entry, in which that entry's paths lead to the values.
func (s *clusterPlan) get(ctx context.Context, key objectKey, resource *schema.GroupVersionResource, inOwnersVersion bool) (*unstructured.Unstructured, error) {
	live, err := s.client.Resource(*resource).Namespace(key.namespace).Get(ctx, key.name, metav1.GetOptions{})
	if err != nil || !inOwnersVersion {
		return live, err
	}
	p := planner{subject: subject{live: live, policy: s.survey.objects[key].policies[0]}}
	if p.open() == nil && p.owner != nil && p.owner.APIVersion != live.GetAPIVersion() {
		other := resource.GroupResource().WithVersion(schema.FromAPIVersionAndKind(p.owner.APIVersion, key.Kind).Version)
		if converted, err := s.get(ctx, key, &other, false); err == nil {
			*resource, live = other, converted
		}
	}
	return live, nil
}

// dryRunClient is the only way in which this package writes.
type dryRunClient struct {
	objects dynamic.ResourceInterface
	name    string
}

func (c dryRunClient) apply(ctx context.Context, manifest *unstructured.Unstructured, manager string) (*unstructured.Unstructured, error) {
	return c.objects.Apply(ctx, c.name, manifest, metav1.ApplyOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: manager, Force: true})
}

func (c dryRunClient) patch(ctx context.Context, patch []Operation) error {
	_, err := c.objects.Patch(ctx, c.name, types.JSONPatchType, encode(patch), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: Manager})
	return err
}
