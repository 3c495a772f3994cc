apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: argocd
  annotations:
    kubernetes.io/description: Argo CD's application controller
spec:
  managed:
    annotations: [argocd.argoproj.io/tracking-id]
    heldByOwnerOn:
    # Argo CD can track by this label, which most charts set too.
    - labels: [app.kubernetes.io/instance, argocd.argoproj.io/instance]
    # It puts no marker on a CRD.
    - kinds: [CustomResourceDefinition.apiextensions.k8s.io]
  owner:
    managers: [argocd-controller, argocd-application-controller, argocd]
    applies:
      forces: true
      lastManifestIn: kubectl.kubernetes.io/last-applied-configuration
  pause:
    kinds: [Application.argoproj.io]
    annotations: [argocd.argoproj.io/skip-reconcile=true]
  component:
    # The value is APPLICATION:GROUP/KIND:NAMESPACE/NAME.
    annotations: [argocd.argoproj.io/tracking-id]
    labels: [argocd.argoproj.io/instance, app.kubernetes.io/instance]
    cutAt: ":"
