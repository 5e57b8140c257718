apiVersion: v1
kind: Pod
metadata: {name: plain, labels: {app: web}, annotations: {note: text}}
spec:
  containers:
    - {name: app, image: "nginx:1", securityContext: {}, resources: {}, ports: [{containerPort: 80}]}
  securityContext: {}
---
apiVersion: v1
kind: Pod
metadata: {name: probes}
spec:
  terminationGracePeriodSeconds: 30
  restartPolicy: OnFailure
  initContainers:
    - {name: setup, image: busybox, command: [sh, -c], args: ["true"]}
    - name: sidecar
      image: envoy
      restartPolicy: Always
      startupProbe: {tcpSocket: {port: 9901}, failureThreshold: 30}
      lifecycle: {preStop: {exec: {command: [drain]}}}
  containers:
    - name: app
      image: web
      imagePullPolicy: Always
      terminationMessagePolicy: FallbackToLogsOnError
      ports:
        - {name: http, containerPort: 8080, hostPort: 80, hostIP: 10.0.0.1}
        - {name: dns, containerPort: 53, hostPort: 53, protocol: UDP}
      livenessProbe:
        httpGet: {path: /healthz, port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}
        initialDelaySeconds: 5
        successThreshold: 1
        terminationGracePeriodSeconds: 10
      readinessProbe: {grpc: {port: 9090, service: ready}, periodSeconds: 3, successThreshold: 2, timeoutSeconds: 1}
      startupProbe: {exec: {command: [check]}}
      lifecycle: {postStart: {httpGet: {port: 8080}}, preStop: {sleep: {seconds: 10}}}
    - {name: helper, image: helper, ports: [{name: http, containerPort: 81, hostPort: 81}]}
---
apiVersion: v1
kind: Pod
metadata: {name: env}
spec:
  containers:
    - name: app
      image: web
      env:
        - {name: MODE, value: prod}
        - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: NOTE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['Example.com/a']"}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: RAM, valueFrom: {resourceFieldRef: {containerName: app, resource: requests.memory, divisor: 1Mi}}}
        - {name: PAGES, valueFrom: {resourceFieldRef: {resource: limits.hugepages-2Mi}}}
        - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: log.level, optional: true}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: api, key: token}}}
      envFrom:
        - {prefix: APP_, configMapRef: {name: settings}}
        - secretRef: {name: api}
---
apiVersion: v1
kind: Pod
metadata: {name: resources}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}, {name: nic, resourceClaimName: shared}]
  containers:
    - name: app
      image: web
      resources:
        requests: {cpu: 100m, memory: 64Mi, ephemeral-storage: 1Gi, nvidia.com/gpu: 1, hugepages-2Mi: 4Mi}
        limits: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1, hugepages-2Mi: 4Mi}
        claims: [{name: gpu, request: first}]
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-resources}
spec:
  resources: {requests: {cpu: 1500m}, limits: {cpu: 2, memory: 1Gi, hugepages-2Mi: 4Mi}}
  initContainers:
    - {name: sidecar, image: a, restartPolicy: Always, resources: {requests: {cpu: 500m}}}
    - {name: setup, image: a, resources: {requests: {cpu: 1}, limits: {memory: 64Mi}}}
  containers:
    - {name: app, image: a, resources: {limits: {cpu: 500m, memory: 512Mi, hugepages-2Mi: 2Mi}}}
    - {name: helper, image: a, resources: {requests: {cpu: 100m, memory: 64Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: volumes}
spec:
  serviceAccountName: web
  containers:
    - name: app
      image: web
      securityContext: {privileged: true}
      volumeMounts:
        - {name: config, mountPath: /etc/app, subPath: app.conf, readOnly: true, recursiveReadOnly: Enabled}
        - {name: host, mountPath: /host, mountPropagation: Bidirectional}
        - {name: scratch, mountPath: /tmp, subPathExpr: $(POD)}
      volumeDevices: [{name: data, devicePath: /dev/xvda}, {name: cache, devicePath: /dev/xvdb}]
  volumes:
    - {name: config, configMap: {name: app, defaultMode: 420, items: [{key: conf, path: app.conf, mode: 256}]}}
    - {name: keys, secret: {secretName: keys, defaultMode: 256, items: [{key: tls.key, path: tls/key}]}}
    - {name: host, hostPath: {path: /var/lib, type: Directory}}
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - name: cache
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: web}}
          spec: {accessModes: [ReadWriteOnce], volumeMode: Block, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: projections}
spec:
  serviceAccountName: web
  containers: [{name: app, image: web}]
  volumes:
    - name: info
      downwardAPI:
        defaultMode: 420
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: cpu, mode: 256, resourceFieldRef: {containerName: app, resource: limits.cpu, divisor: 1}}
    - name: all
      projected:
        defaultMode: 420
        sources:
          - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 3600}
          - configMap: {name: ca, items: [{key: ca.crt, path: ca.crt}]}
          - secret: {name: keys, items: [{key: key, path: tls/key}]}
          - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: storage}
spec:
  containers: [{name: app, image: web}]
  volumes:
    - {name: aws, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
    - {name: disk, azureDisk: {diskName: d, diskURI: "https://a.example.com/d.vhd", cachingMode: None}}
    - {name: managed, azureDisk: {diskName: d, diskURI: /subscriptions/1/d, kind: Managed}}
    - {name: file, azureFile: {secretName: s, shareName: share}}
    - {name: ceph, cephfs: {monitors: ["10.0.0.1:6789"], secretRef: {name: s}}}
    - {name: cinder, cinder: {volumeID: v, secretRef: {name: s}}}
    - {name: csi, csi: {driver: secrets.csi.k8s.io, nodePublishSecretRef: {name: s}, volumeAttributes: {a: b}}}
    - {name: fc, fc: {targetWWNs: ["500a0982991b8dc5"], lun: 2}}
    - {name: flex, flexVolume: {driver: example.com/lvm, options: {size: big}}}
    - {name: flocker, flocker: {datasetName: set}}
    - {name: gce, gcePersistentDisk: {pdName: d, partition: 1}}
    - {name: git, gitRepo: {repository: "https://example.com/a.git", directory: .}}
    - {name: gluster, glusterfs: {endpoints: e, path: p}}
    - name: iscsi
      iscsi:
        targetPortal: "10.0.0.1:3260"
        iqn: "iqn.2001-04.com.example:disk"
        initiatorName: eui.0123456789abcdef
        lun: 0
        chapAuthSession: true
        secretRef: {name: chap}
    - {name: nfs, nfs: {server: nfs.example.com, path: /exports}}
    - {name: photon, photonPersistentDisk: {pdID: d}}
    - {name: portworx, portworxVolume: {volumeID: v}}
    - {name: quobyte, quobyte: {registry: "a:7861,b:7861", volume: v, tenant: t}}
    - {name: rbd, rbd: {monitors: ["10.0.0.1:6789"], image: i}}
    - {name: scaleio, scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}}}
    - {name: storageos, storageos: {volumeName: v, volumeNamespace: ns, secretRef: {name: s}}}
    - {name: vsphere, vsphereVolume: {volumePath: "[store] disk.vmdk"}}
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  serviceAccountName: web
  containers:
    - {name: app, image: web, volumeMounts: [{name: model, mountPath: /model}]}
  volumes:
    - {name: model, image: {reference: "models/small:1", pullPolicy: Always}}
    - {name: trust, projected: {sources: [{clusterTrustBundle: {name: roots, path: roots.pem}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: scheduling, labels: {app: web, revision: r1}}
spec:
  containers: [{name: app, image: web}]
  nodeSelector: {kubernetes.io/os: linux}
  schedulingGates: [{name: example.com/quota}]
  readinessGates: [{conditionType: example.com/ready}]
  tolerations:
    - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
    - {operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: ssd, operator: Exists}, {key: a, operator: In, values: [b]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: cache}, matchExpressions: [{key: tier, operator: NotIn, values: [test]}]}
          namespaces: [shared]
          matchLabelKeys: [revision]
          mismatchLabelKeys: [tenant]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, namespaceSelector: {}}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
      matchLabelKeys: [revision]
      nodeTaintsPolicy: Honor
    - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
---
apiVersion: v1
kind: Pod
metadata:
  name: secure
  annotations:
    container.apparmor.security.beta.kubernetes.io/app: localhost/web
    container.seccomp.security.alpha.kubernetes.io/app: localhost/profiles/web.json
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
    controller.kubernetes.io/pod-deletion-cost: "-5"
spec:
  os: {name: linux}
  hostUsers: false
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: RuntimeDefault}
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel/shmmax, value: "1"}]
  containers:
    - name: app
      image: web
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
        procMount: Unmasked
        runAsUser: 1001
        seLinuxOptions: {level: "s0:c1"}
        seccompProfile: {type: Localhost, localhostProfile: profiles/web.json}
        appArmorProfile: {type: Localhost, localhostProfile: web}
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  hostNetwork: true
  securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
  containers:
    - {name: app, image: web, securityContext: {windowsOptions: {hostProcess: true, gmsaCredentialSpecName: web}}}
    - {name: helper, image: web, securityContext: {runAsNonRoot: false}}
---
apiVersion: v1
kind: Pod
metadata: {name: network}
spec:
  hostNetwork: true
  hostPID: true
  hostIPC: true
  hostname: web-0
  subdomain: web
  nodeName: node-1.example.com
  serviceAccount: legacy
  activeDeadlineSeconds: 600
  imagePullSecrets: [{name: registry}]
  securityContext: {sysctls: [{name: vm.swappiness, value: "1"}]}
  hostAliases: [{ip: 10.0.0.1, hostnames: [db.internal]}, {ip: "::1", hostnames: [local]}]
  dnsPolicy: None
  dnsConfig: {nameservers: [10.0.0.10, 10.0.0.11, 10.0.0.12], searches: [svc.cluster.local.], options: [{name: ndots, value: "2"}]}
  initContainers: [{name: setup, image: a, ports: [{containerPort: 80}, {containerPort: 81}]}]
  containers:
    - {name: app, image: web, ports: [{containerPort: 80, hostPort: 80}]}
    - {name: helper, image: web, ports: [{containerPort: 81}]}
