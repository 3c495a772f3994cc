apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  edition: {{ .Values.edition | quote }}
  {{ .Values.edition }}-only: "yes"
  greeting: hello
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-{{ .Values.edition }}
stringData:
  password: {{ .Values.edition }}-password
