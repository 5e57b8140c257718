apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: cache}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/cache
  targetNamespace: shop
  interval: 10m
  prune: true
  decryption:
    provider: sops
    secretRef: {name: sops-age}
