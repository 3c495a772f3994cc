# Denies the gate's account every write that is not a dry run. It must be in force before the account has any role.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fieldwatch-gate
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: ["*"]
  matchConditions:
  # install.sh waits until its own dry run of the probe is denied.
  - name: is-the-gate-or-the-probe
    expression: >-
      request.userInfo.username == 'system:serviceaccount:fieldwatch-gate:fieldwatch-gate' ||
      (has(request.namespace) && request.namespace == 'fieldwatch-gate' && has(request.name) && request.name == 'probe')
  validations:
  # Some subresources, such as exec, act even in a dry run.
  - expression: has(request.dryRun) && request.dryRun && (!has(request.subResource) || request.subResource == '')
    message: the account fieldwatch-gate may only preview
    reason: Forbidden
  - expression: "!has(request.namespace) || request.namespace != 'fieldwatch-gate'"
    message: the policy fieldwatch-gate is in force
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fieldwatch-gate
spec:
  policyName: fieldwatch-gate
  validationActions: [Deny]
