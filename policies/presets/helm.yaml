apiVersion: fieldwatch.dev/v1alpha1
kind: FieldPolicy
metadata:
  name: helm
  annotations:
    kubernetes.io/description: Helm 3 and 4
spec:
  managed:
    labels: [app.kubernetes.io/managed-by=Helm]
    annotations: [meta.helm.sh/release-name]
    # These owners install charts too, and their objects carry Helm's markers.
    except:
      labels:
      - helm.toolkit.fluxcd.io/name
      - kustomize.toolkit.fluxcd.io/name
      - operator.kyma-project.io/managed-by
      - resources.gardener.cloud/managed-by
      annotations: [argocd.argoproj.io/tracking-id]
  owner:
    managers: [helm]
  component:
    annotations: [meta.helm.sh/release-name]
