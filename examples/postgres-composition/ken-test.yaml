cases:
  - name: new
    command: compose claim.yaml composition.yaml --xrd xrd.yaml
    golden: expected.yaml
  - name: creating
    command: compose claim.yaml composition.yaml --xrd xrd.yaml -o observed/creating.yaml
  - name: database-ready
    command: compose claim.yaml composition.yaml --xrd xrd.yaml -o observed/database-ready.yaml
  - name: all-ready
    command: compose claim.yaml composition.yaml --xrd xrd.yaml -o observed/all-ready.yaml
  - name: restarting
    command: compose claim.yaml composition.yaml --xrd xrd.yaml -o observed/restarting.yaml
  - name: too-small
    command: compose too-small.yaml composition.yaml --xrd xrd.yaml
    fails: spec.storageGB
