notValidatedLocally:
  - id: applied
    statement: The cluster holds the release as it is rendered here.
  - id: installed
    statement: Helm has installed Traefik.
