# No image is published. Build one with `make image`, and push it where your cluster can pull it.
image:
  repository: fieldwatch
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# Goes into each record's cluster key.
clusterName: ""

# The policies for objects that no FieldPolicyBinding matches. The pods take up a
# change within about a minute, without a restart.
policy:
  # `fieldwatch policy list` shows them. auto stands for all, and judges each object by one.
  presets: [kyma]
  # Your own, as NAME: SPEC. A SPEC can be as short as {extends: kyma, allow: [...]}.
  # One that has the name of a preset takes its place.
  custom: {}
  # Who each owner authenticates as, as POLICY=USER. A USER alone is added to every policy.
  # The API server then keeps their writes that change nothing from being sent at all.
  ownerUsers: []

# A write is opted in when its namespace or its object matches. Selectors are
# written as for `kubectl get -l`, and an empty one matches nothing.
optIn:
  namespaceSelector: fieldwatch.dev/audit=enabled
  objectSelector: fieldwatch.dev/audit=enabled
  # Never watched, whatever their labels.
  excludedNamespaces: [kube-system, kube-node-lease]
  # fieldwatch's own objects are always left out. This leaves out all others in its namespace too.
  excludeOwnNamespace: false

webhook:
  # The longest that a hung replica delays a write. At most 3.
  timeoutSeconds: 2
  repeatWindow: 1m
  # How long a replica keeps answering after SIGTERM, while its endpoint is withdrawn.
  shutdownDelaySeconds: 5
  port: 9443
  servicePort: 443
  metricsPort: 8080
  healthPort: 8081
  # The kinds to watch, as PLURAL.GROUP, *.GROUP or a core PLURAL, for platforms
  # that refuse wildcard rules. Empty means all. Namespaces are always watched.
  resources: []
  # Custom kinds with a scale subresource, as PLURAL.GROUP. fieldwatch may read
  # only these and the built-in ones: a wildcard would include Secrets.
  scalableResources: []
  # The secret part of the paths, of 16 to 63 small letters and digits, which keeps pods from forging reviews.
  # Helm makes one up. If you only render the chart, as Argo CD does, give one from `openssl rand -hex 16`.
  pathKey: ""
  # With a CA in PEM, only clients with a certificate from it can send reviews.
  clientCertificate:
    ca: ""
    # The common names to admit. Empty admits any.
    names: []

# Also puts a warning Event on the object of each unexpected write, where `kubectl describe`
# shows it. Whoever may read a namespace's Events then sees the writers' user names.
events:
  enabled: false

certificates:
  # cert-manager, self-managed or existing.
  mode: cert-manager
  # For cert-manager: your own issuer, as {name, kind, group}. Empty makes a CA chain.
  issuerRef: {}
  # For existing: a Secret with tls.crt and tls.key, and its CA in PEM.
  secretName: ""
  caBundle: ""

replicas: 2
# For a control plane that cannot reach pod addresses. Each replica then needs a
# node of its own, and the namespace a Pod Security level of privileged.
hostNetwork: false
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    # In Mi or Gi. The Go runtime is told to stay within three quarters of it.
    memory: 256Mi
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""

serviceMonitor:
  enabled: false
  labels: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers. An empty list leaves that port open to all.
  webhookFrom: []
  metricsFrom: []

# Logs an inventory of what is opted in.
scan:
  enabled: false
  schedule: "17 */6 * * *"
  # The kinds to scan, as PLURAL.GROUP or a core PLURAL. Empty means all. The scan asks
  # only for a Secret's metadata, but RBAC cannot say so: all includes listing Secrets.
  kinds: []
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
    limits:
      memory: 256Mi
