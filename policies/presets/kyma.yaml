apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kyma
  annotations:
    kubernetes.io/description: Kyma's lifecycle-manager
spec:
  managed:
    labels:
    - operator.kyma-project.io/managed-by=kyma
    - operator.kyma-project.io/managed-by=lifecycle-manager
    heldByOwner: true
  owner:
    # Its plain writes appear as "manager", as do most operators'. Only its user tells them apart.
    managers:
    - declarative.kyma-project.io/applier
    - lifecycle-manager
    - operator.kyma-project.io/lifecycle-manager
    - resource.kyma-project.io/finalizer
    - catalog-sync
    - kyma-sync-context
    - unmanaged-kyma
  allow:
  - kinds: [Kyma.operator.kyma-project.io]
    fields: [.spec]
  component:
    annotations:
    - deprecated-operator.kyma-project.io/owned-by
    - operator.kyma-project.io/owned-by
  pause:
    kinds: [Kyma.operator.kyma-project.io, Manifest.operator.kyma-project.io]
    labels: [operator.kyma-project.io/skip-reconciliation=true]
