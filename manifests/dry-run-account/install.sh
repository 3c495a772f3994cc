#!/usr/bin/env bash
# Makes the ServiceAccount fieldwatch-gate, which can read the given namespaces and make dry runs in them, and nothing else.
#
#   install.sh [--cluster-scoped] NAMESPACE...
#
# It works on kubectl's current context. Run it again for further namespaces, and after CRDs of a new API group are installed.
set -euo pipefail

name=fieldwatch-gate
is_cluster_scoped=false
if [[ "${1:-}" == --cluster-scoped ]]; then
  is_cluster_scoped=true
  shift
fi
if [[ $# == 0 || " $*" == *" -"* ]]; then
  echo "usage: $0 [--cluster-scoped] NAMESPACE..." >&2
  exit 2
fi

apply() { kubectl apply --server-side --field-manager "$name" -f "${1:--}"; }
create() { kubectl create "$@" --dry-run=client -o yaml | apply; }

create namespace "$name"
create serviceaccount "$name" -n "$name"
apply "$(dirname "$0")/policy.yaml"

# Each of several API servers loads the policy by itself, so one denial is not enough.
denials=0
for _ in {1..60}; do
  answer=$(kubectl create configmap probe -n "$name" --dry-run=server 2>&1) || true
  if [[ "$answer" == *"the policy $name is in force"* ]]; then denials=$((denials + 1)); else denials=0; fi
  ((denials < 5)) || break
  sleep 0.5
done
if ((denials < 5)); then
  echo "The admission policy has not come into force, so the account was given no rights. The last answer was: $answer" >&2
  exit 1
fi

# An aggregated API server may run no admission, and so would take a real write. Only the API server's own groups are named.
own_groups=$(kubectl get apiservices -o go-template='{{range .items}}{{if not .spec.service}}"{{or .spec.group ""}}", {{end}}{{end}}')
apply <<END
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: $name
rules:
- {apiGroups: [$own_groups], resources: ["*"], verbs: [get, list, create, update, patch, delete]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, clusterroles], verbs: [bind, escalate]}
END
for namespace in "$@"; do
  create rolebinding "$name" -n "$namespace" --clusterrole "$name" --serviceaccount "$name:$name"
done

$is_cluster_scoped || exit 0

# No admission policy guards the admission policies, so those are never among these kinds.
custom_groups=$(kubectl get customresourcedefinitions -o go-template='{{range .items}}"{{.spec.group}}", {{end}}')
apply <<END
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: $name-cluster-scoped
rules:
- verbs: [get, list, create, update, patch, delete]
  apiGroups: ["", rbac.authorization.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io, admissionregistration.k8s.io,
    storage.k8s.io, scheduling.k8s.io, networking.k8s.io, node.k8s.io]
  resources: [namespaces, persistentvolumes, clusterroles, clusterrolebindings, customresourcedefinitions, apiservices,
    validatingwebhookconfigurations, mutatingwebhookconfigurations, storageclasses, csidrivers, priorityclasses, ingressclasses,
    runtimeclasses]
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [bind, escalate]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list]}
- {apiGroups: [${custom_groups}fieldwatch.dev], resources: ["*"], verbs: [get, list]}
END
create clusterrolebinding "$name" --clusterrole "$name-cluster-scoped" --serviceaccount "$name:$name"
