# These run the `ken` on PATH.
- id: ken-fmt
  name: ken fmt
  description: Formats KCL files
  language: system
  entry: ken fmt
  files: \.k$
- id: ken-vet
  name: ken vet
  description: Validates every program, Kustomization and manifest, as the cluster would
  language: system
  entry: ken vet
  args: [./...]
  pass_filenames: false
  # A deleted file can break a build too, and pre-commit does not list those.
  always_run: true
