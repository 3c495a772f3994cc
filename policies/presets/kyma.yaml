apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kyma
  annotations:
    kubernetes.io/description: Kyma's lifecycle-manager
spec:
  managed:
    # Its entry alone proves nothing: that stays on an unmanaged module, and on a module's default resource.
    labels: [operator.kyma-project.io/managed-by=kyma]
    # In the control plane, other programs set this label too.
    heldByOwnerOn:
    - labels: [operator.kyma-project.io/managed-by=lifecycle-manager]
      kinds: [Kyma.operator.kyma-project.io, Manifest.operator.kyma-project.io]
  owner:
    managers:
    - declarative.kyma-project.io/applier
    - lifecycle-manager
    - operator.kyma-project.io/lifecycle-manager
    - resource.kyma-project.io/finalizer
    - catalog-sync
    - kyma-sync-context
    - unmanaged-kyma
    # Its plain writes appear as "manager", as do most operators'.
    managersOn:
    - managers: [manager]
      kinds: [Kyma.operator.kyma-project.io, Manifest.operator.kyma-project.io]
    applies:
      method: server-side-forced
      adds:
        labels: [operator.kyma-project.io/managed-by, operator.kyma-project.io/watched-by, app.kubernetes.io/component, app.kubernetes.io/part-of]
        annotations: ["*operator.kyma-project.io/owned-by", operator.kyma-project.io/managed-by-reconciler-disclaimer]
  judgeStatus: true
  allow:
  - kinds: [Kyma.operator.kyma-project.io]
    fields: [.spec, .metadata.annotations.kubectl.kubernetes.io/last-applied-configuration]
  # In the control plane, the environment broker makes and deletes each Kyma.
  - users: ["system:serviceaccount:kcp-system:*"]
    kinds: [Kyma.operator.kyma-project.io]
    namespaces: [kcp-system]
  - managers: [kyma-env-broker]
    users: ["system:serviceaccount:kcp-system:*"]
    kinds: [Kyma.operator.kyma-project.io]
    namespaces: [kcp-system]
  component:
    annotations:
    - deprecated-operator.kyma-project.io/owned-by
    - operator.kyma-project.io/owned-by
  pause:
    kinds: [Kyma.operator.kyma-project.io, Manifest.operator.kyma-project.io]
    labels: [operator.kyma-project.io/skip-reconciliation=true]
    # In the runtime cluster the label pauses nothing.
    onlyWith:
      labels: [operator.kyma-project.io/managed-by=lifecycle-manager]
