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

      # Set both variables in the repository's settings: where ken's source is, and the commit to build.
      - name: Install ken
        env:
          KEN_REPOSITORY: ${{ vars.KEN_REPOSITORY }}
          KEN_COMMIT: ${{ vars.KEN_COMMIT }}
        working-directory: ${{ runner.temp }}
        run: cargo install --locked --git "$KEN_REPOSITORY" --rev "$KEN_COMMIT" ken-cli

      # Nobody has read this code yet, so it runs in the sandbox.
      # The diff goes from file to file, and never through a shell or an expression.
      - name: Compare
        run: |
          ken diff --sandbox --base HEAD^1 --fail-on delete,recreate --error-format github \
            --format markdown -o "$RUNNER_TEMP/diff.md" || test $? -eq 1

      # Also after a tripped gate. A fork's token cannot comment, so there the summary has to do.
      - name: Post
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          IS_FORK: ${{ github.event.pull_request.head.repo.fork }}
        run: |
          test -f "$RUNNER_TEMP/diff.md" || exit 0
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$IS_FORK" != true ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
          fi
