// Package kinds understands kubectl's spellings of a kind where there is no cluster to ask.
package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// builtIn has Kubernetes' usual kinds, with their short names.
var builtIn = map[string]string{
	"ConfigMap": "cm", "Endpoints": "ep", "LimitRange": "limits", "Namespace": "ns", "Node": "no", "PersistentVolume": "pv",
	"PersistentVolumeClaim": "pvc", "Pod": "po", "ReplicationController": "rc", "ResourceQuota": "quota", "Secret": "",
	"Service": "svc", "ServiceAccount": "sa",
	"DaemonSet.apps": "ds", "Deployment.apps": "deploy", "ReplicaSet.apps": "rs", "StatefulSet.apps": "sts",
	"CronJob.batch": "cj", "Job.batch": "", "HorizontalPodAutoscaler.autoscaling": "hpa", "PodDisruptionBudget.policy": "pdb",
	"Ingress.networking.k8s.io": "ing", "NetworkPolicy.networking.k8s.io": "netpol", "StorageClass.storage.k8s.io": "sc",
	"PriorityClass.scheduling.k8s.io": "pc", "CustomResourceDefinition.apiextensions.k8s.io": "crd",
	"ClusterRole.rbac.authorization.k8s.io": "", "ClusterRoleBinding.rbac.authorization.k8s.io": "",
	"Role.rbac.authorization.k8s.io": "", "RoleBinding.rbac.authorization.k8s.io": "",
	"MutatingWebhookConfiguration.admissionregistration.k8s.io": "", "ValidatingWebhookConfiguration.admissionregistration.k8s.io": "",
}

// Guess describes a kind as discovery would, as far as its name tells.
func Guess(kind schema.GroupVersionKind) metav1.APIResource {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return metav1.APIResource{
		Group:      kind.Group,
		Version:    kind.Version,
		Kind:       kind.Kind,
		Name:       plural.Resource,
		ShortNames: []string{builtIn[kind.GroupKind().String()]},
	}
}

// AnswersTo takes any of kubectl's spellings: deploy, Deployment, deployments.apps, deployments.v1.apps, all.
func AnswersTo(kind metav1.APIResource, spelling string) bool {
	name, qualifier, _ := strings.Cut(strings.ToLower(spelling), ".")
	names := slices.Concat([]string{kind.Name, kind.SingularName, strings.ToLower(kind.Kind)}, kind.ShortNames, kind.Categories)
	qualifiers := []string{"", kind.Group, kind.Version + "." + kind.Group}
	return name != "" && slices.Contains(names, name) && slices.Contains(qualifiers, qualifier)
}

// BuiltIn returns the usual kind that a spelling names, as Kind.group, or "".
func BuiltIn(spelling string) string {
	for kind := range builtIn {
		if AnswersTo(Guess(schema.ParseGroupKind(kind).WithVersion("v1")), spelling) {
			return kind
		}
	}
	return ""
}

// InPodTemplate reports whether a change of a path makes a workload replace its pods. It takes the kind as Kind.group.
func InPodTemplate(kind, path string) bool {
	return slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"}, kind) &&
		strings.HasPrefix(path, ".spec.template.")
}

// IsBuiltIn reports whether a kind is of one of the groups that Helm and kubectl have Go types for.
func IsBuiltIn(kind schema.GroupKind) bool {
	return scheme.Scheme.IsGroupRegistered(kind.Group) || kind.Group == "apiextensions.k8s.io"
}
