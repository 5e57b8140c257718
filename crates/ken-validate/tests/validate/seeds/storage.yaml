apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {note: text}}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  storageClassName: fast
  volumeMode: Filesystem
  volumeAttributesClassName: gold
  selector: {matchLabels: {disk: ssd}}
  resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: old}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 1Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: csi}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  storageClassName: fast
  volumeAttributesClassName: gold
  persistentVolumeReclaimPolicy: Retain
  claimRef: {name: data, namespace: default}
  csi:
    driver: ebs.csi.aws.com
    volumeHandle: vol-1
    controllerPublishSecretRef: {name: a, namespace: storage}
    nodeStageSecretRef: {name: a, namespace: storage}
    nodeExpandSecretRef: {name: a, namespace: storage}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: host}
spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, persistentVolumeReclaimPolicy: Recycle, hostPath: {path: /data}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs}
spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, mountOptions: [hard], nfs: {server: nas, path: /data}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: iscsi}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  iscsi: {targetPortal: "10.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1, secretRef: {name: chap, namespace: a}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: azure}
spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, azureFile: {secretName: a, secretNamespace: b, shareName: c}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: cinder}
spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, cinder: {volumeID: a, secretRef: {name: a, namespace: b}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: kubernetes.io/no-provisioner
parameters: {type: gp3}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: ebs.csi.aws.com
parameters: {iops: "4000"}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: ebs.csi.aws.com}
spec: {attachRequired: true, fsGroupPolicy: File, volumeLifecycleModes: [Persistent], tokenRequests: [{audience: a, expirationSeconds: 600}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: zone-a}
storageClassName: fast
capacity: 1Ti
nodeTopology: {matchLabels: {zone: a}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: "true"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {sharing: time}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpus}
spec:
  devices:
    requests:
      - {name: first, exactly: {deviceClassName: gpu.example.com, allocationMode: ExactCount, count: 2}}
      - {name: second, firstAvailable: [{name: big, deviceClassName: big, allocationMode: All}, {name: small, deviceClassName: small}]}
    constraints: [{requests: [first, second/big], matchAttribute: example.com/model}]
    config: [{requests: [first], opaque: {driver: gpu.example.com, parameters: {}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  metadata: {labels: {app: web}}
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]}}
