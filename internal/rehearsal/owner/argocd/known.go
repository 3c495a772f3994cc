package argocd

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// The settings of Argo CD 3.6.
var (
	applicationFields = []owner.KnownKeys{
		{
			Prefix:   "spec.",
			Modelled: "destination ignoreDifferences syncPolicy",
			Harmless: "info project revisionHistoryLimit source sourceHydrator sources",
		},
		{Prefix: "spec.syncPolicy.", Modelled: "automated syncOptions", Harmless: "managedNamespaceMetadata retry"},
		{Prefix: "spec.syncPolicy.automated.", Modelled: "enabled prune", Harmless: "allowEmpty selfHeal"},
	}
	knownOptions = owner.KnownKeys{
		Modelled: "ApplyOutOfSyncOnly ClientSideApplyMigration CreateNamespace Delete Force Prune Replace RespectIgnoreDifferences " +
			"ServerSideApply",
		Harmless: "FailOnSharedResource PruneLast PrunePropagationPolicy SkipDryRunOnMissingResource Validate",
	}
	annotations = owner.KnownKeys{
		Prefix:   "argocd.argoproj.io/",
		Modelled: "client-side-apply-migration-manager hook hook-delete-policy installation-id skip-reconcile sync-options tracking-id",
		Harmless: "application-set-refresh compare-options deletion-approved hydrate hydrate-timestamp ignore-default-links " +
			"ignore-healthcheck ignore-resource-updates ignore-restart-policy instance managed-by-url manifest-generate-paths " +
			"refresh refresh-timestamp secret-type sync-wave",
	}
)

// unknownSettings takes an Application that may be nil.
func unknownSettings(app *application, reading owner.Reading) []string {
	unknown := reading.UnknownAnnotations(annotations)
	var options syncOptions
	for _, object := range reading.Objects() {
		options = append(options, optionsOf(object)...)
	}
	if app != nil {
		options = append(options, app.Content.Spec.SyncPolicy.SyncOptions...)
		ofApplication := annotations.Unknown(slices.Collect(maps.Keys(app.Metadata.Annotations))...)
		unknown = slices.Concat(unknown, ofApplication, owner.UnknownFields(app.Metadata, applicationFields...))
	}
	for _, option := range options {
		if name, _, _ := strings.Cut(strings.TrimSpace(option), "="); name != "" {
			unknown = append(unknown, knownOptions.Unknown(name)...)
		}
	}
	return unknown
}
