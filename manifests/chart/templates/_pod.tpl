{{/* A list of arguments. The kubelet would expand $(NAME) in them. */}}
{{- define "fieldwatch.args" -}}
args:
{{- range . }}
- {{ replace "$" "$$" . | toJson }}
{{- end }}
{{- end -}}

{{/* The flags that serve and scan share, so that they judge alike. */}}
{{- define "fieldwatch.policyFlags" -}}
{{- if not (or .Values.policy.presets .Values.policy.custom) }}{{ fail "give policy.presets or policy.custom" }}{{ end }}
{{- $flags := list (printf "--object-selector=%s" .Values.optIn.objectSelector) }}
{{- range .Values.policy.presets }}{{ $flags = append $flags (printf "--policy=%s" .) }}{{ end }}
{{- range $name, $_ := .Values.policy.custom }}
{{- if has $name $.Values.policy.presets }}{{ fail (printf "policy.custom.%s has the name of a preset in policy.presets; drop one of them" $name) }}{{ end }}
{{- $flags = append $flags (printf "--policy=/etc/fieldwatch/config/%s.yaml" $name) }}
{{- end }}
{{- range .Values.policy.ownerUsers }}{{ $flags = append $flags (printf "--owner-user=%s" .) }}{{ end }}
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
