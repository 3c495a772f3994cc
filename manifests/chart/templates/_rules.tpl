{{/* Takes (list SCOPE GROUP RESOURCE...). */}}
{{- define "fieldwatch.rule" }}
- {scope: {{ first . }}, apiGroups: [{{ index . 1 | quote }}], apiVersions: ["*"], resources: {{ toJson (slice . 2) }}, operations: [CREATE, UPDATE, DELETE]}
{{- end -}}

{{/* A rule for each kind in webhook.resources. Takes (list $ SCOPE SUFFIX...), with "" for the object itself. */}}
{{- define "fieldwatch.rules" }}
{{- $scope := index . 1 }}{{ $suffixes := slice . 2 }}
{{- range (first .).Values.webhook.resources | default (list "*.*") }}
{{- $parts := splitList "." . }}{{ $group := rest $parts | join "." }}{{ $resources := list }}
{{- range $suffixes }}{{ $resources = append $resources (print (first $parts) .) }}{{ end }}
{{- include "fieldwatch.rule" (concat (list $scope $group) $resources) }}
{{- if and (eq $scope "Namespaced") (has . (list "*.*" "*" "pods")) }}
{{- include "fieldwatch.rule" (list $scope "" "pods/ephemeralcontainers" "pods/resize") }}
{{- end }}
{{- end }}
{{- end -}}

{{/* It is there whatever webhook.resources says, so that a namespace's opting out can be seen. */}}
{{- define "fieldwatch.namespaceRule" }}
{{- include "fieldwatch.rule" (list "Cluster" "" "namespaces" "namespaces/status" "namespaces/finalize") }}
{{- end -}}

{{/* The replicas' dry run, by which a quiet cluster's heartbeats show that the API server reaches them. */}}
{{- define "fieldwatch.probeRule" }}
- {scope: Cluster, apiGroups: [fieldwatch.dev], apiVersions: ["*"], resources: [fieldpolicies], operations: [CREATE]}
{{- end -}}

{{- define "fieldwatch.probeCondition" }}
- name: no-policy-but-the-probe
  expression: request.resource.group != 'fieldwatch.dev' || request.dryRun
{{- end -}}

{{- define "fieldwatch.scalableResources" -}}
{{- concat (list "deployments.apps" "replicasets.apps" "statefulsets.apps" "replicationcontrollers") .Values.webhook.scalableResources | toJson }}
{{- end -}}

{{/* The scale writes whose parents fieldwatch both may read and watches. Takes (list $ SCOPE...). */}}
{{- define "fieldwatch.scaleRules" }}
{{- $watched := (first .).Values.webhook.resources }}{{ $scopes := rest . }}
{{- range include "fieldwatch.scalableResources" (first .) | fromJsonArray }}
{{- $parts := splitList "." . }}{{ $group := rest $parts | join "." }}
{{- if or (not $watched) (has . $watched) (has (trimSuffix "." (print "*." $group)) $watched) }}
{{- range $scope := $scopes }}
{{- if or (eq $scope "Namespaced") (contains "." $group) }}
{{- include "fieldwatch.rule" (list $scope $group (print (first $parts) "/scale")) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end -}}
