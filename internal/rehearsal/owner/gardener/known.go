package gardener

import "github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"

// The settings of the resource manager's v1alpha1.
var (
	managedResourceFields = owner.KnownKeys{
		Prefix:   "spec.",
		Modelled: "deletePersistentVolumeClaims forceOverwriteAnnotations forceOverwriteLabels injectLabels keepObjects secretRefs",
		Harmless: "class equivalences",
	}
	annotations = owner.KnownKeys{
		Prefix:   "resources.gardener.cloud/",
		Modelled: "delete-on-invalid-update ignore keep-object mode origin preserve-replicas preserve-resources",
		Harmless: "deletion-propagation-on-invalid-update description finalize-deletion-after skip-health-check",
	}
)
