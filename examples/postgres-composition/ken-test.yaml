cases:
  - name: new
    command: compose claim.yaml composition.yaml --xrd function/api.k
    golden: expected.yaml
  - name: creating
    command: compose claim.yaml composition.yaml --xrd function/api.k -o observed/creating.yaml
  - name: database-ready
    command: compose claim.yaml composition.yaml --xrd function/api.k -o observed/database-ready.yaml
  - name: all-ready
    command: compose claim.yaml composition.yaml --xrd function/api.k -o observed/all-ready.yaml
  - name: restarting
    command: compose claim.yaml composition.yaml --xrd function/api.k -o observed/restarting.yaml
  - name: backups-wait-for-the-database
    command: compose claim.yaml composition.yaml --xrd function/api.k -o observed/creating.yaml
    contains:
      - resource: database
        spec: {forProvider: {allocatedStorage: 50}}
    lacks:
      - kind: BackupPlan
  - name: too-small
    command: compose too-small.yaml composition.yaml --xrd function/api.k
    fails: spec.storageGB
