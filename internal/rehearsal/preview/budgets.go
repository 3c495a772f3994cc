package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

var (
	serviceKind = schema.GroupKind{Kind: "Service"}
	quotaKind   = schema.GroupKind{Kind: "ResourceQuota"}
)

// budget is a node port, a Service's address, or one line of a quota. The API server holds each dry run against it alone.
type budget struct {
	// name says whose it is, and line what it counts.
	name string
	line corev1.ResourceName
}

// budgetCheck fails the steps for which those before them have left too little of a budget.
func (r *judgedRun) budgetCheck(ctx context.Context) stepCheck {
	used, ofRecords := map[budget]resource.Quantity{}, map[string]corev1.ResourceList{}
	for _, record := range r.Records {
		ofRecords[record.Namespace] = needsOf(record)
	}
	findings := make([]Findings, len(r.steps))
	for i, step := range r.steps {
		needs := needsOf(step.Step)
		if len(needs) == 0 || step.judgement.Verdict == Fails {
			continue
		}
		_, server := step.Sent()
		left, err := budgetsFor(ctx, server, needs)
		findings[i] = unread("the quotas of "+step.Namespace, err)
		for _, b := range slices.SortedFunc(maps.Keys(left), budget.compare) {
			sum, isShared := used[b]
			if !isShared {
				sum, isShared = ofRecords[step.Namespace][b.line]
			}
			sum.Add(needs[b.line])
			if used[b] = sum; isShared && sum.Cmp(left[b]) > 0 {
				findings[i] = append(findings[i], found(Fails, reason.Reason{Code: reason.UsedUp, About: string(b.line) + " of " + b.name})...)
			}
		}
	}
	return func(_ context.Context, step *judgedStep) Findings { return findings[step.index] }
}

func (b budget) compare(other budget) int {
	return cmp.Or(cmp.Compare(b.name, other.name), cmp.Compare(b.line, other.line))
}

const nodePortLine, addressLine = "node port ", "address "

// budgetsFor returns what is left of those that limit some needs. A user who may not read quotas has only each object's dry run.
func budgetsFor(ctx context.Context, server apply.Server, needs corev1.ResourceList) (map[budget]resource.Quantity, error) {
	left := map[budget]resource.Quantity{}
	for line := range needs {
		if strings.HasPrefix(string(line), nodePortLine) || strings.HasPrefix(string(line), addressLine) {
			left[budget{name: "the cluster", line: line}] = one
		}
	}
	quotas, err := cluster.ListOnce[corev1.ResourceQuota](ctx, server.Cluster, quotaKind, server.Key.Namespace)
	if cluster.IsAbsent(err) || apierrors.IsForbidden(err) {
		return left, nil
	}
	for _, quota := range quotas {
		spec, status := &quota.Content.Spec, &quota.Content.Status
		isThis := func(rule apply.ChangedRule) bool {
			return rule.GroupKind == quotaKind && rule.Name == quota.Content.Name
		}
		if len(spec.Scopes) > 0 || spec.ScopeSelector != nil || slices.ContainsFunc(server.Earlier.Rules, isThis) {
			continue
		}
		for line, hard := range status.Hard {
			if _, isNeeded := needs[line]; isNeeded {
				hard = hard.DeepCopy()
				hard.Sub(status.Used[line])
				left[budget{name: "the quota " + server.Key.Namespace + "/" + quota.Content.Name, line: line}] = hard
			}
		}
	}
	return left, err
}

// needsOf is what a step takes beyond what its object has. Nothing counts as given back, because a quota learns of that only later.
func needsOf(step owner.Step) corev1.ResourceList {
	manifest, server := step.Sent()
	if manifest == nil || step.Namespace == "" || step.Hook != "" {
		return nil
	}
	needs := useOf(server.Cluster, manifest)
	if live := step.Live(); live != nil {
		had := useOf(server.Cluster, live)
		for line, amount := range needs {
			amount.Sub(had[line])
			if needs[line] = amount; amount.Sign() <= 0 {
				delete(needs, line)
			}
		}
	}
	return needs
}

var one = resource.MustParse("1")

// useOf has the lines that a quota counts for an object, less those of a pod's containers.
func useOf(client *cluster.Client, object *unstructured.Unstructured) corev1.ResourceList {
	kind, use := cluster.KeyOf(object).GroupKind, corev1.ResourceList{}
	add := func(line string, amount resource.Quantity) {
		sum := use[corev1.ResourceName(line)]
		sum.Add(amount)
		use[corev1.ResourceName(line)] = sum
	}
	plural := schema.GroupResource{Group: kind.Group, Resource: client.Preferred(kind).Name}.String()
	add(plural, one)
	add("count/"+plural, one)
	switch kind {
	case claimKind:
		claim := apply.Typed[corev1.PersistentVolumeClaim](object)
		class := ptr.Deref(claim.Spec.StorageClassName, "") + ".storageclass.storage.k8s.io/"
		add("requests.storage", *claim.Spec.Resources.Requests.Storage())
		add(class+"requests.storage", *claim.Spec.Resources.Requests.Storage())
		add(class+plural, one)
	case serviceKind:
		spec := apply.Typed[corev1.Service](object).Spec
		isBalanced := spec.Type == corev1.ServiceTypeLoadBalancer
		allocates := spec.Type == corev1.ServiceTypeNodePort || (isBalanced && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true))
		if spec.ClusterIP != "" && spec.ClusterIP != corev1.ClusterIPNone {
			add(addressLine+spec.ClusterIP, one)
		}
		if isBalanced {
			add("services.loadbalancers", one)
		}
		for _, port := range spec.Ports {
			if allocates || port.NodePort != 0 {
				add("services.nodeports", one)
			}
			if port.NodePort != 0 {
				use[corev1.ResourceName(fmt.Sprint(nodePortLine, port.NodePort))] = one // Its TCP and its UDP may share one.
			}
		}
	}
	return use
}
