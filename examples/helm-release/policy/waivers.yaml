waivers:
  - rule: invariant_charts_are_pinned
    kind: HelmRelease
    name: traefik
    reason: It faces the internet, so it takes the security fixes of its major version as they come.
