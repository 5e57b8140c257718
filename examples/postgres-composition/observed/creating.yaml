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
  conditions:
    - type: Ready
      status: "False"
      reason: Creating
---
apiVersion: v1
kind: Secret
metadata:
  name: orders-connection
  namespace: shop
  annotations:
    crossplane.io/composition-resource-name: connection
