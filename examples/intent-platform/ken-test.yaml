cases:
  - name: cluster
    command: render
    golden: expected.yaml
  - name: victoriametrics
    command: render -O _cluster.metrics=victoriametrics
    golden: false
  - name: other-registry
    command: render -O _cluster.registry=registry.example.org
    fails: images must come from registry.example.org
    holds: [own-registry]
