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
    - jsonPath: .status.conditions[?(@.type=="Bound")].status
      name: Bound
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
                    names:
                      description: names limits the rule to objects with these names.
                      items:
                        minLength: 1
                        type: string
                      type: array
                    namespaces:
                      description: namespaces limits the rule to objects in these
                        namespaces.
                      items:
                        minLength: 1
                        type: string
                      type: array
                    sharedNames:
                      description: |-
                        sharedNames says that other users write under these manager names too, as
                        with kubectl's. Their writes are then unexpected as any other, and not wrong-user.
                      type: boolean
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
                  namespaceIn:
                    description: |-
                      namespaceIn are the keys of labels or annotations with the component's own namespace.
                      They tell two components of one name apart when an object moves between them.
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
              extends:
                description: |-
                  extends names a preset to start from. This policy's lists are added to the preset's.
                  The name kubernetes gives only what all presets share, which allows Kubernetes' own writers.
                minLength: 1
                type: string
              judgeStatus:
                description: |-
                  judgeStatus holds programs' writes through the status subresource to the allow list too.
                  Without it, they are expected as long as they take nothing from the owner.
                type: boolean
              logValues:
                description: |-
                  logValues adds each field's old and new value to records, cut to 256
                  bytes. Secrets and last-applied annotations are always left out.
                type: boolean
              logValuesOf:
                description: logValuesOf does the same for these paths and all below
                  them.
                items:
                  pattern: ^\..
                  type: string
                type: array
              managed:
                description: managed picks the objects that the policy judges. It
                  is needed unless a preset is extended.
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
                      ignoreCase:
                        description: ignoreCase compares the values in any letter
                          case.
                        type: boolean
                      labels:
                        description: labels are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  exceptHeldBy:
                    description: exceptHeldBy leaves out objects in which one of these
                      managers holds a field, and the owner none.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  heldByOwner:
                    description: heldByOwner also picks objects in which one of the
                      owner's managers holds a field.
                    type: boolean
                  heldByOwnerOn:
                    description: heldByOwnerOn is heldByOwner for these objects alone.
                      It suits a marker that others set too.
                    items:
                      description: Objects are those that fit every key that is given.
                      minProperties: 1
                      properties:
                        annotations:
                          description: annotations are written as "key" or "key=value".
                          items:
                            minLength: 1
                            type: string
                          type: array
                        except:
                          description: except leaves out the objects that have one
                            of these markers.
                          properties:
                            annotations:
                              description: annotations are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                            ignoreCase:
                              description: ignoreCase compares the values in any letter
                                case.
                              type: boolean
                            labels:
                              description: labels are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                          type: object
                        exceptKinds:
                          description: exceptKinds leaves out these kinds.
                          items:
                            minLength: 1
                            type: string
                          type: array
                        ignoreCase:
                          description: ignoreCase compares the values in any letter
                            case.
                          type: boolean
                        kinds:
                          description: kinds are written as Kind.group, or as Kind
                            in the core group.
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
                        managers:
                          description: managers limits it to objects in which one
                            of these holds a field.
                          items:
                            minLength: 1
                            type: string
                          type: array
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  ignoreCase:
                    description: ignoreCase compares the values in any letter case.
                    type: boolean
                  labels:
                    description: labels are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
              optInLabels:
                description: |-
                  optInLabels are the labels, besides fieldwatch.dev/audit, by which users opt an object in, as "key" or "key=value".
                  It is no finding when someone adds one. The chart's selectors are added to the policies that the chart names.
                items:
                  minLength: 1
                  type: string
                type: array
              owner:
                description: owner is the controller that manages those objects. It
                  is needed unless a preset is extended.
                properties:
                  applies:
                    description: applies says how the owner writes its objects. Previews
                      and plans rehearse its next apply by it.
                    properties:
                      adds:
                        description: adds are the keys of the labels and annotations
                          that the owner adds to its manifests. They may have wildcards.
                        properties:
                          annotations:
                            description: annotations are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                          ignoreCase:
                            description: ignoreCase compares the values in any letter
                              case.
                            type: boolean
                          labels:
                            description: labels are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                        type: object
                      addsToTemplates:
                        description: addsToTemplates says that the owner puts what
                          it adds into the templates of pods, jobs and claims too.
                        type: boolean
                      createsOnly:
                        description: |-
                          createsOnly are markers in a manifest under which the owner creates the object, and then leaves it alone.
                          On the live object they mean nothing.
                        properties:
                          annotations:
                            description: annotations are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                          ignoreCase:
                            description: ignoreCase compares the values in any letter
                              case.
                            type: boolean
                          labels:
                            description: labels are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                        type: object
                      forces:
                        description: forces says that the owner wins conflicts wherever
                          it applies server-side.
                        type: boolean
                      keeps:
                        description: keeps are the fields whose live values the owner
                          keeps.
                        items:
                          description: Keep names fields whose live values an owner
                            keeps, whatever its manifest says.
                          minProperties: 1
                          properties:
                            annotations:
                              description: annotations are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                            except:
                              description: except leaves out the objects that have
                                one of these markers.
                              properties:
                                annotations:
                                  description: annotations are written as "key" or
                                    "key=value".
                                  items:
                                    minLength: 1
                                    type: string
                                  type: array
                                ignoreCase:
                                  description: ignoreCase compares the values in any
                                    letter case.
                                  type: boolean
                                labels:
                                  description: labels are written as "key" or "key=value".
                                  items:
                                    minLength: 1
                                    type: string
                                  type: array
                              type: object
                            exceptKinds:
                              description: exceptKinds leaves out these kinds.
                              items:
                                minLength: 1
                                type: string
                              type: array
                            fields:
                              description: fields are paths as records show them,
                                and cover all below them.
                              items:
                                pattern: ^\..
                                type: string
                              minItems: 1
                              type: array
                            ignoreCase:
                              description: ignoreCase compares the values in any letter
                                case.
                              type: boolean
                            kinds:
                              description: kinds are written as Kind.group, or as
                                Kind in the core group.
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
                            managers:
                              description: managers limits it to objects in which
                                one of these holds a field.
                              items:
                                minLength: 1
                                type: string
                              type: array
                            when:
                              description: when limits the rule. Without it, the owner
                                keeps even a field's absence.
                              enum:
                              - set
                              - unsent
                              - autoscaled
                              type: string
                          required:
                          - fields
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      lastManifestIn:
                        description: lastManifestIn is the annotation in which the
                          owner keeps its last manifest.
                        type: string
                      method:
                        description: method is the owner's way to apply. Without it,
                          the owner's entries in managedFields tell.
                        enum:
                        - server-side
                        - server-side-forced
                        - three-way
                        - two-way
                        - replace
                        - none
                        type: string
                      needsLastManifest:
                        description: needsLastManifest says that the owner fails on
                          an object that has lost that annotation, and has others.
                        type: boolean
                      replacesAs:
                        description: replacesAs are the owner's names for a replace.
                          An object in which it has only these is taken to be replaced.
                        items:
                          minLength: 1
                          type: string
                        type: array
                      replacesMetadata:
                        description: replacesMetadata says that a replace also removes
                          the labels, annotations and finalizers that others added.
                        type: boolean
                    type: object
                  frontEnd:
                    description: frontEnd is a program through which people write,
                      such as the owner's web interface.
                    properties:
                      log:
                        description: log says where the person's name is to be found,
                          as in "Argo CD's own log".
                        type: string
                      users:
                        description: users are who it authenticates as.
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  governedBy:
                    description: governedBy are the kinds of resource that tell the
                      owner how to apply an object. Previews and plans read them.
                    items:
                      description: Governor is a kind of resource that tells an owner
                        how to apply other objects.
                      enum:
                      - Application.argoproj.io
                      - Kustomization.kustomize.toolkit.fluxcd.io
                      - HelmRelease.helm.toolkit.fluxcd.io
                      - ManagedResource.resources.gardener.cloud
                      type: string
                    type: array
                  holdsMarker:
                    description: |-
                      holdsMarker finds an owner that writes under the name of whatever program it is built into. On
                      an object where none of its managers holds a field, the holder of one of these markers counts as one.
                    properties:
                      annotations:
                        description: annotations are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                      ignoreCase:
                        description: ignoreCase compares the values in any letter
                          case.
                        type: boolean
                      labels:
                        description: labels are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  managers:
                    description: managers are the owner's field manager names.
                    items:
                      minLength: 1
                      type: string
                    minItems: 1
                    type: array
                  managersOn:
                    description: managersOn are further names, which are the owner's
                      on some kinds only.
                    items:
                      description: ManagersOn suits a name that other programs use
                        too, such as "manager".
                      properties:
                        kinds:
                          description: kinds are written as Kind.group, or as Kind
                            in the core group.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        managers:
                          description: managers are field manager names.
                          items:
                            type: string
                          minItems: 1
                          type: array
                      required:
                      - kinds
                      - managers
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  reverts:
                    description: reverts says what the owner undoes besides changes
                      to the fields that it sends. Outlooks rest on it.
                    properties:
                      additionsOf:
                        description: additionsOf are the managers whose added fields
                          the owner removes, as Flux does with kubectl's.
                        items:
                          minLength: 1
                          type: string
                        type: array
                      noAdditionsOn:
                        description: noAdditionsOn are markers on which neither of
                          those holds.
                        properties:
                          annotations:
                            description: annotations are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                          ignoreCase:
                            description: ignoreCase compares the values in any letter
                              case.
                            type: boolean
                          labels:
                            description: labels are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                        type: object
                      nothingOn:
                        description: nothingOn are markers of objects that the owner
                          creates, and then leaves alone.
                        properties:
                          annotations:
                            description: annotations are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                          ignoreCase:
                            description: ignoreCase compares the values in any letter
                              case.
                            type: boolean
                          labels:
                            description: labels are written as "key" or "key=value".
                            items:
                              minLength: 1
                              type: string
                            type: array
                        type: object
                      perhapsNothingOn:
                        description: perhapsNothingOn are objects that the owner may
                          have been told to leave alone. Outlooks predict nothing
                          for them.
                        items:
                          description: Objects are those that fit every key that is
                            given.
                          minProperties: 1
                          properties:
                            annotations:
                              description: annotations are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                            except:
                              description: except leaves out the objects that have
                                one of these markers.
                              properties:
                                annotations:
                                  description: annotations are written as "key" or
                                    "key=value".
                                  items:
                                    minLength: 1
                                    type: string
                                  type: array
                                ignoreCase:
                                  description: ignoreCase compares the values in any
                                    letter case.
                                  type: boolean
                                labels:
                                  description: labels are written as "key" or "key=value".
                                  items:
                                    minLength: 1
                                    type: string
                                  type: array
                              type: object
                            exceptKinds:
                              description: exceptKinds leaves out these kinds.
                              items:
                                minLength: 1
                                type: string
                              type: array
                            ignoreCase:
                              description: ignoreCase compares the values in any letter
                                case.
                              type: boolean
                            kinds:
                              description: kinds are written as Kind.group, or as
                                Kind in the core group.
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
                            managers:
                              description: managers limits it to objects in which
                                one of these holds a field.
                              items:
                                minLength: 1
                                type: string
                              type: array
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      wholeObjects:
                        description: |-
                          wholeObjects says that the owner replaces objects, and so removes all
                          that anyone added outside metadata and status.
                        type: boolean
                    type: object
                  runByPeople:
                    description: |-
                      runByPeople says that the owner is a tool such as Helm, whose users run kubectl too.
                      Their writes under any other manager name are then not the owner's.
                    type: boolean
                  transient:
                    description: |-
                      transient are fields that come and go in the owner's normal work, such as a request that it removes when it is done.
                      It is no finding when the owner and an allowed writer take them from each other.
                    items:
                      description: FieldsOn are some fields of some objects.
                      minProperties: 1
                      properties:
                        annotations:
                          description: annotations are written as "key" or "key=value".
                          items:
                            minLength: 1
                            type: string
                          type: array
                        except:
                          description: except leaves out the objects that have one
                            of these markers.
                          properties:
                            annotations:
                              description: annotations are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                            ignoreCase:
                              description: ignoreCase compares the values in any letter
                                case.
                              type: boolean
                            labels:
                              description: labels are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                          type: object
                        exceptKinds:
                          description: exceptKinds leaves out these kinds.
                          items:
                            minLength: 1
                            type: string
                          type: array
                        fields:
                          description: fields are paths as records show them, and
                            cover all below them.
                          items:
                            pattern: ^\..
                            type: string
                          minItems: 1
                          type: array
                        ignoreCase:
                          description: ignoreCase compares the values in any letter
                            case.
                          type: boolean
                        kinds:
                          description: kinds are written as Kind.group, or as Kind
                            in the core group.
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
                        managers:
                          description: managers limits it to objects in which one
                            of these holds a field.
                          items:
                            minLength: 1
                            type: string
                          type: array
                      required:
                      - fields
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  users:
                    description: |-
                      users are who the owner authenticates as. With them, a write is the
                      owner's when its user is; without, when its manager name is.
                    items:
                      minLength: 1
                      type: string
                    type: array
                type: object
              pause:
                description: pause lists the markers that stop the owner from reconciling
                  an object.
                properties:
                  also:
                    description: also are further markers, each with kinds of its
                      own.
                    items:
                      description: Objects are those that fit every key that is given.
                      minProperties: 1
                      properties:
                        annotations:
                          description: annotations are written as "key" or "key=value".
                          items:
                            minLength: 1
                            type: string
                          type: array
                        except:
                          description: except leaves out the objects that have one
                            of these markers.
                          properties:
                            annotations:
                              description: annotations are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                            ignoreCase:
                              description: ignoreCase compares the values in any letter
                                case.
                              type: boolean
                            labels:
                              description: labels are written as "key" or "key=value".
                              items:
                                minLength: 1
                                type: string
                              type: array
                          type: object
                        exceptKinds:
                          description: exceptKinds leaves out these kinds.
                          items:
                            minLength: 1
                            type: string
                          type: array
                        ignoreCase:
                          description: ignoreCase compares the values in any letter
                            case.
                          type: boolean
                        kinds:
                          description: kinds are written as Kind.group, or as Kind
                            in the core group.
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
                        managers:
                          description: managers limits it to objects in which one
                            of these holds a field.
                          items:
                            minLength: 1
                            type: string
                          type: array
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  annotations:
                    description: annotations are written as "key" or "key=value".
                    items:
                      minLength: 1
                      type: string
                    type: array
                  appliesDespite:
                    description: appliesDespite are the markers that stop only a part
                      of the owner's work. Its next apply goes ahead.
                    properties:
                      annotations:
                        description: annotations are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                      ignoreCase:
                        description: ignoreCase compares the values in any letter
                          case.
                        type: boolean
                      labels:
                        description: labels are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  ignoreCase:
                    description: ignoreCase compares the values in any letter case.
                    type: boolean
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
                  onlyWith:
                    description: onlyWith limits the markers to objects that also
                      have one of these.
                    properties:
                      annotations:
                        description: annotations are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                      ignoreCase:
                        description: ignoreCase compares the values in any letter
                          case.
                        type: boolean
                      labels:
                        description: labels are written as "key" or "key=value".
                        items:
                          minLength: 1
                          type: string
                        type: array
                    type: object
                  suspendKinds:
                    description: suspendKinds are the kinds that spec.suspend pauses.
                    items:
                      minLength: 1
                      type: string
                    type: array
                  switches:
                    description: switches are other fields that pause an object, as
                      spec.suspend does.
                    items:
                      description: Switch is a true-or-false field that pauses objects
                        of some kinds.
                      properties:
                        field:
                          description: field is a path below .spec through maps alone,
                            such as .spec.paused.
                          pattern: ^\.spec(\.[^.*\[]+)+$
                          type: string
                        kinds:
                          description: kinds are written as Kind.group, or as Kind
                            in the core group.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        value:
                          description: value is the one that pauses. A field that
                            is absent pauses nothing.
                          type: boolean
                      required:
                      - field
                      - kinds
                      - value
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
            x-kubernetes-validations:
            - message: give labels, annotations or heldByOwner under managed, or extend
                a preset
              rule: has(self.extends) && self.extends != 'kubernetes' || has(self.managed)
                && (has(self.managed.labels) && size(self.managed.labels) > 0 || has(self.managed.annotations)
                && size(self.managed.annotations) > 0 || has(self.managed.heldByOwner)
                && self.managed.heldByOwner || has(self.managed.heldByOwnerOn))
            - message: give owner.managers, or extend a preset
              rule: has(self.extends) && self.extends != 'kubernetes' || has(self.owner)
                && has(self.owner.managers)
          status:
            description: status says whether the policy can be used.
            properties:
              conditions:
                description: |-
                  conditions has one of type Ready, whose message says what is wrong. A policy also has one
                  of type Bound, which is false while no binding names it, and it therefore has no effect.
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
