apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: kubectl
  annotations:
    kubernetes.io/description: kubectl apply, client-side or server-side; not part of auto
spec:
  managed:
    heldByOwner: true
  owner:
    managers: [kubectl-client-side-apply, kubectl, kubectl-last-applied]
    runByPeople: true
    applies:
      lastManifestIn: kubectl.kubernetes.io/last-applied-configuration
    transient:
    - kinds: ["*"]
      fields: [.metadata.annotations.kubectl.kubernetes.io/last-applied-configuration]
