package preview

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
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

// lossWith finds the data that goes with an object that is deleted.
func lossWith(ctx context.Context, client *cluster.Client, live *unstructured.Unstructured) Findings {
	switch key := cluster.KeyOf(live); {
	case key.GroupKind == claimKind:
		return found(Destroys, lossWithClaim(ctx, client, live))
	case key.GroupKind == volumeKind:
		return found(Destroys, reason.Reason{Code: reason.LosesVolume, About: textAt(live, "spec", "persistentVolumeReclaimPolicy")})
	case key == cluster.NamespaceKey(key.Name):
		return found(Destroys, reason.Reason{Code: reason.LosesNamespace, About: contentsOf(ctx, client, key.Name)})
	case key.GroupKind == apply.DefinitionKind:
		kind, _ := apply.Redefines(live, nil)
		count, err := client.Count(ctx, kind, "")
		if count == 0 {
			return unread(whatGoesWithIt, err)
		}
		return found(Destroys, reason.Reason{Code: reason.LosesObjects, About: kind.Kind, Count: count})
	case key.GroupKind == statefulSetKind:
		return lossOfReplicas(ctx, client, live, "whenDeleted", func(int64) bool { return true })
	case key.Namespace != "" && key.Kind != "Pod": // A pod's own claims are ephemeral.
		names, err := claimsWhere(ctx, client, key.Namespace, func(claim *metav1.ObjectMeta) bool {
			return slices.ContainsFunc(claim.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == live.GetUID() })
		})
		if apierrors.IsForbidden(err) && kinds.IsBuiltIn(key.GroupKind) {
			err = nil // No controller of Kubernetes' makes such an object the owner of a claim.
		}
		return lossOf(reason.LosesClaims, names, err)
	default:
		return nil
	}
}

const whatGoesWithIt = "what goes with it"

// lossOf takes the names of what is lost, which may be none, and the failure to find out.
func lossOf(code reason.Code, names []string, err error) Findings {
	if len(names) == 0 {
		return unread(whatGoesWithIt, err)
	}
	return append(found(Destroys, reason.Reason{Code: code, About: strings.Join(names, ", ")}), unread(whatGoesWithIt, err)...)
}

// lossThroughOwner finds the data that goes with the objects that an owner deletes when this one changes, or goes if after is nil.
func (j judge) lossThroughOwner(ctx context.Context, after *unstructured.Unstructured) Findings {
	if j.GoneWith == nil {
		return nil
	}
	gone, err := j.GoneWith(ctx, j.Live, after)
	var names []string
	var doubts Findings
	for _, object := range gone {
		if loss := lossWith(ctx, j.Rehearser.Server.Cluster, object); loss.Verdict() == Destroys {
			names = append(names, cluster.KeyOf(object).String())
		} else if len(doubts) == 0 {
			doubts = loss
		}
	}
	return append(lossOf(reason.LosesThroughOwner, names, err), doubts...)
}

// LossByUpdate finds the data that goes with a change of an object that stays.
func LossByUpdate(ctx context.Context, client *cluster.Client, before, after *unstructured.Unstructured) Findings {
	switch kind := cluster.KeyOf(before).GroupKind; {
	case kind == volumeKind && isReleased(before) && isRetained(before) && !isRetained(after):
		return found(Destroys, reason.Reason{Code: reason.LosesReleasedVolume, About: textAt(after, "spec", "persistentVolumeReclaimPolicy")})
	case kind == statefulSetKind && !ordinalsOf(after).covers(ordinalsOf(before)):
		was, is := ordinalsOf(before), ordinalsOf(after)
		return lossOfReplicas(ctx, client, after, "whenScaled", func(ordinal int64) bool { return was.has(ordinal) && !is.has(ordinal) })
	default:
		return nil
	}
}

// isReleased is true of a volume whose claim has been deleted.
func isReleased(volume *unstructured.Unstructured) bool {
	phase := corev1.PersistentVolumePhase(textAt(volume, "status", "phase"))
	return phase == corev1.VolumeReleased || phase == corev1.VolumeFailed
}

func isRetained(volume *unstructured.Unstructured) bool {
	return textAt(volume, "spec", "persistentVolumeReclaimPolicy") == "Retain"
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
	if err == nil && isRetained(volume) {
		return reason.Reason{Code: reason.LosesRetainedClaim, About: name}
	}
	return reason.Reason{Code: reason.LosesClaim, About: name}
}

// lossOfReplicas is that of the claims of a StatefulSet's pods that go, if its policy for that event deletes them.
func lossOfReplicas(
	ctx context.Context, client *cluster.Client, set *unstructured.Unstructured, event string, goes func(ordinal int64) bool,
) Findings {
	if textAt(set, "spec", "persistentVolumeClaimRetentionPolicy", event) != "Delete" {
		return nil
	}
	templates := apply.Typed[appsv1.StatefulSet](set).Spec.VolumeClaimTemplates
	names, err := claimsWhere(ctx, client, set.GetNamespace(), func(claim *metav1.ObjectMeta) bool {
		return slices.ContainsFunc(templates, func(template corev1.PersistentVolumeClaim) bool {
			ordinal, isOfTemplate := ordinalIn(claim.Name, template.Name+"-"+set.GetName())
			return isOfTemplate && goes(ordinal)
		})
	})
	return lossOf(reason.LosesClaims, names, err)
}

// ordinalIn reads the name of a StatefulSet's claim, which is TEMPLATE-SET-ORDINAL.
func ordinalIn(claim, templateAndSet string) (ordinal int64, isOfTemplate bool) {
	digits, hasPrefix := strings.CutPrefix(claim, templateAndSet+"-")
	ordinal, err := strconv.ParseInt(digits, 10, 64)
	return ordinal, hasPrefix && err == nil
}

func claimsWhere(
	ctx context.Context, client *cluster.Client, namespace string, matches func(*metav1.ObjectMeta) bool,
) (names []string, err error) {
	claims, err := cluster.ListOnce[metav1.PartialObjectMetadata](ctx, client, claimKind, namespace)
	for _, claim := range claims {
		if matches(&claim.Content.ObjectMeta) {
			names = append(names, claim.Content.Name)
		}
	}
	return names, err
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
