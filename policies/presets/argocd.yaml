apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: argocd
  annotations:
    kubernetes.io/description: Argo CD's application controller
spec:
  managed:
    annotations: [argocd.argoproj.io/tracking-id]
  owner:
    managers: [argocd-controller, argocd-application-controller]
  component:
    # The value is APPLICATION:GROUP/KIND:NAMESPACE/NAME.
    annotations: [argocd.argoproj.io/tracking-id]
    cutAt: ":"
