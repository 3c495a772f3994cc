apiVersion: v1
kind: ServiceAccount
{{ include "fieldwatch.metadata" (list . "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "fieldwatch.clusterMetadata" (list . "") }}
rules:
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies, fieldpolicybindings]
  verbs: [list, watch]
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies/status, fieldpolicybindings/status]
  verbs: [patch]
# The probe, which is a dry run.
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies]
  resourceNames: [fieldwatch-probe]
  verbs: [create, patch]
{{- if include "fieldwatch.sendsEvents" . | eq "true" }}
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- end }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# The parents of scale writes.
{{- range include "fieldwatch.scalableResources" . | fromJsonArray }}
{{ include "fieldwatch.ruleFor" . }}
  verbs: [get]
{{- end }}
{{- if .Values.webhook.scalableResources }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get]
{{- end }}
{{- if eq .Values.certificates.mode "self-managed" }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [{{ include "fieldwatch.name" . }}]
  verbs: [get, list, watch, update]
{{- end }}
---
{{ include "fieldwatch.binding" (list . "" "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "fieldwatch.metadata" (list . "") }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "fieldwatch.name" . }}-owner-users]
  verbs: [list, watch, patch]
{{- if eq .Values.certificates.mode "self-managed" }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "fieldwatch.name" . }}-self-managed-ca]
  verbs: [get, list, watch, update]
{{- end }}
---
{{ include "fieldwatch.binding" (list . "" "Role") }}
