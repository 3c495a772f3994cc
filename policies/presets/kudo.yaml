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
    annotations: [kudo.dev/last-applied-configuration]
  owner:
    managers: [manager]
    applies:
      method: three-way
      lastManifestIn: kudo.dev/last-applied-configuration
      needsLastManifest: true
      adds:
        labels: [heritage, kudo.dev/*]
        annotations: [kudo.dev/*]
      addsToTemplates: true
      # It adds a reference to its Instance, which no template has.
      keeps:
      - fields: [.metadata.ownerReferences]
        when: unsent
  component:
    labels: [kudo.dev/instance]
