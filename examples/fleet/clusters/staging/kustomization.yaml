namespace: flux-system
resources:
  - ../common
configMapGenerator:
  - name: cluster
    options: {disableNameSuffixHash: true}
    literals:
      - cluster=staging
      - copies=1
