apiVersion: v1
kind: ConfigMap
metadata:
  name: network
  namespace: shop
data:
  DATABASE_ADDRESS: shop.db.example.com:5432
  SUBNETS: subnet-0a1,subnet-0b2
