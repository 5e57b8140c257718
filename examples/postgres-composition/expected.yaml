---
apiVersion: platform.example.com/v1alpha1
kind: XPostgresInstance
metadata:
  name: orders-9f4fa
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: connection, database'
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: v1
data: {}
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
  generateName: orders-9f4fa-
  labels:
    crossplane.io/claim-name: orders
    crossplane.io/claim-namespace: shop
    crossplane.io/composite: orders-9f4fa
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
