apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: helm
  annotations:
    kubernetes.io/description: Helm 3 and 4
spec:
  managed:
    annotations: [meta.helm.sh/release-name]
    # Operators and claim templates copy this label onto objects that Helm never wrote.
    heldByOwnerOn:
    - labels: [app.kubernetes.io/managed-by=Helm]
    # These owners install charts too, and their objects carry Helm's markers.
    except:
      labels:
      - helm.toolkit.fluxcd.io/name
      - kustomize.toolkit.fluxcd.io/name
      - operator.kyma-project.io/managed-by
      - resources.gardener.cloud/managed-by
      annotations: [argocd.argoproj.io/tracking-id]
    exceptHeldBy: [argocd-controller, argocd-application-controller, argocd]
  owner:
    managers: [helm, terraform-provider-helm*]
    # It stores a release under this name, before it writes any of the release's objects.
    managersOn:
    - managers: [Helm]
      kinds: [Secret, ConfigMap]
    runByPeople: true
    # Helm's SDK writes under the name of the program that it is built into.
    holdsMarker:
      annotations: [meta.helm.sh/release-name]
  component:
    annotations: [meta.helm.sh/release-name]
    namespaceIn: [meta.helm.sh/release-namespace]
