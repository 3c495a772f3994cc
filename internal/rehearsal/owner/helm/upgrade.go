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
	// store is the kind of the objects that hold the revisions, or empty if they are outside the cluster.
	store string
	// isByUser is true if the user who asks will run it.
	isByUser bool
	// made has what the steps before the release's own leave behind.
	made map[cluster.Key]bool
	// firstHooks are the steps before the release's own.
	firstHooks []owner.Step
}

// run follows Helm's order: its checks, an install's CRDs and namespace, the first hooks, the objects, the deletions, the last hooks.
func (u upgrade) run(ctx context.Context, reading owner.Reading) *owner.Run {
	u.made = map[cluster.Key]bool{}
	isByUser, refusal := u.tryStoring(ctx)
	u.isByUser = isByUser
	reading = u.withoutFolderCRDs(reading)
	preparations, obstacle := u.prepare(ctx, reading)
	before, after := u.hooks(ctx, reading.Hooks)
	u.firstHooks = before
	steps := owner.NewSteps(reading, owner.Actions{
		Before: append(preparations, before...), Present: u.update, Missing: u.create, Dropped: u.drop, After: after,
	})
	var ofRollback owner.Overall
	if reading.IsGate {
		ofRollback = u.checkRollback(ctx, reading)
	}
	doubts := append([]reason.Reason{u.doubtOfNewWebhooks(ctx, steps)}, ofRollback.Doubts...)
	if u.isInstall {
		doubts = append(doubts, u.rendering.crdsUnread)
	}
	return owner.NewRun(u.program.Run, reading, steps, owner.Overall{
		Obstacle:        cmp.Or(u.obstacle(reading), obstacle, refusal),
		Undoing:         ofRollback.Undoing,
		Doubts:          slices.DeleteFunc(doubts, reason.Reason.IsZero),
		Basis:           u.release.basis,
		UnknownSettings: slices.Concat(u.program.UnknownSettings, reading.UnknownAnnotations(annotations)),
		Records:         []owner.Step{u.revisionStep()},
		Notes:           slices.Concat(u.program.Notes, ofRollback.Notes, u.notes(ctx, reading)),
	})
}

func (u upgrade) notes(ctx context.Context, reading owner.Reading) (notes []reason.Reason) {
	if !reading.IsGate && !u.program.Flags.SkipsHooks {
		notes = hooksNote(u.release.hooks)
	}
	if u.release.Status == "failed" {
		notes = append(notes, reason.Reason{Code: reason.LastRunFailed, About: u.release.Name.String()})
	}
	switch {
	case u.isInstall && !u.rendering.isOfDryRun():
		return append(notes, reason.Reason{Code: reason.AssumesInstall, About: u.release.Name.String()})
	case u.isInstall:
		return notes
	case u.rendering.isOfDryRun():
		notes = append(notes, u.noteOfForgottenValues(ctx)...)
	}
	return append(notes, u.noteOfCRDs(ctx)...)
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

// prepare returns what an install makes before its hooks.
func (u upgrade) prepare(ctx context.Context, reading owner.Reading) (steps []owner.Step, obstacle reason.Reason) {
	if !u.isInstall {
		return nil, obstacle
	}
	steps = u.crdSteps(ctx, reading)
	key := cluster.NamespaceKey(u.release.Name.Namespace)
	namespace := owner.Stub(key.Kind, "", key.Name)
	namespace.SetLabels(map[string]string{"name": key.Name})
	_, err := u.cluster.Get(ctx, key, "v1") // The objects' own dry runs show any fault but its absence.
	switch isAbsent := apierrors.IsNotFound(err); {
	case isAbsent && !u.program.Flags.CreatesNamespace:
		obstacle = reason.Reason{Code: reason.NoNamespace, Message: err.Error()}
	case isAbsent:
		u.made[key] = true
		steps = append(steps, u.creationStep(namespace))
	case err == nil && u.program.Flags.CreatesNamespace:
		steps = append(steps, u.ensure(ctx, reading, namespace)...)
	}
	return steps, obstacle
}

// ensure is for an object that is no part of the release. If it exists, a server-side install applies it, and any other leaves it.
func (u upgrade) ensure(ctx context.Context, reading owner.Reading, manifest *unstructured.Unstructured) []owner.Step {
	step := u.creationStep(manifest)
	switch present, err := reading.ReadMore(ctx, manifest); {
	case err != nil:
		step.Action = owner.Unknown{Why: reason.Of(err)}
	case present == nil:
	case u.isServerSide():
		step.Action = u.applyOutsideRelease(present)
	default:
		return nil
	}
	return []owner.Step{step}
}

func (u upgrade) applyOutsideRelease(present *owner.Present) *owner.Apply {
	choice := owner.MethodChoice{Method: policies.ServerSide, From: u.program.Source}
	if u.program.Flags.ForcesConflicts {
		choice.Method = policies.ServerSideForced
	}
	unmarked := func(manifest *unstructured.Unstructured) *unstructured.Unstructured { return manifest }
	return owner.NewApply(present, choice, owner.Settings{
		Sender: manager, IsStrict: true, IsOwnersUser: u.isByUser, Record: &owner.Record{IsRead: true, WasServerSide: true, Mark: unmarked},
	})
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
	case (u.made[key] || create.IsRepeated) && !u.isServerSide() && (u.isInstall || !u.rendering.patchesRepeated()):
		return owner.Fail{Why: reason.Reason{Code: reason.MadeTwice}}
	}
	create.Next = u.mark(create.Next)
	create = u.sent(create).Known(u.release.leftInPlace(key), u.release.Manifests.Manifest(key))
	if create.History == owner.NeverSent && u.release.IsDeployed && u.release.Manifests.Has(key) && u.release.mayNotHaveDeleted {
		create.History = owner.NoRecord
	}
	return create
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
	deletion := owner.Delete{Unchanged: u.apply(present), IfRefused: reason.DeleteMayBeSkipped, KeptBy: resourcePolicyKey + "=keep"}
	byThen := present.Live
	for _, hook := range u.firstHooks {
		if create, isCreate := hook.Action.(owner.Create); isCreate && hook.Key == present.Key && create.Replaces != nil {
			byThen, deletion.KeptBy = create.Next, "" // It has turned into a hook, which is made anew first.
		}
	}
	switch {
	case IsKept(byThen):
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
	settings.IsOwnersUser = u.isByUser
	return owner.NewApply(present, choice, settings)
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
