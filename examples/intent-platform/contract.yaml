guarantees:
  - id: mutual-traffic
    statement: One app can call another only if both teams have declared it.
    status: met
    target: keep
  - id: own-registry
    statement: Every image comes from the company's registry.
    status: met
    target: keep
  - id: team-secrets
    statement: An app reads only its own team's secrets, and those that the platform team has shared with it.
    status: met
    target: keep
  - id: unprivileged
    statement: No app runs as root, or can gain privileges.
    status: met
    target: keep
  - id: survives-outage
    statement: An app stays up when a machine or a whole zone is taken away. So far this holds only for planned work on one machine.
    status: partial
    target: commit
  - id: pinned-images
    statement: Images are named by digest, so that a tag cannot be moved under a running app.
    status: unmet
    target: commit
  - id: prometheus
    statement: Metrics can be collected with Prometheus.
    status: met
    target: drop

invariants:
  - id: services-select
    statement: Every Service selects a Deployment.
  - id: all-fenced
    statement: Every Deployment has a NetworkPolicy that limits what comes in and what goes out.

nonGuarantees:
  - Images are not scanned for vulnerabilities.
  - The number of copies of an app does not follow its load.

notValidatedLocally:
  - The cluster's network plugin and Istio enforce the policies.
  - The secret store holds the secrets that apps name.
  - The images exist, and start.
