{{- $name := include "fieldwatch.name" . }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
{{- /* `helm upgrade --reuse-values` leaves out the defaults of values that the release did not have. */}}
{{- $metricsPort := .Values.webhook.metricsPort | default 8080 }}{{ $healthPort := .Values.webhook.healthPort | default 8081 }}
{{- $args := concat (list "serve") (include "fieldwatch.policyFlags" . | fromJsonArray) (list
  (printf "--webhook-address=:%v" .Values.webhook.port)
  (printf "--metrics-address=:%v" $metricsPort)
  (printf "--health-address=:%v" $healthPort)
  "--probe-interval=5m"
  (printf "--owner-users-configmap=%s/%s-owner-users" .Release.Namespace $name)
  (printf "--repeat-window=%v" .Values.webhook.repeatWindow)
  (printf "--shutdown-delay=%vs" .Values.webhook.shutdownDelaySeconds)) }}
{{- if include "fieldwatch.sendsEvents" . | eq "true" }}{{ $args = append $args "--events" }}{{ end }}
{{- $path := include "fieldwatch.pathKey" . | fromJson }}
{{- if $path.key }}{{ $args = append $args "--path-key-file=/etc/fieldwatch/path/key" }}{{ end }}
{{- if and $path.key $path.pending }}{{ $args = append $args "--plain-paths=true" }}{{ end }}
{{- if $selfManaged }}
{{- $args = concat $args (list
  (printf "--ca-secret=%s/%s-self-managed-ca" .Release.Namespace $name)
  (printf "--dns-name=%s" (include "fieldwatch.dnsName" .))
  (printf "--webhook-configuration=%s" $name)) }}
{{- else }}
{{- $args = append $args "--cert-dir=/etc/fieldwatch/tls" }}
{{- end }}
{{- if .Values.webhook.clientCertificate.ca }}
{{- $args = append $args "--client-ca-file=/etc/fieldwatch/config/client-ca.crt" }}
{{- else if .Values.webhook.clientCertificate.names }}
{{- fail "webhook.clientCertificate.names needs webhook.clientCertificate.ca" }}
{{- end }}
{{- range .Values.webhook.clientCertificate.names }}{{ $args = append $args (printf "--client-name=%s" .) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "fieldwatch.metadata" (list . "") }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A further pod would need a node on which the ports are free.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "fieldwatch.webhookLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fieldwatch.webhookLabels" . | nindent 8 }}
      annotations:
        {{- /* The policies are taken up without a restart. The client CA and the path's key are read once. */}}
        checksum/config: {{ sha256sum (print .Values.webhook.clientCertificate.ca $path.key) }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: {{ add .Values.webhook.shutdownDelaySeconds 25 }}
      {{- include "fieldwatch.podSettings" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "fieldwatch.webhookLabels" $ | nindent 12 }}
      {{- end }}
      containers:
      - name: fieldwatch
        {{- include "fieldwatch.containerSettings" (list . .Values.resources) | nindent 8 }}
        {{- include "fieldwatch.args" $args | nindent 8 }}
        ports:
        - {name: webhook, containerPort: {{ .Values.webhook.port }}}
        - {name: metrics, containerPort: {{ $metricsPort }}}
        - {name: health, containerPort: {{ $healthPort }}}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 3
          failureThreshold: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 3
        volumeMounts:
        - {name: config, mountPath: /etc/fieldwatch/config, readOnly: true}
        {{- if not $selfManaged }}
        - {name: tls, mountPath: /etc/fieldwatch/tls, readOnly: true}
        {{- end }}
        {{- if $path.key }}
        - {name: path, mountPath: /etc/fieldwatch/path, readOnly: true}
        {{- end }}
      volumes:
      - name: config
        configMap: {name: {{ $name }}}
      {{- if eq .Values.certificates.mode "existing" }}
      - name: tls
        secret: {secretName: {{ required "certificates.mode=existing needs certificates.secretName" .Values.certificates.secretName | toJson }}}
      {{- else if not $selfManaged }}
      - name: tls
        secret: {secretName: {{ $name }}-tls}
      {{- end }}
      {{- if $path.key }}
      - name: path
        secret: {secretName: {{ $name }}-path}
      {{- end }}
