apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kudo
  annotations:
    kubernetes.io/description: KUDO, the Kubernetes Universal Declarative Operator
spec:
  # No heldByOwner: most operators write as "manager".
  managed:
    labels: [heritage=kudo]
    # KUDO cannot update an object that has lost this annotation.
    annotations: [kudo.dev/last-applied-configuration]
  owner:
    managers: [manager]
    applies:
      method: three-way
      lastManifestIn: kudo.dev/last-applied-configuration
      adds:
        labels: [heritage, kudo.dev/*]
        annotations: [kudo.dev/*]
  component:
    labels: [kudo.dev/instance]
