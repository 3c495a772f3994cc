apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: flux
  annotations:
    kubernetes.io/description: Flux's kustomize-controller and helm-controller
spec:
  managed:
    labels: [kustomize.toolkit.fluxcd.io/name, helm.toolkit.fluxcd.io/name]
  owner:
    managers: [kustomize-controller, helm-controller]
    reverts:
      additionsOf: [kubectl*, before-first-apply]
      noAdditionsOn:
        labels: [helm.toolkit.fluxcd.io/name, kustomize.toolkit.fluxcd.io/ssa=Merge]
        annotations: [kustomize.toolkit.fluxcd.io/ssa=Merge]
        ignoreCase: true
      nothingOn: &ifNotPresent
        labels: [kustomize.toolkit.fluxcd.io/ssa=IfNotPresent]
        annotations: [kustomize.toolkit.fluxcd.io/ssa=IfNotPresent]
        ignoreCase: true
    applies:
      forces: true
      createsOnly: *ifNotPresent
      adds:
        labels: ["*.toolkit.fluxcd.io/name", "*.toolkit.fluxcd.io/namespace"]
    governedBy: [HelmRelease.helm.toolkit.fluxcd.io, Kustomization.kustomize.toolkit.fluxcd.io]
  allow:
  # Flux's own name for a manual edit that it leaves in place.
  - managers: [flux-client-side-apply]
  # Its controllers keep the status and the finalizers of its own kinds.
  - managers: [gotk-*, source-controller, notification-controller, image-reflector-controller, image-automation-controller]
    kinds: ["*.toolkit.fluxcd.io"]
    fields: [.status, .metadata.finalizers]
  # They remove a finalizer with no name.
  - users: ["system:serviceaccount:flux-system:*"]
    kinds: ["*.toolkit.fluxcd.io"]
    fields: [.status, .metadata.finalizers]
  # Suspending is logged as a pause.
  - kinds: ["*.toolkit.fluxcd.io"]
    fields: [.spec.suspend]
  # The flux command asks for a reconcile, and bootstraps Flux.
  - managers: [flux]
    kinds: ["*.toolkit.fluxcd.io"]
    fields: [.metadata.annotations.reconcile.fluxcd.io/*]
  - managers: [flux]
    namespaces: [flux-system]
    names: [flux-system, "*-controller", "allow-*", webhook-receiver, "critical-pods*"]
  - managers: [flux]
    kinds: [Namespace, ClusterRole.rbac.authorization.k8s.io, ClusterRoleBinding.rbac.authorization.k8s.io, CustomResourceDefinition.apiextensions.k8s.io]
    names: ["*flux-system", "*.toolkit.fluxcd.io"]
  component:
    labels: [helm.toolkit.fluxcd.io/name, kustomize.toolkit.fluxcd.io/name]
    namespaceIn: [helm.toolkit.fluxcd.io/namespace, kustomize.toolkit.fluxcd.io/namespace]
  pause:
    labels: &pauses
    - kustomize.toolkit.fluxcd.io/reconcile=disabled
    - kustomize.toolkit.fluxcd.io/ssa=Ignore
    - helm.toolkit.fluxcd.io/driftDetection=disabled
    annotations: *pauses
    ignoreCase: true
    suspendKinds: ["*.toolkit.fluxcd.io"]
    # It stops the correction of drift, and not an upgrade.
    appliesDespite:
      labels: [helm.toolkit.fluxcd.io/driftDetection]
      annotations: [helm.toolkit.fluxcd.io/driftDetection]
