apiVersion: krm.kcl.dev.fluxcd/v1alpha1
kind: KCLRun
metadata: {name: shop}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  interval: 10m
  prune: true
  argumentsReferences: [{kind: ConfigMap, name: cluster}]
