# Generated from the chart's default values by `make generate`. It needs cert-manager.
# It does not run until you give it a secret key, as docs/install.md shows.
apiVersion: v1
kind: Namespace
metadata:
  name: fieldwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: fieldwatch/crds/fieldwatch.dev_fieldpolicies.yaml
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
---
# Source: fieldwatch/crds/fieldwatch.dev_fieldpolicybindings.yaml
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fieldpolicybindings.fieldwatch.dev
spec:
  group: fieldwatch.dev
  names:
    categories:
    - fieldwatch
    kind: FieldPolicyBinding
    listKind: FieldPolicyBindingList
    plural: fieldpolicybindings
    singular: fieldpolicybinding
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policyName
      name: Policy
      type: string
    - jsonPath: .spec.validationActions
      name: Actions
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
        description: FieldPolicyBinding puts a FieldPolicy in force for some objects.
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
            description: spec is the binding.
            properties:
              matchResources:
                description: matchResources picks the objects. Left out, it picks
                  all that are opted in.
                properties:
                  namespaceSelector:
                    description: |-
                      namespaceSelector matches the labels of the object's namespace. A
                      Namespace is matched by its own, and other cluster-scoped objects always pass.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  objectSelector:
                    description: objectSelector matches the object's labels, before
                      or after the write.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              policyName:
                description: policyName names a FieldPolicy. Until that exists and
                  is valid, the binding has no effect.
                maxLength: 253
                minLength: 1
                type: string
              validationActions:
                default:
                - Audit
                description: |-
                  validationActions says what a finding leads to. Audit logs a record and
                  annotates the API server's audit event. Warn tells the writer. There is
                  no Deny: fieldwatch never refuses a write.
                items:
                  description: Action is what a finding leads to.
                  enum:
                  - Audit
                  - Warn
                  type: string
                minItems: 1
                type: array
                x-kubernetes-list-type: set
            required:
            - policyName
            type: object
          status:
            description: status says whether the binding is in force.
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
---
# Source: fieldwatch/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: fieldwatch
      app.kubernetes.io/instance: "fieldwatch"
      app.kubernetes.io/component: webhook
---
# Source: fieldwatch/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
---
# Source: fieldwatch/templates/path-key.yaml
apiVersion: v1
kind: Secret
metadata:
  name: fieldwatch-path
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
stringData:
  key: REPLACE-WITH-A-KEY
---
# Source: fieldwatch/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
data:
  settings.json: '{"ownerUsers":[],"policies":["kyma"]}'
---
# Source: fieldwatch/templates/owner-users.yaml
# The replicas note here who has written under the owners' names. The chart makes it, because a right to create cannot be limited to one name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fieldwatch-owner-users
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
---
# Source: fieldwatch/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
rules:
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies, fieldpolicybindings]
  verbs: [list, watch]
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies/status, fieldpolicybindings/status]
  verbs: [patch]
# The probe, which is a dry run.
- apiGroups: [fieldwatch.dev]
  resources: [fieldpolicies]
  resourceNames: [fieldwatch-probe]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
# The parents of scale writes.
- apiGroups: ["apps"]
  resources: ["deployments"]
  verbs: [get]
- apiGroups: ["apps"]
  resources: ["replicasets"]
  verbs: [get]
- apiGroups: ["apps"]
  resources: ["statefulsets"]
  verbs: [get]
- apiGroups: [""]
  resources: ["replicationcontrollers"]
  verbs: [get]
---
# Source: fieldwatch/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fieldwatch
subjects:
- kind: ServiceAccount
  name: fieldwatch
  namespace: "fieldwatch"
---
# Source: fieldwatch/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [fieldwatch-owner-users]
  verbs: [list, watch, patch]
---
# Source: fieldwatch/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fieldwatch
subjects:
- kind: ServiceAccount
  name: fieldwatch
  namespace: "fieldwatch"
---
# Source: fieldwatch/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  selector:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
    app.kubernetes.io/component: webhook
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8080, targetPort: metrics}
---
# Source: fieldwatch/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: fieldwatch
      app.kubernetes.io/instance: "fieldwatch"
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fieldwatch
        app.kubernetes.io/instance: "fieldwatch"
        app.kubernetes.io/component: webhook
      annotations:
        checksum/config: 91493620ff7a4c0748c8acaa48430a76d4f40408d06d5ed07fe6d449d185fec1
    spec:
      serviceAccountName: fieldwatch
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      enableServiceLinks: false
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: fieldwatch
            app.kubernetes.io/instance: "fieldwatch"
            app.kubernetes.io/component: webhook
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: fieldwatch
            app.kubernetes.io/instance: "fieldwatch"
            app.kubernetes.io/component: webhook
      containers:
      - name: fieldwatch
        image: "fieldwatch:dev"
        imagePullPolicy: IfNotPresent
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
        env:
        - name: GOMEMLIMIT
          value: 192MiB
        args:
        - "serve"
        - "--namespace-selector=fieldwatch.dev/audit=enabled"
        - "--object-selector=fieldwatch.dev/audit=enabled"
        - "--policy-settings=/etc/fieldwatch/config/settings.json"
        - "--webhook-address=:9443"
        - "--metrics-address=:8080"
        - "--health-address=:8081"
        - "--probe-interval=5m"
        - "--owner-users-configmap=fieldwatch/fieldwatch-owner-users"
        - "--repeat-window=1m"
        - "--shutdown-delay=5s"
        - "--path-key-file=/etc/fieldwatch/path/key"
        - "--cert-dir=/etc/fieldwatch/tls"
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
          timeoutSeconds: 3
          failureThreshold: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 3
        volumeMounts:
        - {name: config, mountPath: /etc/fieldwatch/config, readOnly: true}
        - {name: tls, mountPath: /etc/fieldwatch/tls, readOnly: true}
        - {name: path, mountPath: /etc/fieldwatch/path, readOnly: true}
      volumes:
      - name: config
        configMap: {name: fieldwatch}
      - name: tls
        secret: {secretName: fieldwatch-tls}
      - name: path
        secret: {secretName: fieldwatch-path}
---
# Source: fieldwatch/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  annotations:
    # AKS would rewrite the namespace selectors, and break the next upgrade.
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: fieldwatch/fieldwatch
webhooks:
# Everything in an opted-in namespace, and that Namespace.
- name: namespaces.fieldwatch.dev
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 2
  clientConfig:
    service:
      name: fieldwatch
      namespace: "fieldwatch"
      port: 443
      path: /audit/REPLACE-WITH-A-KEY
  matchConditions:
  - name: worth-a-review
    expression: |-
      !(request.resource.group in ['coordination.k8s.io', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io']
        || request.resource.group == '' && request.resource.resource in ['events', 'nodes']
        || request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:serviceaccount:kube-system:generic-garbage-collector']
        || request.userInfo.username == 'system:kube-controller-manager' && request.operation == 'DELETE'
        || (has(request.namespace) ? request.namespace == "fieldwatch" : request.resource.group == 'rbac.authorization.k8s.io') &&
          [oldObject == null ? object : oldObject].all(o,
          o.metadata.name.startsWith("fieldwatch") && (o.kind == 'Scale' || has(o.metadata.labels) &&
          'app.kubernetes.io/name' in o.metadata.labels && o.metadata.labels['app.kubernetes.io/name'] == 'fieldwatch'))
        || has(request.namespace) && request.namespace == "fieldwatch" && has(request.name) &&
          request.name.startsWith("sh.helm.release.v1.fieldwatch.v"))
  - name: no-policy-but-the-probe
    expression: request.resource.group != 'fieldwatch.dev' || request.dryRun
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - kube-node-lease
      - key: fieldwatch.dev/audit
        operator: In
        values:
        - enabled
  rules:
  - {scope: Namespaced, apiGroups: ["*"], apiVersions: ["*"], resources: ["*","*/status","*/scale"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Namespaced, apiGroups: [""], apiVersions: ["*"], resources: ["pods/ephemeralcontainers","pods/resize"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Cluster, apiGroups: [""], apiVersions: ["*"], resources: ["namespaces","namespaces/status","namespaces/finalize"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Cluster, apiGroups: [fieldwatch.dev], apiVersions: ["*"], resources: [fieldpolicies], operations: [CREATE]}
# Opted-in objects in the other namespaces, and cluster-scoped ones, which pass any namespace selector.
- name: objects-0.fieldwatch.dev
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 2
  clientConfig:
    service:
      name: fieldwatch
      namespace: "fieldwatch"
      port: 443
      path: /audit/REPLACE-WITH-A-KEY
  matchConditions:
  - name: worth-a-review
    expression: |-
      !(request.resource.group in ['coordination.k8s.io', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io']
        || request.resource.group == '' && request.resource.resource in ['events', 'nodes']
        || request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:serviceaccount:kube-system:generic-garbage-collector']
        || request.userInfo.username == 'system:kube-controller-manager' && request.operation == 'DELETE'
        || (has(request.namespace) ? request.namespace == "fieldwatch" : request.resource.group == 'rbac.authorization.k8s.io') &&
          [oldObject == null ? object : oldObject].all(o,
          o.metadata.name.startsWith("fieldwatch") && (o.kind == 'Scale' || has(o.metadata.labels) &&
          'app.kubernetes.io/name' in o.metadata.labels && o.metadata.labels['app.kubernetes.io/name'] == 'fieldwatch'))
        || has(request.namespace) && request.namespace == "fieldwatch" && has(request.name) &&
          request.name.startsWith("sh.helm.release.v1.fieldwatch.v"))
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - kube-node-lease
      - key: fieldwatch.dev/audit
        operator: NotIn
        values:
        - enabled
  objectSelector:
    matchExpressions:
      - key: fieldwatch.dev/audit
        operator: In
        values:
        - enabled
  rules:
  - {scope: Namespaced, apiGroups: ["*"], apiVersions: ["*"], resources: ["*","*/status"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Namespaced, apiGroups: [""], apiVersions: ["*"], resources: ["pods/ephemeralcontainers","pods/resize"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Cluster, apiGroups: [""], apiVersions: ["*"], resources: ["namespaces","namespaces/status","namespaces/finalize"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Cluster, apiGroups: ["*"], apiVersions: ["*"], resources: ["*","*/status"], operations: [CREATE, UPDATE, DELETE]}
# A Scale has no labels, so fieldwatch applies the object selector to its parent.
- name: scale-0.fieldwatch.dev
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 2
  clientConfig:
    service:
      name: fieldwatch
      namespace: "fieldwatch"
      port: 443
      path: /audit/REPLACE-WITH-A-KEY/scale
  matchConditions:
  - name: worth-a-review
    expression: |-
      !(request.resource.group in ['coordination.k8s.io', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io']
        || request.resource.group == '' && request.resource.resource in ['events', 'nodes']
        || request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:serviceaccount:kube-system:generic-garbage-collector']
        || request.userInfo.username == 'system:kube-controller-manager' && request.operation == 'DELETE'
        || (has(request.namespace) ? request.namespace == "fieldwatch" : request.resource.group == 'rbac.authorization.k8s.io') &&
          [oldObject == null ? object : oldObject].all(o,
          o.metadata.name.startsWith("fieldwatch") && (o.kind == 'Scale' || has(o.metadata.labels) &&
          'app.kubernetes.io/name' in o.metadata.labels && o.metadata.labels['app.kubernetes.io/name'] == 'fieldwatch'))
        || has(request.namespace) && request.namespace == "fieldwatch" && has(request.name) &&
          request.name.startsWith("sh.helm.release.v1.fieldwatch.v"))
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values:
        - kube-system
        - kube-node-lease
      - key: fieldwatch.dev/audit
        operator: NotIn
        values:
        - enabled
  rules:
  - {scope: Namespaced, apiGroups: ["apps"], apiVersions: ["*"], resources: ["deployments/scale"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Namespaced, apiGroups: ["apps"], apiVersions: ["*"], resources: ["replicasets/scale"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Namespaced, apiGroups: ["apps"], apiVersions: ["*"], resources: ["statefulsets/scale"], operations: [CREATE, UPDATE, DELETE]}
  - {scope: Namespaced, apiGroups: [""], apiVersions: ["*"], resources: ["replicationcontrollers/scale"], operations: [CREATE, UPDATE, DELETE]}
---
# Source: fieldwatch/templates/certificates-cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: fieldwatch-ca
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  isCA: true
  commonName: fieldwatch-ca
  secretName: fieldwatch-ca
  duration: 87600h
  # With the same key, a renewed CA still vouches for the certificates in use.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: fieldwatch-self-signed}
---
# Source: fieldwatch/templates/certificates-cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: fieldwatch
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  secretName: fieldwatch-tls
  dnsNames: [fieldwatch.fieldwatch.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {"name":"fieldwatch-ca"}
---
# Source: fieldwatch/templates/certificates-cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: fieldwatch-self-signed
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  selfSigned: {}
---
# Source: fieldwatch/templates/certificates-cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: fieldwatch-ca
  labels:
    app.kubernetes.io/name: fieldwatch
    app.kubernetes.io/instance: "fieldwatch"
  namespace: "fieldwatch"
spec:
  ca: {secretName: fieldwatch-ca}
