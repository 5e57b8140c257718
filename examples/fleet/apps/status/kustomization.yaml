namespace: shop
resources:
  - deployment.yaml
images:
  - {name: status, newName: registry.example.com/status, newTag: "1.8"}
