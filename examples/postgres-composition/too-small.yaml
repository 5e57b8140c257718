apiVersion: platform.example.com/v1alpha1
kind: PostgresInstance
metadata:
  name: orders
  namespace: shop
spec:
  storageGB: 5
