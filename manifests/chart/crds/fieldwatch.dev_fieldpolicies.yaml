---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fieldpolicies.fieldwatch.dev
spec:
  group: fieldwatch.dev
  names:
    categories:
    - fieldwatch
    kind: FieldPolicy
    listKind: FieldPolicyList
    plural: fieldpolicies
    singular: fieldpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.owner.managers[0]
      name: Owner
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FieldPolicy says which objects a controller manages, and who
          else may write to them.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the policy.
            properties:
              allow:
                description: allow lists the other writers that are expected.
                items:
                  description: Rule allows the writes that match every key that it
                    gives.
                  minProperties: 1
                  properties:
                    fields:
                      description: |-
                        fields limits the rule to these paths and all below them. Without, it
                        covers every field, and creating and deleting too.
                      items:
                        pattern: ^\..
                        type: string
                      type: array
                    groups:
                      description: groups match when the user is in any of them.
                      items:
                        minLength: 1
                        type: string
                      type: array
                    kinds:
                      description: kinds are written as Kind.group, or as Kind in
                        the core group.
                      items:
                        minLength: 1
                        type: string
                      type: array
                    managers:
                      description: managers are field manager names. A client picks
                        its own, so give users too.
                      items:
                        minLength: 1
                        type: string
                      type: array
                    users:
                      description: users are authenticated user names.
                      items:
                        minLength: 1
                        type: string
                      type: array
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              component:
                description: component says where to find the module or release that
                  an object belongs to.
                properties:
                  annotations:
                    description: annotations are annotation keys.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  cutAt:
                    description: cutAt drops this text and all after it from the name.
                    type: string
                  labels:
                    description: labels are label keys.
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
              logValues:
                description: |-
                  logValues adds each field's old and new value to records, cut to 256
                  bytes. Secrets and last-applied annotations are always left out.
                type: boolean
              managed:
                description: managed picks the objects that the policy judges.
                properties:
                  annotations:
                    description: annotations are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                  except:
                    description: except leaves out objects with these markers, such
                      as those of another owner.
                    properties:
                      annotations:
                        description: annotations are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                      labels:
                        description: labels are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  heldByOwner:
                    description: heldByOwner also picks objects in which one of the
                      owner's managers holds a field.
                    type: boolean
                  labels:
                    description: labels are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
                x-kubernetes-validations:
                - message: give labels, annotations or heldByOwner
                  rule: (has(self.labels) && size(self.labels) > 0) || (has(self.annotations)
                    && size(self.annotations) > 0) || (has(self.heldByOwner) && self.heldByOwner)
              owner:
                description: owner is the controller that manages those objects.
                properties:
                  managers:
                    description: managers are the owner's field manager names.
                    items:
                      minLength: 1
                      type: string
                    minItems: 1
                    type: array
                  users:
                    description: |-
                      users are who the owner authenticates as. With them, a write is the
                      owner's when its user is; without, when its manager name is.
                    items:
                      minLength: 1
                      type: string
                    type: array
                required:
                - managers
                type: object
              pause:
                description: pause lists the markers that stop the owner from reconciling
                  an object.
                properties:
                  annotations:
                    description: annotations are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                  kinds:
                    description: kinds limits the markers to the kinds on which they
                      have that effect.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  labels:
                    description: labels are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
            required:
            - managed
            - owner
            type: object
          status:
            description: status says whether the policy can be used.
            properties:
              conditions:
                description: conditions has one of type Ready, whose message says
                  what is wrong.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
