package preview

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
		return lossOfReplicas(ctx, client, live, "whenDeleted", 0)
	case key.Namespace != "" && !kinds.IsBuiltIn(key.GroupKind):
		return lossOfClaims(ctx, client, key.Namespace, func(claim *metav1.ObjectMeta) bool {
			return slices.ContainsFunc(claim.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == live.GetUID() })
		})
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
	was, _, _ := unstructured.NestedInt64(before.Object, "spec", "replicas")
	is, isSet, _ := unstructured.NestedInt64(after.Object, "spec", "replicas")
	if cluster.KeyOf(before).GroupKind != statefulSetKind || !isSet || is >= was {
		return reason.Reason{}, nil
	}
	return lossOfReplicas(ctx, client, after, "whenScaled", is)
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

// lossOfReplicas is that of a StatefulSet's claims, beyond a number of replicas that stay, if its policy for that event deletes them.
func lossOfReplicas(
	ctx context.Context, client *cluster.Client, set *unstructured.Unstructured, event string, staying int64,
) (reason.Reason, error) {
	if textAt(set, "spec", "persistentVolumeClaimRetentionPolicy", event) != "Delete" {
		return reason.Reason{}, nil
	}
	first, _, _ := unstructured.NestedInt64(set.Object, "spec", "ordinals", "start")
	ordinalOf := regexp.MustCompile("-" + regexp.QuoteMeta(set.GetName()) + `-(\d+)$`)
	return lossOfClaims(ctx, client, set.GetNamespace(), func(claim *metav1.ObjectMeta) bool {
		found := ordinalOf.FindStringSubmatch(claim.Name)
		if found == nil {
			return false
		}
		ordinal, _ := strconv.ParseInt(found[1], 10, 64) // It has only digits.
		return ordinal >= first+staying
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
