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
    reverts:
      wholeObjects: true
      # The resource manager takes its description off an object whose manifest says to ignore it.
      perhapsNothingOn:
      - annotations: [resources.gardener.cloud/origin]
        except: {annotations: [resources.gardener.cloud/description]}
    applies:
      method: replace
      adds:
        labels: [shoot.gardener.cloud/no-cleanup]
        annotations: [resources.gardener.cloud/description]
      addsToTemplates: true
      createsOnly:
        annotations: &ignore
        - resources.gardener.cloud/ignore=1
        - resources.gardener.cloud/ignore=t
        - resources.gardener.cloud/ignore=T
        - resources.gardener.cloud/ignore=true
        - resources.gardener.cloud/ignore=TRUE
        - resources.gardener.cloud/ignore=True
      keeps:
      - kinds: &workloads [Deployment.apps, StatefulSet.apps, DaemonSet.apps, Job.batch, CronJob.batch]
        fields: [".spec.*template.metadata.annotations.kubectl.kubernetes.io/restartedAt"]
        when: set
      - kinds: *workloads
        annotations: [resources.gardener.cloud/preserve-resources=true]
        fields: [".spec.*.containers[*].resources.*.cpu", ".spec.*.containers[*].resources.*.memory"]
        when: set
      - kinds: &scalable [Deployment.apps, StatefulSet.apps]
        annotations: [resources.gardener.cloud/preserve-replicas=true]
        fields: [.spec.replicas]
      - kinds: *scalable
        fields: [.spec.replicas]
        when: unsent
      - kinds: *scalable
        fields: [.spec.replicas]
        when: autoscaled
      - kinds: [StatefulSet.apps]
        fields: [.spec.volumeClaimTemplates]
      - kinds: [Job.batch]
        fields: [.spec.selector, .spec.template.metadata.labels.*]
        when: unsent
      - kinds: [Service]
        fields: [".spec.ports[*].nodePort", .spec.loadBalancerIP]
        when: unsent
      - kinds: [ServiceAccount]
        fields: [.secrets, .imagePullSecrets]
    governedBy: [ManagedResource.resources.gardener.cloud]
  component:
    annotations: [resources.gardener.cloud/origin]
  pause:
    # On any other live object the annotation pauses nothing.
    kinds: [ManagedResource.resources.gardener.cloud]
    annotations: *ignore
