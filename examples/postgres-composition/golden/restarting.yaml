---
apiVersion: platform.example.com/v1alpha1
kind: XPostgresInstance
metadata:
  name: orders-9f4fa
status:
  address: db-0a1b2c.database.example.com
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: database'
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: database.example.com/v1beta1
kind: BackupPlan
metadata:
  annotations:
    crossplane.io/composition-resource-name: backups
  labels:
    crossplane.io/claim-name: orders
    crossplane.io/claim-namespace: shop
    crossplane.io/composite: orders-9f4fa
  name: orders-9f4fa-w2n7d
  ownerReferences:
  - apiVersion: platform.example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: XPostgresInstance
    name: orders-9f4fa
    uid: ""
spec:
  deletionPolicy: Delete
  forProvider:
    instanceId: db-0a1b2c
    region: eu-west-1
    retentionDays: 14
---
apiVersion: v1
data:
  password: bm90LWEtcmVhbC1wYXNzd29yZA==
  username: YXBw
kind: Secret
metadata:
  annotations:
    crossplane.io/composition-resource-name: connection
  labels:
    crossplane.io/claim-name: orders
    crossplane.io/claim-namespace: shop
    crossplane.io/composite: orders-9f4fa
  name: orders-connection
  namespace: shop
  ownerReferences:
  - apiVersion: platform.example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: XPostgresInstance
    name: orders-9f4fa
    uid: ""
---
apiVersion: database.example.com/v1beta1
kind: Instance
metadata:
  annotations:
    crossplane.io/composition-resource-name: database
  labels:
    crossplane.io/claim-name: orders
    crossplane.io/claim-namespace: shop
    crossplane.io/composite: orders-9f4fa
  name: orders-9f4fa-4kq8z
  ownerReferences:
  - apiVersion: platform.example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: XPostgresInstance
    name: orders-9f4fa
    uid: ""
spec:
  deletionPolicy: Orphan
  forProvider:
    allocatedStorage: 50
    deletionProtection: true
    engine: postgres
    engineVersion: "16"
    region: eu-west-1
    storageEncrypted: true
  writeConnectionSecretToRef:
    name: orders-9f4fa-database
    namespace: crossplane-system
