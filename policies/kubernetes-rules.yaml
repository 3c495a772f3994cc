# Kubernetes' own writers. Every preset starts with these rules.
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
  - system:serviceaccount:kube-system:cronjob-controller
  - system:serviceaccount:kube-system:daemon-set-controller
  - system:serviceaccount:kube-system:deployment-controller
  - system:serviceaccount:kube-system:endpoint-controller
  - system:serviceaccount:kube-system:endpointslice-controller
  - system:serviceaccount:kube-system:endpointslicemirroring-controller
  - system:serviceaccount:kube-system:generic-garbage-collector
  - system:serviceaccount:kube-system:horizontal-pod-autoscaler
  - system:serviceaccount:kube-system:job-controller
  - system:serviceaccount:kube-system:namespace-controller
  - system:serviceaccount:kube-system:node-controller
  - system:serviceaccount:kube-system:persistent-volume-binder
  - system:serviceaccount:kube-system:pod-garbage-collector
  - system:serviceaccount:kube-system:pv-protection-controller
  - system:serviceaccount:kube-system:pvc-protection-controller
  - system:serviceaccount:kube-system:replicaset-controller
  - system:serviceaccount:kube-system:replication-controller
  - system:serviceaccount:kube-system:service-controller
  - system:serviceaccount:kube-system:statefulset-controller
  - system:serviceaccount:kube-system:ttl-after-finished-controller
# A kubelet deletes a pod once it has stopped.
- users: ["system:node:*"]
  kinds: [Pod]
