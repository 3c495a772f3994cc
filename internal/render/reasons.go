package render

import (
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Sentence words a reason. It is empty if there is none.
func Sentence(why reason.Reason) string {
	switch {
	case why.Code == reason.NeedsLastManifest:
		return sentences.For(why) + " " + record.Recovery(why.About)
	case habits.Sentences[why.Code] != "":
		return habits.Sentences.For(why)
	default:
		return sentences.For(why)
	}
}

// Sentences words several reasons.
func Sentences(reasons []reason.Reason) (texts []string) {
	for _, why := range reasons {
		texts = append(texts, Sentence(why))
	}
	return texts
}

const lostLastManifest = "It has lost the annotation with the owner's last manifest, " +
	"so the next apply removes no field that the manifest has dropped"

var sentences = reason.Sentences{
	reason.Failed:     "There was an error",
	reason.Unread:     "Could not read {about}",
	reason.OutOfReach: "It is outside the namespace, and you may not read it",
	reason.Unmanaged:  "No policy in force manages it. Check --policy, or leave out --component if kubectl applies it",
	reason.SeveralPolicies: "Several policies manage it, and one's owner may be foreign to another; " +
		"give one --policy, with --ignore-bindings",
	reason.NamespaceGuessed: "Its manifest names no namespace. It is not in {about}, but that namespace is only a guess; " +
		"give -n and --component",
	reason.Nameless:   "Its manifest has generateName and no name, and it is no hook of this owner's",
	reason.NoManifest: "No manifest was found for it. " + giveBase,
	reason.MayNotCorrect: "The owner sets out to correct the Secret, and in some versions fails at it for good. " +
		"`fieldwatch revert --now` does it",
	reason.MaskedAndChanged: "Its manifest masks the key {about}, and someone else holds that, so the run may or may not undo an edit",
	reason.NoManifestLeft:   lostLastManifest + ". Give the owner's manifest with --desired",
	reason.DryRunFailed:     "A dry run failed",
	reason.RefusesAnyWrite:  "Admission refuses even your dry run of no change, and may or may not refuse the owner",
	reason.RefusedElsewhere: "Its namespace is yet to be made, so it was tried in default. Admission refuses it there, " +
		"and may or may not in its own. Create the namespace first, and preview again",
	reason.BehindNewWebhook: "The run puts the webhook {about} in its own way, and fails if that does not yet answer, or refuses. " +
		"Install the webhook in a run of its own, or give it failurePolicy: Ignore for this one. It would be asked about",
	reason.RuleChanges: "An earlier step changes {about}, by which the API server admits this object, and a dry run meets only the " +
		"present one. Make that change in a run of its own",
	reason.ReleaseUnread: "Helm's record of the release could not be read, so nothing shows its state, what it drops or what was removed. " +
		"With --desired and without --component, the given objects alone are judged. The cause",

	reason.OwnDryRunForbidden: "You may not read all that Helm's own dry run needs, such as the Secrets that hold the release, " +
		"so nothing was checked. Run the gate as a user who may. Helm says",
	reason.CRDsUnread:   "An install starts with the chart's crds folders, which could not be read. --skip-crds leaves them out. The cause",
	reason.NotValidated: "You may not make this change, not even as a dry run, so nothing shows whether the API server takes it",
	reason.UnknownSetting: "The owner has a setting that fieldwatch does not know, and that may make this run do something else: {about}. " +
		"Accept the component if it does not",
	reason.HookMayMend: "The API server refuses it now, but the hook {about} runs first, and may put that right. " +
		"Accept the object if the hook does. The refusal",

	reason.BothMethods: "The owner has entries of both a server-side and a client-side apply, and either may be left over. " +
		"--method settles it",
	reason.NoOwnerEntry: "No entry of the owner's was found, so nothing shows how it applies. --method settles it",
	reason.OnlyUpdates: "The owner writes by plain updates and keeps no last manifest, so it may patch the object or replace it. " +
		"--method, or owner.applies.method in the policy, settles it",
	reason.UnlistedManager: "{about} is either a program with Helm built in, or one that made the object anew. " +
		"--method settles how the owner applies",
	reason.MayForce: "The apply fails on these conflicts, unless the owner forces them. " +
		"--method, or owner.applies in the policy, settles it",

	reason.UnevaluatedRule:    "The owner may leave fields as they are because of {about}, which fieldwatch cannot evaluate",
	reason.IgnoresWholeObject: `The owner is told to ignore "{about}", which is the whole object, or no JSON Pointer`,
	reason.IgnoresPartOfValue: `The owner is told to ignore "{about}", which is a part of a value that is held as a whole`,
	reason.IgnoresOtherItem:   `The owner is told to ignore "{about}", which is another item in the manifest than in the live object`,
	reason.IgnoresInList:      `The owner is told to ignore "{about}" inside a custom kind's list, and may then keep the whole list`,

	reason.Pending: "The release is {about}, and Helm refuses to upgrade it. If no other Helm is at work on it, " +
		"run `helm rollback`, or `helm uninstall` if it has never been deployed",
	reason.NeverDeployed: "The release is {about}, and has no deployed revision to upgrade from. " +
		"Finish that with `helm uninstall`, and install it again",
	reason.OwnDryRunFails: "Helm's own dry run fails",
	reason.ReleaseTooLarge: "The revision packs to more than the 1 MiB that its Secret can hold. " +
		"Leave files out of the chart with .helmignore",
	reason.ReplacesServerSide: "Helm cannot replace objects and apply them server-side at once. " +
		"Use --force-conflicts instead, or add --server-side=false",
	reason.ForcesClientSide: "The release is applied client-side, where Helm refuses --force-conflicts. " +
		"Add --server-side=true, or leave it out",
	reason.RecordRefused:       "Helm cannot store the revision",
	reason.MayNotMakeNamespace: "You may not create namespaces, and Helm tries to even if this one exists. Leave out --create-namespace",
	reason.NoNamespace:         "Helm cannot store the release without its namespace. Create it, or add --create-namespace",
	reason.MadeTwice:           "An earlier step of the same run makes it, and Helm then fails to create it",
	reason.UsedUp:              "It would fit alone, but the run's other objects use up {about}",
	reason.NeedsWhatIsGone:     "The run has deleted its namespace or its CRD by then",
	reason.HookNeedsName:       "It has generateName and no name, and Helm needs one to apply or delete it",
	reason.HookLingers: "It is left over from an earlier run, and a finalizer holds up its deletion. " +
		"Helm may wait for that until it times out",
	reason.HookInTheWay: "It is left over from an earlier run, and Helm fails to create it again. " +
		"Delete it, or add before-hook-creation to its helm.sh/hook-delete-policy",
	reason.OfOtherRelease: "It belongs to the release {about}, so Helm refuses to adopt it without --take-ownership",
	reason.DeleteRefused:  "The new manifest drops it, and its deletion is refused",
	reason.RecordNotServed: "The release's stored manifest has a {about}, which the cluster no longer serves. " +
		"Helm reads that manifest first, whatever the chart says now. Mend it with the plugin helm-mapkubeapis",
	reason.NotServed:           "The cluster does not serve this kind in {about}",
	reason.NotAdoptable:        "It exists and lacks the release's label or annotations, so Helm refuses to adopt it without --take-ownership",
	reason.NeedsLastManifest:   "It has lost {about}, without which the owner cannot update it",
	reason.Conflicts:           "The apply would change fields that others hold, and does not force",
	reason.ConflictsAndRefused: "The apply would change fields that others hold, and does not force. With force it is refused",
	reason.Refused:             "The apply is refused",
	reason.LostVersion: "An entry of its managedFields is written in {about}, which the API server can no longer convert to. " +
		"Every server-side apply fails until the CRD lists that version again, which it may do with served: false",
	reason.LastAppliedHasVersion: "Someone has applied a copy from the cluster, so the annotation {about} has a resourceVersion, " +
		"and the API server refuses each of the owner's patches. No revert helps. Remove that annotation",
	reason.CreateRefused: "The API server refuses to create it",

	reason.CreatesNew:   "It is new in the manifest, and the owner creates it",
	reason.CreatesAgain: "It has been deleted, and the owner creates it again",
	reason.CreatesAbsent: "It does not exist, and the owner creates it. " +
		"Only the owner's last manifest could show whether it is new, or was deleted. --base gives that",
	reason.CreatesAsTold:      "It does not exist, and is created. Nothing shows whether it ever did",
	reason.CreatesExpired:     "Kubernetes deletes it once it has finished, and the owner creates it again, so it runs again",
	reason.Recreates:          "The owner deletes it and creates it anew",
	reason.RecreatesEdited:    "The owner deletes it, and others' changes with it, and creates it anew",
	reason.DeleteSkipped:      "The new manifest drops it, but it stays: its deletion is refused, and the owner goes on",
	reason.DeleteMayBeSkipped: "The new manifest drops it, and its deletion is refused. Helm 3 then goes on, and Helm 4 fails",
	reason.DropDoesNotArrive:  "The new manifest drops a field that another manager holds too, so that change will not arrive",
	reason.Deletes:            "The new manifest drops it, so the owner deletes it",
	reason.DeletesEdited:      "The new manifest drops it, so the owner deletes it, and others' changes with it",
	reason.MayPrune:           "It is not among the manifests, and nothing shows whether the owner prunes it, along with any edits",
	reason.KeepsDropped:       "The new manifest drops it, but the owner is told to keep it",
	reason.MayBeFromCRDs: "It is not part of the release. " +
		"If it is from the chart's crds folder, Helm leaves it alone; leave out --include-crds",
	reason.MayBeNew: "The apply works. Only the owner's last manifest could show whether what it sets is new, " +
		"or puts back what someone changed, removed or moved. --base gives that",
	reason.LostLastManifest: lostLastManifest,
	reason.IsBeingDeleted:   "Someone has deleted it, and it goes as soon as its finalizers let it. This run does not prevent that",

	reason.RedoesRolledBack: "Someone has rolled back revision {about}, and this run sends the same again. `helm history` shows when",

	reason.ResetsField:    "The run gives the field the manifest's value, in place of someone's",
	reason.RemovesField:   "The run removes a field that someone has added",
	reason.RestoresField:  "The run puts back a field that someone has removed",
	reason.LeavesField:    "Someone has changed the field, and the run leaves it so",
	reason.UpdatesFields:  "The next manifest changes it",
	reason.DoesNotArrive:  "The manifest has {about}, but that value will not be stored",
	reason.MayChange:      "Its manifest masks the Secret's values, so they may or may not change",
	reason.TakesFromOther: "The run takes it from {about}. If that still has it too, the two will overwrite each other",
	reason.BlanksCABundle: "The run removes its injected caBundle, and calls fail until the injector writes that again",

	reason.LosesReleasedVolume: "The volume has no claim any more, and only Retain keeps it. " +
		"Under {about}, Kubernetes erases its data at once",
	reason.LosesStoredFields: "The next schema lacks fields that stored objects have, and the API server drops them: {about}",
	reason.UnmountsClaims:    "Its next pods no longer mount these claims, and start without their data: {about}",
	reason.AbandonsClaims: "The run puts a workload with another name in its place. " +
		"That one does not mount these claims, and starts without their data: {about}",
	reason.DeletesNeeded:    "The run deletes it, though the next pods of {about} still need it",
	reason.RemovesNeededKey: "The run removes the key {about}, which the next pods of these still need",
	reason.LosesClaim: "The owner deletes the claim. " +
		"Its volume {about} goes with it, and all the data, unless the volume is set to Retain",
	reason.LosesRetainedClaim: "The owner deletes the claim. Its volume {about} is retained, " +
		"but no claim gets at its data until someone binds it again",
	reason.LosesUnboundClaim: "The owner deletes the claim, and any volume that it has by then. It has none yet",
	reason.LosesClaims:       "Kubernetes then deletes these claims, with what they hold: {about}",
	reason.LosesThroughOwner: "What it owns or has installed then goes too, with the data of {about}",
	reason.LosesVolume:       "The owner deletes the volume, whose reclaim policy is {about}",
	reason.LosesNamespace:    "The owner deletes the namespace, and all that is in it: {about}",
	reason.LosesObjects:      "The owner deletes the CRD, and with it {objects} of the kind {about}, in all namespaces",

	reason.IsAddition:    "The owner does not send it, and it stands in nobody's way. --additions removes it",
	reason.MayBeAddition: "Without the owner's manifest, it may be an addition. Give the manifest with --base, or give --additions",
	reason.IsMasked:      "The manifest masks its value, so there is none to write",
	reason.StopsWork:     "It stops the object's work, which a revert would start at once",
	reason.RevisionsDiffer: "The last revision failed and may be live, and the one before it has another value here. " +
		"Either value could give a mixture that no revision had. Run `helm upgrade` or `helm rollback` first",
	reason.GoesWithObject: "The owner's next run makes the object anew, without this edit. Until then it is live, unless you give --now",
	reason.NeedsNoPatch:   "The owner's next apply sees to it",
	reason.DoesNotExist:   "The object does not exist",
	reason.KeptByFlag:     "--keep names it",
	reason.NotNamedByFlag: "--only does not name it",
	reason.MayBeOwner:     "No entry of the owner's was found, so this manager may be the owner",
	reason.MadeAnew: "The object was replaced or made anew without the owner, " +
		"so this may be a default or a controller's field, and not this manager's own",
	reason.OwnersOtherName:   "The owner holds it under another of its names, and nothing shows which of them it still uses",
	reason.UnprovenAddition:  "The owner does not use server-side apply, and only its manifest can show that this is an addition",
	reason.SeveralOwnerNames: "The owner has entries under several names, and only its manifest can show that this is an addition",
	reason.Allocated:         "The API server puts it back when a write leaves it out",
	reason.NeedsSecretValue:  "Only the owner's value would put it right, and a patch never has what may be a Secret's value",
	reason.RevertRefused:     "The server refuses to revert it",
	reason.RemovalRefused:    "The server refuses its removal, and only --base can show that the owner sends it",
	reason.BaseReadOnce:      "A revert needs the base too, and cannot read a pipe again. Save it to a file, and give that to --base",
	reason.RevertUntried:     "The server refuses some of this object's reverts, and this one was not tried alone",

	reason.WouldLoseData: "It is skipped, because its revert would lose data, or may. --accept {about} reverts it all the same",
	reason.RevertIsNotEnough: "The gate would still stop at it after a revert of the fields that are shown. " +
		"`fieldwatch plan --additions` lists all of its edits",
	reason.WouldWriteOlder: "It would write a value of the last manifest, which the next one no longer has. " +
		"`fieldwatch plan --now` shows those values",
	reason.Untracked: "It has no managedFields, so nothing says who wrote what. " +
		"Plan again after the owner's next apply; a server-side one has to force any value that differs",
	reason.RefusedEitherWay: "The owner's apply is refused, and no revert mends that. " +
		"Put the live values into the manifest, or else have the object made anew, which loses any data that it holds",
	reason.RestRefused:     "The API server refuses to revert the fields that are left",
	reason.MayNotPatch:     "A patch must pass a dry run",
	reason.PatchFailed:     "The dry run of the patch failed",
	reason.FailsAfterPatch: "The owner's apply would fail after the patch",
	reason.LosesEntries: "The API server would empty managedFields at any patch, as it does if an entry is written in " +
		"an API version that the kind has lost. List that version in the CRD again, and plan again",
	reason.NoPatchFound: "No patch was found after which the owner's apply puts {about} right",

	reason.ChangedSince:   "Its field {about} has changed since, or has another holder",
	reason.WrittenSince:   "{about} has written to it since the plan was made",
	reason.OwnerRanSince:  "The owner has started a run since the plan was made, and may want other values now",
	reason.WriteLosesData: "The write would lose data, or may, so it needs --accept {about}. At stake",
	reason.UndoneBefore:   "It was put back before, and has changed again since",
	reason.Replaced:       "It has been deleted and made anew since",
	reason.Gone:           "It has been deleted since",
	reason.PatchUnfit:     "It has changed since the plan was made",
	reason.NotSaved:       "Its copy could not be saved",
	reason.WriteFailed:    "The write failed",
	reason.NotTaken:       "The API server accepts the write, and stores something else",
	reason.KeepsChanging:  "Others keep writing to it",
	reason.Interrupted:    "The run was interrupted before it came to this object",
	reason.Quoted:         "{about}",

	reason.RecordUnread: "Helm's record of the release could not be read for {objects}, " +
		"so their entries in managedFields stand in for its method and its last manifest",
	reason.UnchangedRender: "This rests on the manifests of Helm's last revision. " +
		"To have Helm render the chart again, run `fieldwatch helm upgrade RELEASE CHART`",
	reason.LastRunFailed: "The last revision of {about} failed. What it wrote counts as Helm's own, and not as someone's change",
	reason.AssumesInstall: "The release {about} is not installed, so this is its install by Helm 4. " +
		"For Helm 3, give --method three-way",
	reason.RetriesFailed: "Revision {about} failed and was rolled back, and this run sends the same again",
	reason.ForgetsValues: "The last revision was given these values, and this command leaves them to the chart: {about}",
	reason.CRDsDiffer: "An upgrade never installs or changes the CRDs of a chart's crds folder, " +
		"and these differ from the cluster's or are missing there: {about}",
	reason.HooksNotPreviewed: "The run's hooks make {objects}. What a hook does when it runs is not previewed",
	reason.StartsFurtherRuns: "The run changes {objects} from which a controller installs others, such as {about}. " +
		"What that controller then changes or deletes is not previewed; give its next manifests to a gate of their own",
	reason.GovernorUnread: "The {about} of {objects} could not be read, as when it is in another cluster. " +
		"The owner's defaults are assumed, so a pause, another method or an ignored field does not show",
	reason.NoneFound:           "None of the manifests' objects was found under a policy in force. Check -n, -l, --component and --policy",
	reason.ManifestsLack:       "The manifests lack {objects} of their components. " + giveComponent,
	reason.ManifestsLackEdited: "The manifests lack {objects} of their components, and others have edited {about}. " + giveComponent,
	reason.NoVerdict: "No manifest was found for {objects} without unexpected fields, and without one there is no verdict. " +
		giveBase,
	reason.NoRehearsal: "No manifest was found for {objects}. " +
		"Without one, removed fields and deleted objects do not show; give the owner's manifests with --base",
	reason.GatesChild: "The run gives the Application {about} another revision, whose own sync is not previewed. This gates it",
	reason.PruneWouldDelete: "kubectl has applied these too, and the manifests lack them: {about}. `kubectl apply --prune` would delete " +
		"those that it selects. To have that judged, give the manifests that were last applied with --base",
	reason.AcceptsOtherEdit: "--accept {about} has no effect, because that edit has changed or gone since, or because the run fails on it",
	reason.AcceptsNothing:   "--accept {about} matches no finding that can be accepted",
	reason.NoFieldOfChosen:  "No unexpected field is held by {about}. `fieldwatch scan` shows the managers' names",
	reason.PassedOver:       "Passed over {objects} of these releases outside the namespace, which you may not read",
}

const giveComponent = "If the manifests are whole, give --component, and `fieldwatch preview` says what their deletion would undo"

const giveBase = "Give the owner's manifests with --base, as in `flux build kustomization NAME --path FOLDER | " +
	"fieldwatch preview --component NAME --base -`, or from `argocd app manifests NAME`"
