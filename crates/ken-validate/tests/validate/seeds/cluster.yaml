apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/enforce-version: v1.30}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: all}
spec:
  hard: {requests.cpu: 4, limits.memory: 8Gi, services: 5, count/jobs.batch: 10, requests.nvidia.com/gpu: 2, requests.storage: 1Ti}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped}
spec:
  hard: {pods: 10, cpu: 2}
  scopes: [NotTerminating, NotBestEffort]
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: CrossNamespacePodAffinity, operator: Exists}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits:
    - type: Container
      min: {cpu: 100m, memory: 2Mi}
      max: {cpu: 2, memory: 1Gi, example.com/a: 2}
      default: {cpu: 1}
      defaultRequest: {cpu: 200m, memory: 64Mi}
      maxLimitRequestRatio: {cpu: 10}
    - {type: Pod, max: {cpu: 4}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 1Ti}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: web-0, leaseDurationSeconds: 15, leaseTransitions: 0, renewTime: "2030-01-31T12:00:00.000000Z"}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {podCIDR: 10.1.0.0/24, podCIDRs: [10.1.0.0/24, "2001:db8::/64"], taints: [{key: dedicated, value: web, effect: NoSchedule}]}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: default, port: 443}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: client}
spec:
  signerName: example.com/clients
  expirationSeconds: 3600
  usages: [client auth, digital signature]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHT01FSUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWRHVnpkREFxTUFVR0F5dGxjQU1oQUpxYzZHTWpxSFpHMWViZgpOdzVJR3hCSW5FNWQ5cXBiL3h5R0NibFhVQWdNb0FBd0JRWURLMlZ3QTBFQWJBRURlaTJkKzlsQzdHaEk5bENKCnY1ZXRGMnBKQnQvVjIzR3VGcWg5RDU3Y2J3UTh2cHFjVGJxdHBQY29NaFNKaGphbkFhTzFOS28rN3BmU1dQTDcKQUE9PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: operators}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: operators}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: "*", namespace: operators}}
        - {kind: Group, group: {name: admins}}
        - {kind: User, user: {name: jo}}
      resourceRules: [{verbs: [get, list], apiGroups: [""], resources: ["*"], namespaces: [operators]}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: operators}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 50
    limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}
