package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// manager is the name under which Helm's own command writes.
const manager = "helm"

// upgrade is one of a release that has been read. An install is the upgrade of an empty release.
type upgrade struct {
	program   Program
	release   *Release
	rendering *Rendering
	isInstall bool
	// chosen is the method of --method.
	chosen  policies.Method
	cluster *cluster.Client
	mark    func(*unstructured.Unstructured) *unstructured.Unstructured
	// isByUser is true if the user who asks will run it.
	isByUser bool
	// made has what the steps before the release's own leave behind.
	made map[cluster.Key]bool
}

// run follows Helm's order: its checks, an install's CRDs and namespace, the first hooks, the objects, the deletions, the last hooks.
func (u upgrade) run(ctx context.Context, reading owner.Reading) *owner.Run {
	u.made = map[cluster.Key]bool{}
	isByUser, refusal := u.tryStoring(ctx)
	u.isByUser = isByUser
	preparations, obstacle := u.prepare(ctx, &reading)
	before, after := u.hooks(ctx, reading.Hooks)
	run := owner.NewRun(u.program.Run, reading, owner.Actions{
		Before: append(preparations, before...), Present: u.update, Missing: u.create, Dropped: u.drop, After: after,
	})
	run.Obstacle, run.Basis = cmp.Or(u.obstacle(reading), obstacle, refusal), u.release.basis
	run.Doubt = u.doubtOfNewWebhooks(ctx, run.Steps)
	run.Records = []owner.Step{u.revisionStep()}
	if !reading.IsGate && !u.program.Flags.SkipsHooks {
		run.Notes = append(run.Notes, hooksNote(u.release.hooks)...)
	}
	if u.release.Status == "failed" {
		run.Notes = append(run.Notes, reason.Reason{Code: reason.LastRunFailed, About: u.release.Name.String()})
	}
	if u.isInstall && !u.rendering.isOfDryRun() {
		run.Notes = append(run.Notes, reason.Reason{Code: reason.AssumesInstall, About: u.release.Name.String()})
	}
	return run
}

func (u upgrade) isServerSide() bool {
	switch {
	case u.chosen != "":
		return u.chosen.IsServerSide()
	case u.program.IsServerSide != nil:
		return *u.program.IsServerSide
	default:
		return u.release.IsServerSide
	}
}

// obstacle includes the flags that do not go together, which Helm notices only when it comes to update.
func (u upgrade) obstacle(reading owner.Reading) reason.Reason {
	release, flags := *u.release, u.program.Flags
	if u.program.Unlocks && strings.HasPrefix(release.Status, "pending-") {
		release.Status = "failed"
	}
	updates := !u.isInstall || len(reading.Present) > 0
	switch ofRelease := release.obstacle(u.cluster.Kinds); {
	case !ofRelease.IsZero():
		return ofRelease
	case u.rendering.isTooLarge:
		return reason.Reason{Code: reason.ReleaseTooLarge}
	case updates && flags.Replaces && u.isServerSide():
		return reason.Reason{Code: reason.ReplacesServerSide}
	case updates && flags.ForcesConflicts && !u.isServerSide():
		return reason.Reason{Code: reason.ForcesClientSide}
	default:
		return reason.Reason{}
	}
}

// prepare takes the CRDs of the crds folders out of the reading. It returns what an install makes before its hooks.
func (u upgrade) prepare(ctx context.Context, reading *owner.Reading) (steps []owner.Step, obstacle reason.Reason) {
	for _, missing := range reading.Missing {
		if u.rendering.isOfFolder(missing.Key) && u.isInstall && !u.program.Flags.SkipsCRDs {
			steps = append(steps, u.creationStep(missing.Manifest))
			kind, _ := apply.Redefines(missing.Manifest, nil)
			u.made[cluster.Key{GroupKind: kind}] = true
		}
	}
	reading.Missing = slices.DeleteFunc(reading.Missing, func(m owner.Missing) bool { return u.rendering.isOfFolder(m.Key) })
	reading.Present = slices.DeleteFunc(reading.Present, func(p *owner.Present) bool { return u.rendering.isOfFolder(p.Key) })
	if !u.isInstall {
		return steps, obstacle
	}
	key := cluster.NamespaceKey(u.release.Name.Namespace)
	switch _, err := u.cluster.Get(ctx, key, "v1"); {
	case !apierrors.IsNotFound(err): // The objects' own dry runs show any other fault.
	case u.program.Flags.CreatesNamespace:
		namespace := owner.Stub(key.Kind, "", key.Name)
		namespace.SetLabels(map[string]string{"name": key.Name})
		steps, u.made[key] = append(steps, u.creationStep(namespace)), true
	default:
		obstacle = reason.Reason{Code: reason.NoNamespace, Message: err.Error()}
	}
	return steps, obstacle
}

func (u upgrade) creationStep(manifest *unstructured.Unstructured) owner.Step {
	ref, create := owner.NewCreate(u.cluster, manifest)
	return owner.Step{Ref: ref, Action: u.sent(create)}
}

// sent gives a creation Helm's own way of sending.
func (u upgrade) sent(create owner.Create) owner.Create {
	create.Method, create.IsStrict, create.Server.IsOwnersUser = policies.ThreeWay, u.isServerSide(), u.isByUser
	if u.isServerSide() {
		create.Method = policies.ServerSide
	}
	if create.Manager == "" || create.Manager == ownership.PlanManager {
		create.Manager = manager
	}
	return create
}

// create knows that Helm looks up every kind before it sends anything, so that a CRD among the templates comes too late.
func (u upgrade) create(create owner.Create) owner.Action {
	key, version := create.Server.Key, create.Server.APIVersion
	_, err := u.cluster.Resource(key.GroupKind, version)
	switch {
	case errors.Is(err, cluster.ErrNotServed) && !u.made[cluster.Key{GroupKind: key.GroupKind}]:
		return owner.Fail{Why: reason.Reason{Code: reason.NotServed, About: version}}
	case (u.made[key] || create.IsRepeated) && !u.isServerSide():
		return owner.Fail{Why: reason.Reason{Code: reason.MadeTwice}}
	}
	create.Next = u.mark(create.Next)
	return u.sent(create).Known(u.release.leftInPlace(key), u.release.Manifests.Manifest(key))
}

// update knows that Helm takes an object in another API version for a new one.
func (u upgrade) update(present *owner.Present) owner.Action {
	last := u.release.Manifests.Manifest(present.Key)
	isNewInChart := present.Given != nil && (last == nil || last.GetAPIVersion() != present.APIVersion)
	holder := ReleaseOf(present.Live.GetAnnotations())
	isMarked := present.Live.GetLabels()[managedByKey] == "Helm" && holder == u.release.Name
	switch {
	case !isNewInChart, isMarked, u.program.Flags.TakesOwnership:
		return u.apply(present)
	case holder.Name != "" && holder != u.release.Name:
		return owner.Fail{Why: reason.Reason{Code: reason.OfOtherRelease, About: holder.String()}}
	case present.GroupKind == apply.DefinitionKind && !u.rendering.isFromHelm:
		return owner.Unknown{Why: reason.Reason{Code: reason.MayBeFromCRDs}}
	default:
		return owner.Fail{Why: reason.Reason{Code: reason.NotAdoptable}}
	}
}

const resourcePolicyKey = "helm.sh/resource-policy"

// OutlastsUninstall goes by the stored manifest, and takes any policy there. An upgrade goes by the live object.
func (r *Release) OutlastsUninstall(live *unstructured.Unstructured) bool {
	_, hasPolicy := r.Manifests.Manifest(cluster.KeyOf(live)).GetAnnotations()[resourcePolicyKey]
	return hasPolicy
}

// IsKept reports whether an upgrade leaves an object that the chart has dropped.
func IsKept(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[resourcePolicyKey] == "keep"
}

// drop knows that Helm 4 fails on a deletion that is refused, and that Helm 3 goes on.
func (u upgrade) drop(present *owner.Present) owner.Action {
	deletion := owner.Delete{Unchanged: u.apply(present), IfRefused: reason.DeleteMayBeSkipped}
	switch {
	case IsKept(present.Live):
		return owner.Keep{Unchanged: deletion.Unchanged}
	case u.isServerSide(), u.rendering.ApplyMethod != "":
		deletion.IfRefused = reason.DeleteRefused
	case u.rendering.isOfDryRun():
		deletion.IfRefused = reason.DeleteSkipped
	}
	return deletion
}

func (u upgrade) apply(present *owner.Present) *owner.Apply {
	settings, flags := u.program.SettingsOf(present), u.program.Flags
	settings.Record = u.release.recordOf(present.Key)
	settings.Record.Mark = u.mark
	recorded := owner.MethodChoice{Method: policies.ThreeWay, From: owner.FromRelease}
	switch {
	case present.Given == nil && settings.Record.Last == nil:
		// An earlier revision left it behind, or it is a copy.
		recorded.Method, settings.Recorded = policies.NoMethod, owner.MethodChoice{}
	case u.isServerSide() && flags.ForcesConflicts:
		recorded.Method = policies.ServerSideForced
	case u.isServerSide():
		recorded.Method = habits.ServerSide(&present.Ownership.Spec.Owner)
	case flags.Replaces:
		recorded.Method = policies.Replace
	}
	if u.program.IsServerSide != nil || flags.Replaces {
		recorded.From = u.program.Source
	}
	choice := chooseMethod(present, cmp.Or(settings.Recorded, recorded))
	if choice.Method == policies.TwoWay && u.isInstall && flags.TakesOwnership {
		choice.Method = policies.ThreeWay
	}
	settings.IsStrict = choice.Method.IsServerSide() || (choice.Method == policies.Replace && u.rendering.ApplyMethod != "")
	settings.Overwrites = owner.AllMetadata
	applied := owner.NewApply(present, choice, settings)
	applied.Rehearser.Server.IsOwnersUser = u.isByUser
	return applied
}

// chooseMethod knows that Helm forces only when it is told to, and has its own way with custom kinds.
func chooseMethod(present *owner.Present, recorded owner.MethodChoice) owner.MethodChoice {
	choice := present.ChooseMethod(recorded)
	choice.MayForce = false
	if choice.Method == policies.ThreeWay {
		choice.Method = habits.HelmClientSide(present.GroupKind)
	}
	return choice
}
