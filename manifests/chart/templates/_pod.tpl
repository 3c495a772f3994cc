{{/* A list of arguments. The kubelet would expand $(NAME) in them. */}}
{{- define "fieldwatch.args" -}}
args:
{{- range . }}
- {{ replace "$" "$$" . | toJson }}
{{- end }}
{{- end -}}

{{/* The flags that serve and scan share, so that they judge alike. */}}
{{- define "fieldwatch.policyFlags" -}}
{{- $flags := list
  (printf "--namespace-selector=%s" .Values.optIn.namespaceSelector)
  (printf "--object-selector=%s" .Values.optIn.objectSelector)
  "--policy-settings=/etc/fieldwatch/config/settings.json" }}
{{- with .Values.clusterName }}{{ $flags = append $flags (printf "--cluster-name=%s" .) }}{{ end }}
{{- toJson $flags }}
{{- end -}}

{{- define "fieldwatch.podSettings" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ toJson . }}
{{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes (list $ RESOURCES). */}}
{{- define "fieldwatch.containerSettings" -}}
{{- $root := first . }}{{ $limit := (last .).limits.memory -}}
image: {{ printf "%s:%s" $root.Values.image.repository ($root.Values.image.tag | default $root.Chart.AppVersion) | toJson }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- toYaml (last .) | nindent 2 }}
env:
- name: GOMEMLIMIT
  value: {{ div (mul (regexFind "[0-9]+" $limit) (ternary 1024 1 (hasSuffix "Gi" $limit)) 3) 4 }}MiB
{{- end -}}
