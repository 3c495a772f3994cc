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
    # A person's kubectl apply strips the tracking-id, and Argo CD goes on managing the object.
    # It also creates Namespaces that it does not manage, and its entry outlasts a move to another owner.
    - managers: [argocd-controller]
      exceptKinds: [Namespace]
      except: &otherOwners
        labels: ["*.toolkit.fluxcd.io/name", operator.kyma-project.io/managed-by, resources.gardener.cloud/managed-by]
        annotations: [meta.helm.sh/release-name]
    - managers: [argocd-application-controller]
      exceptKinds: [Namespace, Event, Event.events.k8s.io, Application.argoproj.io, AppProject.argoproj.io]
      except: *otherOwners
  owner:
    managers: [argocd-controller, argocd-application-controller, argocd]
    reverts:
      # It patches from the annotation that such an apply has overwritten. Server-side, it takes the entry over.
      additionsOf: [kubectl-client-side-apply]
    applies:
      forces: true
      adds:
        annotations: [argocd.argoproj.io/installation-id]
      lastManifestIn: kubectl.kubernetes.io/last-applied-configuration
      replacesAs: [argocd-application-controller, argocd]
      replacesMetadata: true
    governedBy: [Application.argoproj.io]
    transient:
    - kinds: [Application.argoproj.io]
      fields: &requests
      - .metadata.annotations.argocd.argoproj.io/refresh
      - .metadata.annotations.argocd.argoproj.io/refresh-timestamp
      - .metadata.annotations.argocd.argoproj.io/hydrate
      - .metadata.annotations.argocd.argoproj.io/hydrate-timestamp
      - .operation
      - .status.operationState
    frontEnd:
      users: &server ["system:serviceaccount:*argocd-server"]
      log: Argo CD's own log
  allow:
  # Refresh and Sync.
  - managers: [argocd-server]
    kinds: [Application.argoproj.io]
    fields: *requests
  # A write that only removes a field has no name.
  - users: *server
    kinds: [Application.argoproj.io]
    fields: *requests
  # The notifications controller notes what it has sent, and removes the note with no name.
  - managers: [argocd-notifications-controller]
    kinds: &notifying [Application.argoproj.io, AppProject.argoproj.io]
    fields: &notified [.metadata.annotations.notified.notifications.argoproj.io]
  - users: ["system:serviceaccount:*argocd-notifications-controller"]
    kinds: *notifying
    fields: *notified
  # A git webhook asks for an ApplicationSet's refresh, and that kind's controller takes the request off.
  - users: ["system:serviceaccount:*argocd-applicationset-controller"]
    kinds: [ApplicationSet.argoproj.io]
    fields: [.metadata.annotations.argocd.argoproj.io/application-set-refresh]
  pause:
    kinds: [Application.argoproj.io]
    annotations:
    - argocd.argoproj.io/skip-reconcile=true
    - argocd.argoproj.io/skip-reconcile=True
    - argocd.argoproj.io/skip-reconcile=TRUE
    - argocd.argoproj.io/skip-reconcile=t
    - argocd.argoproj.io/skip-reconcile=T
    - argocd.argoproj.io/skip-reconcile=1
    switches:
    - kinds: [Application.argoproj.io]
      field: .spec.syncPolicy.automated.enabled
      value: false
  component:
    # The value is APPLICATION:GROUP/KIND:NAMESPACE/NAME.
    annotations: [argocd.argoproj.io/tracking-id]
    labels: [argocd.argoproj.io/instance, app.kubernetes.io/instance]
    cutAt: ":"
