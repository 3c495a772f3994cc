{{- if eq .Values.certificates.mode "cert-manager" }}
{{- $name := include "fieldwatch.name" . }}
{{- if not .Values.certificates.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "fieldwatch.metadata" (list . "-self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "fieldwatch.metadata" (list . "-ca") }}
spec:
  isCA: true
  commonName: fieldwatch-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  # With the same key, a renewed CA still vouches for the certificates in use.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "fieldwatch.metadata" (list . "-ca") }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "fieldwatch.metadata" (list . "") }}
spec:
  secretName: {{ $name }}-tls
  dnsNames: [{{ include "fieldwatch.dnsName" . }}]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "name" (printf "%s-ca" $name)) | toJson }}
{{- end }}
