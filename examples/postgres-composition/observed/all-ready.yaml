apiVersion: database.example.com/v1beta1
kind: Instance
metadata:
  name: orders-9f4fa-4kq8z
  annotations:
    crossplane.io/composition-resource-name: database
spec:
  writeConnectionSecretToRef:
    name: orders-9f4fa-database
    namespace: crossplane-system
status:
  atProvider:
    id: db-0a1b2c
    address: db-0a1b2c.database.example.com
  conditions:
    - type: Ready
      status: "True"
      reason: Available
---
apiVersion: v1
kind: Secret
metadata:
  name: orders-9f4fa-database
  namespace: crossplane-system
stringData:
  username: app
  password: not-a-real-password
---
apiVersion: v1
kind: Secret
metadata:
  name: orders-connection
  namespace: shop
  annotations:
    crossplane.io/composition-resource-name: connection
---
apiVersion: database.example.com/v1beta1
kind: BackupPlan
metadata:
  name: orders-9f4fa-w2n7d
  annotations:
    crossplane.io/composition-resource-name: backups
status:
  conditions:
    - type: Ready
      status: "True"
      reason: Available
