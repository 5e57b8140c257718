# Valid in the newest release, and using what 1.34 lacks or drops.
apiVersion: v1
kind: Pod
metadata: {name: newer}
spec:
  serviceAccountName: web
  hostnameOverride: web.example.com
  securityContext: {seLinuxChangePolicy: MountOption}
  initContainers:
    - name: prepare
      image: prepare
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: NotIn, values: [0, 1]}}]
      volumeMounts: [{name: settings, mountPath: /settings}]
  containers:
    - name: app
      image: web
      restartPolicy: OnFailure
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
      env: [{name: MODE, valueFrom: {fileKeyRef: {volumeName: settings, path: app.env, key: MODE, optional: true}}}]
      volumeMounts: [{name: model, mountPath: /model, subPath: weights}]
  volumes:
    - {name: settings, emptyDir: {}}
    - {name: model, image: {reference: "models/small:1"}}
    - name: identity
      projected:
        sources:
          - clusterTrustBundle: {signerName: example.com/mesh, labelSelector: {matchLabels: {stage: live}}, path: ca.pem}
          - clusterTrustBundle: {name: "example.com:mesh:next", path: next.pem}
          - podCertificate: {signerName: example.com/mesh, keyType: ED25519, maxExpirationSeconds: 7200, keyPath: key.pem, certificateChainPath: chain.pem}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: newer}
spec:
  selector: {matchLabels: {app: db}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: newer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 0
  maxReplicas: 5
  metrics: [{type: External, external: {metric: {name: backlog}, target: {type: AverageValue, averageValue: 5}}}]
  behavior: {scaleUp: {tolerance: 50m}}
---
apiVersion: v1
kind: Service
metadata: {name: 3d-viewer}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: newer}
spec: {defaultBackend: {service: {name: 3d-viewer, port: {number: 80}}}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: newer}
spec: {nodeAllocatableUpdatePeriodSeconds: 60}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: newer}
spec: {extendedResourceName: example.com/gpu}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: newer}
spec:
  devices:
    requests:
      - name: link
        exactly:
          deviceClassName: nic
          capacity: {requests: {bandwidth: 1Gi}}
          tolerations: [{key: example.com/worn, operator: Exists, effect: NoSchedule}]
    constraints: [{distinctAttribute: example.com/port}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: worn}
spec:
  deviceSelector: {driver: gpu.example.com, pool: rack-1/node-2, device: gpu-0}
  taint: {key: example.com/worn, value: fan, effect: NoSchedule}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: team}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
  matchConditions: [{name: unlabelled, expression: "!has(object.metadata.labels)"}]
  variables: [{name: team, expression: params.data.team}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: 'Object{metadata: Object.metadata{labels: {"team": variables.team}}}'}
    - patchType: JSONPatch
      jsonPatch: {expression: '[JSONPatch{op: "remove", path: "/spec/paused"}]'}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: team}
spec:
  policyName: team
  paramRef: {name: teams, namespace: default, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector: {matchLabels: {stage: live}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
---
apiVersion: storagemigration.k8s.io/v1
kind: StorageVersionMigration
metadata: {name: widgets}
spec: {resource: {group: example.com, resource: widgets}}
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: "example.com:mesh:next"}
spec:
  signerName: example.com/mesh
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBNDCB56ADAgECAhRMDAx2AF1JytkoTRcPRmmGLPnGzDAFBgMrZXAwDzENMAsG
    A1UEAwwEbWVzaDAgFw0yNjEyMzExMjI5NDNaGA8yMTI2MTIwNzEyMjk0M1owDzEN
    MAsGA1UEAwwEbWVzaDAqMAUGAytlcAMhAFKrDNDTR9j9sFIhpSyCknsTZnm6X2Ll
    ME0TrIii5B/So1MwUTAdBgNVHQ4EFgQUWoQZs3D6wayH+uGQ/+N6r0F1xmowHwYD
    VR0jBBgwFoAUWoQZs3D6wayH+uGQ/+N6r0F1xmowDwYDVR0TAQH/BAUwAwEB/zAF
    BgMrZXADQQAydpi8orUORhvYeSlrUqXjL0BMzjDNB3NeWB36Bk/SWWH1UkDDk6B9
    O7U8E4vZjJCkGpGSrtlAn2gQVykAKh8B
    -----END CERTIFICATE-----
