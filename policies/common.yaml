# Every preset starts with this.
logValuesOf:
- .spec.replicas
- .spec.*containers[*].image
- .spec.*containers[*].resources
- .spec.*initContainers[*].image
- .spec.*initContainers[*].resources
- .spec.ephemeralContainers[*].image
owner:
  transient:
  # Kubernetes takes its own finalizers off, also where the owner holds them.
  - kinds: [PersistentVolumeClaim, PersistentVolume, Service]
    fields:
    - .metadata.finalizers[="kubernetes.io/*-protection"]
    - .metadata.finalizers[="service.kubernetes.io/load-balancer-cleanup"]
  # An owner's replace removes it, and Kubernetes puts it back at once.
  - kinds: [Deployment.apps]
    fields: [.metadata.annotations.deployment.kubernetes.io/revision]
allow:
# Kubernetes' own writers.
- managers:
  - kube-controller-manager
  - kube-scheduler
  - kube-apiserver
  - kubelet
  - clusterrole-aggregation-controller
  - api-priority-and-fairness-config-*
  - validatingadmissionpolicy-status
  - k3s
  users:
  - system:kube-*
  - system:apiserver
  - system:node:*
  - system:k3s-*
  - system:serviceaccount:kube-system:*
# Deletes, scale writes and removed finalizers carry no manager name, so the
# controllers that make them are listed by user. A wildcard would let in every
# add-on that runs in kube-system.
- users:
  - system:apiserver
  - system:kube-controller-manager
  - system:kube-scheduler
  # On Gardener, these two run as ServiceAccounts.
  - system:serviceaccount:kube-system:kube-controller-manager
  - system:serviceaccount:kube-system:kube-scheduler
  - system:serviceaccount:kube-system:attachdetach-controller
  - system:serviceaccount:kube-system:bootstrap-signer
  - system:serviceaccount:kube-system:certificate-controller
  - system:serviceaccount:kube-system:clusterrole-aggregation-controller
  - system:serviceaccount:kube-system:cronjob-controller
  - system:serviceaccount:kube-system:daemon-set-controller
  - system:serviceaccount:kube-system:deployment-controller
  - system:serviceaccount:kube-system:device-taint-eviction-controller
  - system:serviceaccount:kube-system:disruption-controller
  - system:serviceaccount:kube-system:endpoint-controller
  - system:serviceaccount:kube-system:endpointslice-controller
  - system:serviceaccount:kube-system:endpointslicemirroring-controller
  - system:serviceaccount:kube-system:ephemeral-volume-controller
  - system:serviceaccount:kube-system:expand-controller
  - system:serviceaccount:kube-system:generic-garbage-collector
  - system:serviceaccount:kube-system:horizontal-pod-autoscaler
  - system:serviceaccount:kube-system:job-controller
  - system:serviceaccount:kube-system:legacy-service-account-token-cleaner
  - system:serviceaccount:kube-system:namespace-controller
  - system:serviceaccount:kube-system:node-controller
  - system:serviceaccount:kube-system:persistent-volume-binder
  - system:serviceaccount:kube-system:pod-garbage-collector
  - system:serviceaccount:kube-system:podcertificaterequestcleaner
  - system:serviceaccount:kube-system:pv-protection-controller
  - system:serviceaccount:kube-system:pvc-protection-controller
  - system:serviceaccount:kube-system:replicaset-controller
  - system:serviceaccount:kube-system:replication-controller
  - system:serviceaccount:kube-system:resource-claim-controller
  - system:serviceaccount:kube-system:resourcequota-controller
  - system:serviceaccount:kube-system:root-ca-cert-publisher
  - system:serviceaccount:kube-system:route-controller
  - system:serviceaccount:kube-system:selinux-warning-controller
  - system:serviceaccount:kube-system:service-account-controller
  - system:serviceaccount:kube-system:service-cidrs-controller
  - system:serviceaccount:kube-system:service-controller
  - system:serviceaccount:kube-system:statefulset-controller
  - system:serviceaccount:kube-system:token-cleaner
  - system:serviceaccount:kube-system:ttl-after-finished-controller
  - system:serviceaccount:kube-system:ttl-controller
  - system:serviceaccount:kube-system:validatingadmissionpolicy-status-controller
  - system:serviceaccount:kube-system:volumeattributesclass-protection-controller
# A kubelet deletes a pod once it has stopped.
- users: ["system:node:*"]
  kinds: [Pod]
# Cloud controllers set a load balancer's address and finalizer, and initialise nodes.
- users: [k3s-cloud-controller-manager, "eks:cloud-controller-manager"]
  kinds: [Service, Node]
# Well-known programs put their CA into the objects through which the API server calls them.
- managers:
  - cert-manager-cainjector
  - cainjector
  - kube-webhook-certgen
  - service-ca-operator
  - pilot-discovery
  - gatekeeper
  - external-secrets
  - keda
  - vault-k8s
  - fieldwatch
  kinds:
  - ValidatingWebhookConfiguration.admissionregistration.k8s.io
  - MutatingWebhookConfiguration.admissionregistration.k8s.io
  - CustomResourceDefinition.apiextensions.k8s.io
  - APIService.apiregistration.k8s.io
  fields: [".webhooks[*].clientConfig.caBundle", .spec.conversion.webhook.clientConfig.caBundle, .spec.caBundle]
# With self-managed certificates, fieldwatch fills the Secret that its chart makes.
- managers: [fieldwatch]
  kinds: [Secret]
  names: ["*-self-managed-ca"]
  fields: [.data]
# Its replicas share the owners' users through a ConfigMap that its chart makes.
- managers: [fieldwatch]
  kinds: [ConfigMap]
  names: ["*-owner-users"]
  fields: [.data]
# Gatekeeper and the External Secrets Operator fill their own certificates' Secrets.
- managers: [gatekeeper, external-secrets]
  kinds: [Secret]
  names: [gatekeeper-webhook-server-cert, "*external-secrets*-webhook"]
  fields: [.data.ca.crt, .data.ca.key, .data.tls.crt, .data.tls.key]
# OpenShift gives each ServiceAccount a pull secret.
- managers: [openshift.io/image-registry-pull-secrets_service-account-controller]
  kinds: [ServiceAccount]
  fields: [.imagePullSecrets, .secrets, .metadata.annotations.openshift.io/*]
