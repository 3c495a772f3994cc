# NAME is each object's own name, and VERSION the manifest's. A line that ends in "# 1" or "# 2" is in that version alone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, labels: {LABELS}}
spec:
  replicas: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}, annotations: {checksum: "VERSION"}}
    spec:
      containers:
      - name: app
        image: example.com/app:VERSION
        args: [serve, --fast]
        env:
        - {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: B, value: b}
        - {name: OLD, value: old} # 1
        - {name: NEW, value: new} # 2
        ports: [{name: http, containerPort: 80}]
        readinessProbe: {httpGet: {port: 80, path: /ready}}
        resources: {limits: {cpu: 0.5, memory: 1024Mi}}
        volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: config}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, labels: {LABELS}, annotations: {note: plain}}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      hostNetwork: false
      serviceAccountName: app
      nodeSelector: {disk: ssd}
      tolerations: [{key: spot, operator: Exists}]
      initContainers: [{name: init, image: "example.com/init:1"}]
      containers:
      - {name: app, image: "example.com/app:1", env: [{name: EMPTY, value: ""}]}
      - {name: proxy, image: "example.com/proxy:VERSION", securityContext: {runAsUser: 1000}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME, labels: {LABELS}}
spec:
  replicas: 1
  serviceName: db
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers:
      - {name: db, image: "example.com/db:VERSION", env: [{name: B, value: b}], livenessProbe: {httpGet: {port: 80}}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: NAME, labels: {LABELS}}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      containers:
      - {name: agent, image: "example.com/agent:VERSION", ports: [{containerPort: 53, protocol: UDP}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: NAME, labels: {LABELS}}
spec:
  suspend: true
  parallelism: 1
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: "example.com/job:1"}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: NAME, labels: {LABELS}}
spec:
  schedule: "VERSION * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: job, image: "example.com/job:1", env: [{name: B, value: b}]}]
---
apiVersion: v1
kind: Service
metadata: {name: NAME, labels: {LABELS}}
spec:
  selector: {app: a}
  ports:
  - {name: http, port: 80, targetPort: 8080}
  - {name: metrics, port: 9090} # 2
---
apiVersion: v1
kind: Service
metadata: {name: NAME, labels: {LABELS}}
spec:
  type: ClusterIP
  selector: {app: a, tier: web}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, labels: {LABELS}}
data:
  level: info
  app.conf: "a = 1\nb = VERSION\n"
  old: old # 1
  new: new # 2
---
apiVersion: v1
kind: Secret
metadata: {name: NAME, labels: {LABELS}}
stringData: {password: hunter2-VERSION, user: hunter2-user}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME, labels: {LABELS}}
data: {token: aHVudGVyMi10b2tlbg==, key: aHVudGVyMi1rZXk=}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME, labels: {LABELS}}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME, labels: {LABELS}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME, labels: {LABELS}}
rules:
- {apiGroups: [""], resources: [pods], verbs: [get]}
- {apiGroups: [""], resources: [services], verbs: [list]} # 2
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAME, labels: {LABELS}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: Group, name: readers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME, labels: {LABELS}}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: NAME, labels: {LABELS}, annotations: {timeout: "VERSION"}}
spec:
  rules:
  - host: shop.example.com
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: NAME, labels: {LABELS}}
spec:
  podSelector: {matchLabels: {app: a}}
  ingress: [{ports: [{port: 80}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME, labels: {LABELS}}
spec: {minAvailable: VERSION, selector: {matchLabels: {app: a}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: NAME, labels: {LABELS}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 1VERSION
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: NAME, labels: {LABELS}}
spec:
  size: 1
  tags: [a, b]
  routes:
  - {host: first, target: "vVERSION"}
  - {host: second, port: 443, target: x}
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: NAME, labels: {LABELS}}
spec:
  mode: fast
  enabled: true
  limits: {depth: VERSION, width: 3}
  steps: [{name: one, run: a}, {name: two, run: b}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: NAME, labels: {LABELS}}
spec:
  secretName: tls-VERSION
  dnsNames: [shop.example.com]
  issuerRef: {name: issuer}
  privateKey: {size: 2048}
