package reason

// Why an object cannot be rehearsed.
const (
	Failed             Code = "failed"
	Unread             Code = "unread"
	OutOfReach         Code = "out-of-reach"
	Unmanaged          Code = "unmanaged"
	SeveralPolicies    Code = "several-policies"
	NamespaceGuessed   Code = "namespace-guessed"
	Nameless           Code = "nameless"
	NoManifest         Code = "no-manifest"
	MayNotCorrect      Code = "may-not-correct"
	MaskedAndChanged   Code = "masked-and-changed"
	NoManifestLeft     Code = "no-manifest-left"
	DryRunFailed       Code = "dry-run-failed"
	RefusesAnyWrite    Code = "refuses-any-write"
	RefusedElsewhere   Code = "refused-elsewhere"
	BehindNewWebhook   Code = "behind-new-webhook"
	RuleChanges        Code = "rule-changes"
	ReleaseUnread      Code = "release-unread"
	OwnDryRunForbidden Code = "own-dry-run-forbidden"
	CRDsUnread         Code = "crds-unread"
	NotValidated       Code = "not-validated"
	UnknownSetting     Code = "unknown-setting"
	HookMayMend        Code = "hook-may-mend"
)

// Why an owner's method is in doubt.
const (
	BothMethods     Code = "both-methods"
	NoOwnerEntry    Code = "no-owner-entry"
	OnlyUpdates     Code = "only-updates"
	UnlistedManager Code = "unlisted-manager"
	MayForce        Code = "may-force"
)

// Why what an owner leaves alone cannot be told.
const (
	UnevaluatedRule    Code = "unevaluated-rule"
	IgnoresWholeObject Code = "ignores-whole-object"
	IgnoresPartOfValue Code = "ignores-part-of-value"
	IgnoresOtherItem   Code = "ignores-other-item"
	IgnoresInList      Code = "ignores-in-list"
)

// Why a run or a step fails.
const (
	Pending               Code = "pending"
	NeverDeployed         Code = "never-deployed"
	OwnDryRunFails        Code = "own-dry-run-fails"
	ReleaseTooLarge       Code = "release-too-large"
	ReplacesServerSide    Code = "replaces-server-side"
	ForcesClientSide      Code = "forces-client-side"
	RecordRefused         Code = "record-refused"
	MayNotMakeNamespace   Code = "may-not-make-namespace"
	NoNamespace           Code = "no-namespace"
	MadeTwice             Code = "made-twice"
	UsedUp                Code = "used-up"
	NeedsWhatIsGone       Code = "needs-what-is-gone"
	HookNeedsName         Code = "hook-needs-name"
	HookLingers           Code = "hook-lingers"
	HookInTheWay          Code = "hook-in-the-way"
	OfOtherRelease        Code = "of-other-release"
	DeleteRefused         Code = "delete-refused"
	RecordNotServed       Code = "record-not-served"
	NotServed             Code = "not-served"
	NotAdoptable          Code = "not-adoptable"
	NeedsLastManifest     Code = "needs-last-manifest"
	Conflicts             Code = "conflicts"
	ConflictsAndRefused   Code = "conflicts-and-refused"
	Refused               Code = "refused"
	LostVersion           Code = "lost-version"
	LastAppliedHasVersion Code = "last-applied-has-version"
	CreateRefused         Code = "create-refused"
)

// What happens to an object as a whole.
const (
	CreatesNew         Code = "creates-new"
	CreatesAgain       Code = "creates-again"
	CreatesAsTold      Code = "creates-as-told"
	CreatesAbsent      Code = "creates-absent"
	CreatesExpired     Code = "creates-expired"
	Recreates          Code = "recreates"
	RecreatesEdited    Code = "recreates-edited"
	DeleteSkipped      Code = "delete-skipped"
	DeleteMayBeSkipped Code = "delete-may-be-skipped"
	DropDoesNotArrive  Code = "drop-does-not-arrive"
	Deletes            Code = "deletes"
	DeletesEdited      Code = "deletes-edited"
	MayPrune           Code = "may-prune"
	KeepsDropped       Code = "keeps-dropped"
	MayBeFromCRDs      Code = "may-be-from-crds"
	MayBeNew           Code = "may-be-new"
	IsBeingDeleted     Code = "is-being-deleted"
	LostLastManifest   Code = "lost-last-manifest"
	RedoesRolledBack   Code = "redoes-rolled-back"
)

// What happens to a field.
const (
	ResetsField    Code = "resets-field"
	RemovesField   Code = "removes-field"
	RestoresField  Code = "restores-field"
	LeavesField    Code = "leaves-field"
	UpdatesFields  Code = "updates-fields"
	DoesNotArrive  Code = "does-not-arrive"
	MayChange      Code = "may-change"
	TakesFromOther Code = "takes-from-other"
	BlanksCABundle Code = "blanks-ca-bundle"
)

// What data goes with a step.
const (
	LosesClaim          Code = "loses-claim"
	LosesRetainedClaim  Code = "loses-retained-claim"
	LosesUnboundClaim   Code = "loses-unbound-claim"
	LosesClaims         Code = "loses-claims"
	LosesThroughOwner   Code = "loses-through-owner"
	LosesVolume         Code = "loses-volume"
	LosesNamespace      Code = "loses-namespace"
	LosesObjects        Code = "loses-objects"
	LosesReleasedVolume Code = "loses-released-volume"
	LosesStoredFields   Code = "loses-stored-fields"
	UnmountsClaims      Code = "unmounts-claims"
	AbandonsClaims      Code = "abandons-claims"
	DeletesNeeded       Code = "deletes-needed"
	RemovesNeededKey    Code = "removes-needed-key"
)

// Why any revert leaves a field.
const (
	NotReconciled   Code = "not-reconciled"
	IsStatus        Code = "is-status"
	OtherVersion    Code = "other-version"
	OthersDepend    Code = "others-depend"
	IsLastManifest  Code = "is-last-manifest"
	Allowed         Code = "allowed"
	AllowedInside   Code = "allowed-inside"
	KeptByOther     Code = "kept-by-other"
	IsCABundle      Code = "is-ca-bundle"
	ProgramsSecret  Code = "programs-secret"
	IsPause         Code = "is-pause"
	IsReplicaCount  Code = "is-replica-count"
	IsDeletionGuard Code = "is-deletion-guard"
	IsRestart       Code = "is-restart"
	OwnerKeeps      Code = "owner-keeps"
)

// Why a plan leaves a field.
const (
	IsAddition        Code = "is-addition"
	MayBeAddition     Code = "may-be-addition"
	IsMasked          Code = "is-masked"
	StopsWork         Code = "stops-work"
	RevisionsDiffer   Code = "revisions-differ"
	GoesWithObject    Code = "goes-with-object"
	NeedsNoPatch      Code = "needs-no-patch"
	DoesNotExist      Code = "does-not-exist"
	NotNamedByFlag    Code = "not-named-by-flag"
	KeptByFlag        Code = "kept-by-flag"
	MayBeOwner        Code = "may-be-owner"
	MadeAnew          Code = "made-anew"
	OwnersOtherName   Code = "owners-other-name"
	UnprovenAddition  Code = "unproven-addition"
	SeveralOwnerNames Code = "several-owner-names"
	Allocated         Code = "allocated"
	NeedsSecretValue  Code = "needs-secret-value"
	RevertRefused     Code = "revert-refused"
	RemovalRefused    Code = "removal-refused"
	RevertUntried     Code = "revert-untried"
)

// Why an object has no plan.
const (
	WouldLoseData     Code = "would-lose-data"
	WouldWriteOlder   Code = "would-write-older"
	RevertIsNotEnough Code = "revert-is-not-enough"
	BaseReadOnce      Code = "base-read-once"
	Untracked         Code = "untracked"
	RefusedEitherWay  Code = "refused-either-way"
	RestRefused       Code = "rest-refused"
	MayNotPatch       Code = "may-not-patch"
	PatchFailed       Code = "patch-failed"
	FailsAfterPatch   Code = "fails-after-patch"
	LosesEntries      Code = "loses-entries"
	NoPatchFound      Code = "no-patch-found"
)

// Why a revert or an undo does not finish with an object.
const (
	ChangedSince   Code = "changed-since"
	WrittenSince   Code = "written-since"
	OwnerRanSince  Code = "owner-ran-since"
	WriteLosesData Code = "write-loses-data"
	UndoneBefore   Code = "undone-before"
	Replaced       Code = "replaced"
	Gone           Code = "gone"
	PatchUnfit     Code = "patch-unfit"
	NotSaved       Code = "not-saved"
	WriteFailed    Code = "write-failed"
	NotTaken       Code = "not-taken"
	KeepsChanging  Code = "keeps-changing"
	Interrupted    Code = "interrupted"
)

// Quoted is a reason of which a saved plan has only the words.
const Quoted Code = "quoted"

// What was passed over or assumed, for Count objects.
const (
	RecordUnread        Code = "record-unread"
	UnchangedRender     Code = "unchanged-render"
	LastRunFailed       Code = "last-run-failed"
	AssumesInstall      Code = "assumes-install"
	RetriesFailed       Code = "retries-failed"
	ForgetsValues       Code = "forgets-values"
	CRDsDiffer          Code = "crds-differ"
	StartsFurtherRuns   Code = "starts-further-runs"
	HooksNotPreviewed   Code = "hooks-not-previewed"
	GovernorUnread      Code = "governor-unread"
	NoneFound           Code = "none-found"
	ManifestsLack       Code = "manifests-lack"
	ManifestsLackEdited Code = "manifests-lack-edited"
	NoVerdict           Code = "no-verdict"
	NoRehearsal         Code = "no-rehearsal"
	GatesChild          Code = "gates-child"
	PruneWouldDelete    Code = "prune-would-delete"
	AcceptsOtherEdit    Code = "accepts-other-edit"
	AcceptsNothing      Code = "accepts-nothing"
	NoFieldOfChosen     Code = "no-field-of-chosen"
	PassedOver          Code = "passed-over"
)
