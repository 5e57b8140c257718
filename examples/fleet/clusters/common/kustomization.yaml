resources:
  - shop.yaml
  - status.yaml
  - cache.yaml
