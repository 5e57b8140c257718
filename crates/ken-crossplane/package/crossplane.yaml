apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-ken
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Runs KCL compositions in a sandbox, in place of function-kcl
    meta.crossplane.io/readme: |
      Takes function-kcl's KCLInput, so a Composition needs no change. Programs cannot read the environment or
      reach the network, always end, and have the fields and types of their resources checked.
spec: {}
