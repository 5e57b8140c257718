# The controller needs --allowed-metric-addresses=http://prometheus.monitoring:9090.
apiVersion: krm.kcl.dev.fluxcd/v1alpha1
kind: KCLRun
metadata: {name: platform, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: platform}
  interval: 10m
  prune: true
  rollout:
    groupBy: app.kubernetes.io/name
    first: {matchLabels: {app.kubernetes.io/name: web}}
    steps: [{percent: 5, pause: 10m}, {percent: 50, approval: true}]
    metrics:
    - name: error-share
      address: http://prometheus.monitoring:9090
      # An app that has never failed has no series of errors, and that is a share of 0.
      query: |
        (sum(rate(istio_requests_total{destination_workload_namespace="{{namespace}}", destination_workload="{{service}}", response_code=~"5.."}[2m])) or vector(0))
        / sum(rate(istio_requests_total{destination_workload_namespace="{{namespace}}", destination_workload="{{service}}"}[2m]))
      max: 0.01
    onFailure: Rollback
