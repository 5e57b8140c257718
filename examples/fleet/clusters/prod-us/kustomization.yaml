namespace: flux-system
resources:
  - ../common
configMapGenerator:
  - name: cluster
    options: {disableNameSuffixHash: true}
    literals:
      - cluster=prod-us
      - copies=3
