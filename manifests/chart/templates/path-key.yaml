{{- with (include "fieldwatch.pathKey" . | fromJson).key }}
apiVersion: v1
kind: Secret
{{ include "fieldwatch.metadata" (list $ "-path") }}
data:
  key: {{ b64enc . }}
{{- end }}
