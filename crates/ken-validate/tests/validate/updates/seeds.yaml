# Seeds for the rules that only an update meets. They leave much to the server's defaults.
apiVersion: apps/v1
kind: Deployment
metadata: {name: bare}
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare, tier: web}}
    spec:
      serviceAccountName: bare
      containers:
        - {name: app, image: app, env: [{name: A, value: a}, {name: B, value: b}], ports: [{containerPort: 80}]}
        - {name: proxy, image: "proxy:1", readinessProbe: {httpGet: {port: 80}}}
      volumes: [{name: cache}, {name: settings, configMap: {name: settings}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: bare}
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare}}
    spec: {containers: [{name: app, image: "app:1"}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bare}
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare}}
    spec: {containers: [{name: app, image: "app:latest"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: waiting}
spec:
  suspend: true
  template:
    metadata: {labels: {app: waiting}, annotations: {note: a}}
    spec:
      restartPolicy: Never
      nodeSelector: {pool: small}
      tolerations: [{key: spot, operator: Exists}]
      containers: [{name: app, image: "app:1", resources: {requests: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  schedulingGates: [{name: quota}, {name: image}]
  nodeSelector: {pool: small}
  activeDeadlineSeconds: 600
  tolerations: [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
  containers: [{name: app, image: "app:1"}]
---
apiVersion: v1
kind: Service
metadata: {name: bare}
spec: {type: ClusterIP, selector: {app: bare}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: bare-balancer}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Secret
metadata: {name: frozen}
immutable: true
data: {a: YQ==}
stringData: {b: b}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: frozen}
immutable: true
data: {a: a}
binaryData: {b: YQ==}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: growing}
spec: {storageClassName: growing, accessModes: [ReadWriteOnce], resources: {requests: {storage: 64Mi}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parcels.updates.example.com}
spec:
  group: updates.example.com
  scope: Namespaced
  names: {kind: Parcel, plural: parcels}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: disks.updates.example.com}
spec:
  group: updates.example.com
  scope: Namespaced
  names: {kind: Disk, plural: disks}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: "!has(oldSelf.key) || has(self.key)"}]
              properties:
                key: {type: string}
                region: {type: string, default: eu, x-kubernetes-validations: [{rule: self == oldSelf}]}
                tier:
                  type: string
                  x-kubernetes-validations:
                    - {rule: "self.size() < 5 || oldSelf.orValue('') == self", optionalOldSelf: true}
                backup:
                  type: object
                  properties: {days: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}}
                zones:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 20}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
                parts:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      size: {type: integer, default: 1, x-kubernetes-validations: [{rule: self >= oldSelf}]}
---
apiVersion: updates.example.com/v1
kind: Disk
metadata: {name: main}
spec:
  key: a
  region: us
  tier: fast
  backup: {days: 7}
  zones: [a, b]
  parts: [{name: boot, size: 2}, {name: data, size: 30}]
