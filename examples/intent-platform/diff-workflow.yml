# A GitHub Actions workflow that posts `ken diff` on each pull request. Copy it to .github/workflows/.
name: diff

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: diff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The merge commit and its parents. The first is the base branch.
          fetch-depth: 2
          persist-credentials: false

      # Name the repository that has your releases of ken, and set both variables in this one's settings.
      - uses: OWNER/ken@COMMIT
        with:
          version: ${{ vars.KEN_VERSION }}
          sha256: ${{ vars.KEN_SHA256 }}
          args: --fail-on delete,recreate,unprotect
