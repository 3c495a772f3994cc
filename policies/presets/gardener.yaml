apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: gardener
  annotations:
    kubernetes.io/description: Gardener's resource manager, gardenlet and operator
spec:
  managed:
    labels: [resources.gardener.cloud/managed-by]
    annotations: [resources.gardener.cloud/origin]
    # A ManagedResource need not have a marker. Gardener also writes to Nodes and Shoots, which are not its own.
    heldByOwnerOn:
    - kinds: [ManagedResource.resources.gardener.cloud]
  owner:
    managers: [gardener-resource-manager, gardenlet, gardener-operator]
    reverts: {wholeObjects: true}
    applies:
      method: replace
      adds:
        annotations: [resources.gardener.cloud/description]
  component:
    annotations: [resources.gardener.cloud/origin]
  pause:
    # On any other object the annotation pauses nothing.
    kinds: [ManagedResource.resources.gardener.cloud]
    annotations:
    - resources.gardener.cloud/ignore=1
    - resources.gardener.cloud/ignore=t
    - resources.gardener.cloud/ignore=T
    - resources.gardener.cloud/ignore=true
    - resources.gardener.cloud/ignore=TRUE
    - resources.gardener.cloud/ignore=True
