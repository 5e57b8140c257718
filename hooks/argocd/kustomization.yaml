# Adds ken as a sidecar to Argo CD's repo-server. Set the image in the kustomization that uses this.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: ken-plugin
  files: [plugin.yaml]
patches:
- path: sidecar.yaml
