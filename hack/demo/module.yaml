apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: kyma-system
  labels:
    operator.kyma-project.io/managed-by: kyma
  annotations:
    deprecated-operator.kyma-project.io/owned-by: kcp-system/api
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: app
        image: example.com/api:1.0
        resources:
          limits: {cpu: 500m, memory: 128Mi}
