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
  allow:
  # Flux's own name for a manual edit that it leaves in place.
  - managers: [flux-client-side-apply]
  component:
    labels: [helm.toolkit.fluxcd.io/name, kustomize.toolkit.fluxcd.io/name]
  pause:
    labels: &pauses
    - kustomize.toolkit.fluxcd.io/reconcile=disabled
    - helm.toolkit.fluxcd.io/driftDetection=disabled
    annotations: *pauses
