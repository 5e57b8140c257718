apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: status}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/status
  interval: 10m
  prune: true
  postBuild:
    substituteFrom: [{kind: ConfigMap, name: cluster}]
