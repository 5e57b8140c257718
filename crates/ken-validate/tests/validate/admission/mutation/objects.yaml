# What the test mutates beside the seeds of the other tests. The first two are the kinds that its policies need.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.admission.ken.test}
spec:
  group: admission.ken.test
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    storage: true
    schema: &lamp
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {watts: {type: integer, default: 40}, colour: {type: string, default: white}, dimmer: {type: number}}
  - {name: v2, served: true, storage: false, schema: *lamp}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: allowances.admission.ken.test}
spec:
  group: admission.ken.test
  scope: Cluster
  names: {kind: Allowance, plural: allowances}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, default: {}, properties: {most: {type: integer, default: 2}}}
---
apiVersion: admission.ken.test/v1
kind: Lamp
metadata: {name: desk, labels: {app: web}}
spec: {watts: 60, colour: red, dimmer: 0.25}
---
apiVersion: admission.ken.test/v2
kind: Lamp
metadata: {name: floor}
spec: {watts: 61, colour: white, dimmer: 0.75}
---
apiVersion: v1
kind: Pod
metadata: {name: restricted, labels: {app: web}}
spec:
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    seccompProfile: {type: RuntimeDefault}
    seLinuxOptions: {type: container_t, level: s0}
    sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
  initContainers:
  - name: setup
    image: ours/setup:1
    resources: {limits: {cpu: 200m, memory: 64Mi}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  containers:
  - name: web
    image: ours/web:1
    ports: [{containerPort: 8080}]
    readinessProbe: {httpGet: {port: 8080}}
    resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 128Mi}}
    securityContext:
      allowPrivilegeEscalation: false
      privileged: false
      procMount: Default
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
      appArmorProfile: {type: RuntimeDefault}
  volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: by-version
  annotations:
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    container.apparmor.security.beta.kubernetes.io/web: localhost/web
spec:
  hostUsers: false
  securityContext:
    seLinuxOptions: {type: container_engine_t}
    sysctls:
    - {name: net.ipv4.ip_local_reserved_ports, value: "80"}
    - {name: net.ipv4.tcp_keepalive_time, value: "60"}
    - {name: net.ipv4.tcp_rmem, value: "1"}
  containers:
  - name: web
    image: theirs/web
    lifecycle: {preStop: {httpGet: {port: 80}}}
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      seccompProfile: {type: Localhost, localhostProfile: web}
      capabilities: {add: [CHOWN]}
---
apiVersion: v1
kind: Pod
metadata: {name: on-windows}
spec:
  os: {name: windows}
  securityContext: {runAsNonRoot: true, windowsOptions: {hostProcess: false}}
  containers: [{name: web, image: "ours/web:1", resources: {requests: {cpu: 250m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: sidecars}
spec:
  resources: {limits: {cpu: 1, memory: 1Gi}}
  initContainers:
  - {name: proxy, image: "ours/proxy:1", restartPolicy: Always, resources: {requests: {cpu: 100m}, limits: {cpu: 300m}}}
  - {name: setup, image: "ours/setup:1", resources: {requests: {cpu: 400m, memory: 256Mi}}}
  containers: [{name: web, image: "ours/web:1", resources: {limits: {cpu: 200m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: restricted, labels: {app: web}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: web
        image: ours/web:1
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 200m, memory: 128Mi}}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: small, labels: {app: web}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
