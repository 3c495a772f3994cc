{{/* What all webhooks have in common. Takes (list $ NAME PATH). */}}
{{- define "fieldwatch.webhook" -}}
{{- $root := first . -}}
- name: {{ index . 1 }}.fieldwatch.dev
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: {{ $root.Values.webhook.timeoutSeconds }}
  clientConfig:
    service:
      name: {{ include "fieldwatch.name" $root }}
      namespace: {{ $root.Release.Namespace | quote }}
      port: {{ $root.Values.webhook.servicePort }}
      path: {{ last . }}
    {{- if eq $root.Values.certificates.mode "existing" }}
    caBundle: {{ required "certificates.mode=existing needs certificates.caBundle" $root.Values.certificates.caBundle | b64enc }}
    {{- end }}
  matchConditions:
  # Even a fail-open webhook on leases can cost a cluster its leader elections.
  - name: not-leases-events-nodes-or-reviews
    expression: >-
      !(request.resource.group in ['coordination.k8s.io', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io'])
      && !(request.resource.group == '' && request.resource.resource in ['events', 'nodes'])
{{- end -}}

{{/* Takes (list SCOPE RESOURCE...). */}}
{{- define "fieldwatch.anyGroupRule" -}}
- {scope: {{ first . }}, apiGroups: ["*"], apiVersions: ["*"], resources: {{ toJson (rest .) }}, operations: [CREATE, UPDATE, DELETE]}
{{- end -}}

{{- define "fieldwatch.namespaceRule" -}}
- {scope: Cluster, apiGroups: [""], apiVersions: ["*"], resources: [namespaces, namespaces/status], operations: [CREATE, UPDATE, DELETE]}
{{- end -}}

{{/* Takes (list KEY EXPRESSIONS). */}}
{{- define "fieldwatch.selector" -}}
{{ first . }}:
  matchExpressions:
    {{- toYaml (last .) | nindent 4 }}
{{- end -}}
