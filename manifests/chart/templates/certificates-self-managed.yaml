{{- if eq .Values.certificates.mode "self-managed" }}
# The replicas fill this Secret. The chart makes it, because a right to create cannot be limited to one name.
apiVersion: v1
kind: Secret
{{ include "fieldwatch.metadata" (list . "-self-managed-ca") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "fieldwatch.metadata" (list . "") }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "fieldwatch.name" . }}-self-managed-ca]
  verbs: [get, list, watch, update]
---
{{ include "fieldwatch.binding" (list . "" "Role") }}
{{- end }}
