targets:
  staging: {path: clusters/staging}
  prod-eu: {path: clusters/prod-eu}
  prod-us: {path: clusters/prod-us}
charts: true
# A real repository gives each target the snapshot of its cluster, which has Flux's CRDs.
allowUnknownKinds: true
diff:
  failOn: [delete, access]
