namespace: flux-system
resources:
  - ../common
configMapGenerator:
  - name: cluster
    options: {disableNameSuffixHash: true}
    literals:
      - cluster=prod-eu
      - copies=3
