package flux

import (
	"context"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// The settings of kustomize-controller's v1 and helm-controller's v2.
// Those that shape the manifests are harmless, since a gate is given them.
var (
	kustomizationFields = []owner.KnownKeys{{
		Prefix:   "spec.",
		Modelled: "commonMetadata deletionPolicy force ignore kubeConfig namePrefix nameSuffix prune suspend targetNamespace",
		Harmless: "buildMetadata components decryption dependsOn healthCheckExprs healthChecks ignoreMissingComponents images interval " +
			"patches path postBuild retryInterval serviceAccountName sourceRef timeout wait",
	}}
	kustomizeAnnotations = owner.KnownKeys{
		Prefix: prefix, Modelled: "force prune reconcile ssa", Harmless: "checksum decrypt name namespace substitute",
	}
	helmReleaseFields = []owner.KnownKeys{
		{
			Prefix:   "spec.",
			Modelled: "chart commonMetadata driftDetection kubeConfig releaseName storageNamespace suspend targetNamespace upgrade",
			Harmless: "chartRef dependsOn healthCheckExprs install interval maxHistory persistentClient postRenderStrategy postRenderers " +
				"rollback serviceAccountName test timeout uninstall values valuesFrom waitStrategy",
		},
		{
			Prefix:   "spec.upgrade.",
			Modelled: "chartNameChangeStrategy disableHooks disableTakeOwnership force serverSideApply",
			Harmless: "cleanupOnFail crds disableOpenAPIValidation disableSchemaValidation disableWait disableWaitForJobs preserveValues " +
				"remediation strategy timeout",
		},
		{Prefix: "spec.driftDetection.", Modelled: "ignore mode"},
	}
	helmAnnotations = owner.KnownKeys{
		Prefix: "helm.toolkit.fluxcd.io/", Modelled: "driftDetection", Harmless: "app-version name namespace oci-digest revision",
	}
)

// unknownFieldsOf passes over a resource that cannot be read, which each object's settings report.
func unknownFieldsOf[T any](ctx context.Context, client *cluster.Client, key cluster.Key, tables []owner.KnownKeys) []string {
	if key.Name == "" {
		return nil
	}
	governor, err := cluster.GetOnce[T](ctx, client, key)
	if err != nil {
		return nil
	}
	return owner.UnknownFields(governor.Metadata, tables...)
}
