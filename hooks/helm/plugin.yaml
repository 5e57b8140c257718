# A post-renderer for Helm 4. It runs the ken on PATH. See docs/hooks.md.
apiVersion: v1
type: postrenderer/v1
name: ken
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: ${HELM_PLUGIN_DIR}/post-render
