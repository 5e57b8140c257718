# A config management plugin for Argo CD. See docs/hooks.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: ken
spec:
  generate:
    command: [ken, argocd]
    # The repo-server gives up after 60 seconds, and could not say why.
    args: [--sandbox, --timeout=50, --allow-unknown-kinds]
