package preview

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

var (
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind      = schema.GroupKind{Kind: "PersistentVolume"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// takeLoss takes the data that goes with a step, which is zero if there is none, or the failure to find out.
func (o *ObjectVerdict) takeLoss(loss reason.Reason, err error) {
	switch {
	case err != nil && graver(o.Verdict, Unknown) == Unknown:
		o.Verdict, o.Why = Unknown, reason.ForUnread("what goes with it", err)
	case !loss.IsZero():
		o.Verdict, o.Why = Destroys, loss
	}
}

// lossWith says what data goes with an object that is deleted.
func lossWith(ctx context.Context, client *cluster.Client, live *unstructured.Unstructured) (reason.Reason, error) {
	switch key := cluster.KeyOf(live); {
	case key.GroupKind == claimKind:
		return lossWithClaim(ctx, client, live), nil
	case key.GroupKind == volumeKind:
		return reason.Reason{Code: reason.LosesVolume, About: textAt(live, "spec", "persistentVolumeReclaimPolicy")}, nil
	case key == cluster.NamespaceKey(key.Name):
		return reason.Reason{Code: reason.LosesNamespace, About: contentsOf(ctx, client, key.Name)}, nil
	case key.GroupKind == apply.DefinitionKind:
		kind, _ := apply.Redefines(live, nil)
		count, err := client.Count(ctx, kind, "")
		if count == 0 {
			return reason.Reason{}, err
		}
		return reason.Reason{Code: reason.LosesObjects, About: kind.Kind, Count: count}, nil
	case key.GroupKind == statefulSetKind:
		return lossOfReplicas(ctx, client, live, "whenDeleted", func(int64) bool { return true })
	case key.Namespace != "" && key.Kind != "Pod": // A pod's own claims are ephemeral.
		loss, err := lossOfClaims(ctx, client, key.Namespace, func(claim *metav1.ObjectMeta) bool {
			return slices.ContainsFunc(claim.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == live.GetUID() })
		})
		if apierrors.IsForbidden(err) && kinds.IsBuiltIn(key.GroupKind) {
			err = nil // No controller of Kubernetes' makes such an object the owner of a claim.
		}
		return loss, err
	default:
		return reason.Reason{}, nil
	}
}

// lossThroughOwner says what data goes with the objects that an owner deletes when this one changes, or goes if after is nil.
func (j judge) lossThroughOwner(ctx context.Context, after *unstructured.Unstructured) (reason.Reason, error) {
	if j.GoneWith == nil {
		return reason.Reason{}, nil
	}
	gone, err := j.GoneWith(ctx, j.Live, after)
	var names []string
	for _, object := range gone {
		loss, lossErr := lossWith(ctx, j.Rehearser.Server.Cluster, object)
		if err = cmp.Or(err, lossErr); !loss.IsZero() {
			names = append(names, cluster.KeyOf(object).String())
		}
	}
	if len(names) == 0 {
		return reason.Reason{}, err
	}
	return reason.Reason{Code: reason.LosesThroughOwner, About: strings.Join(names, ", ")}, nil
}

// lossByUpdate says what data goes with a change of an object that stays.
func lossByUpdate(ctx context.Context, client *cluster.Client, before, after *unstructured.Unstructured) (reason.Reason, error) {
	if cluster.KeyOf(before).GroupKind != statefulSetKind || ordinalsOf(after).covers(ordinalsOf(before)) {
		return reason.Reason{}, nil
	}
	was, is := ordinalsOf(before), ordinalsOf(after)
	return lossOfReplicas(ctx, client, after, "whenScaled", func(ordinal int64) bool { return was.has(ordinal) && !is.has(ordinal) })
}

// ordinals are those of a StatefulSet's pods, without the end.
type ordinals struct{ start, end int64 }

func ordinalsOf(set *unstructured.Unstructured) ordinals {
	spec := apply.Typed[appsv1.StatefulSet](set).Spec
	start := int64(ptr.Deref(spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	return ordinals{start: start, end: start + int64(ptr.Deref(spec.Replicas, 1))}
}

func (o ordinals) has(ordinal int64) bool {
	return o.start <= ordinal && ordinal < o.end
}

func (o ordinals) covers(other ordinals) bool {
	return o.start <= other.start && other.end <= o.end
}

func textAt(object *unstructured.Unstructured, keys ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, keys...)
	return text
}

// lossWithClaim counts a volume that cannot be read among those that are deleted, as most are.
func lossWithClaim(ctx context.Context, client *cluster.Client, claim *unstructured.Unstructured) reason.Reason {
	name := textAt(claim, "spec", "volumeName")
	if name == "" {
		return reason.Reason{Code: reason.LosesUnboundClaim}
	}
	volume, err := client.Get(ctx, cluster.Key{GroupKind: volumeKind, Name: name}, "")
	if err == nil && textAt(volume, "spec", "persistentVolumeReclaimPolicy") == "Retain" {
		return reason.Reason{Code: reason.LosesRetainedClaim, About: name}
	}
	return reason.Reason{Code: reason.LosesClaim, About: name}
}

// lossOfReplicas is that of the claims of a StatefulSet's pods that go, if its policy for that event deletes them.
func lossOfReplicas(
	ctx context.Context, client *cluster.Client, set *unstructured.Unstructured, event string, goes func(ordinal int64) bool,
) (reason.Reason, error) {
	if textAt(set, "spec", "persistentVolumeClaimRetentionPolicy", event) != "Delete" {
		return reason.Reason{}, nil
	}
	ordinalOf := regexp.MustCompile("-" + regexp.QuoteMeta(set.GetName()) + `-(\d+)$`)
	return lossOfClaims(ctx, client, set.GetNamespace(), func(claim *metav1.ObjectMeta) bool {
		found := ordinalOf.FindStringSubmatch(claim.Name)
		if found == nil {
			return false
		}
		ordinal, _ := strconv.ParseInt(found[1], 10, 64) // It has only digits.
		return goes(ordinal)
	})
}

func lossOfClaims(
	ctx context.Context, client *cluster.Client, namespace string, goes func(*metav1.ObjectMeta) bool,
) (reason.Reason, error) {
	claims, err := cluster.ListOnce[metav1.PartialObjectMetadata](ctx, client, claimKind, namespace)
	var names []string
	for _, claim := range claims {
		if goes(&claim.Content.ObjectMeta) {
			names = append(names, claim.Content.Name)
		}
	}
	if len(names) == 0 {
		return reason.Reason{}, err
	}
	return reason.Reason{Code: reason.LosesClaims, About: strings.Join(names, ", ")}, nil
}

// contentsOf counts a namespace's objects by kind.
func contentsOf(ctx context.Context, client *cluster.Client, namespace string) string {
	resources := slices.DeleteFunc(client.AllPreferred(), func(resource metav1.APIResource) bool {
		return !resource.Namespaced || !slices.Contains(resource.Verbs, "delete") || resource.Kind == "Event"
	})
	parts := cluster.Concurrently(resources, func(resource metav1.APIResource) string {
		switch count, err := client.Count(ctx, schema.GroupKind{Group: resource.Group, Kind: resource.Kind}, namespace); {
		case err != nil:
			return "what could not be listed"
		case count == 0:
			return ""
		default:
			return resource.Kind + " (" + printable.Number(count) + ")"
		}
	})
	slices.Sort(parts)
	return cmp.Or(strings.TrimPrefix(strings.Join(slices.Compact(parts), ", "), ", "), "nothing for now")
}
