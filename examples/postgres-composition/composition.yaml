apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: postgres
spec:
  compositeTypeRef:
    apiVersion: platform.example.com/v1alpha1
    kind: XPostgresInstance
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-kcl
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          source: ./function
    - step: readiness
      functionRef:
        name: function-auto-ready
