name: ken diff
description: Installs a pinned release of ken, and posts what a pull request does to your clusters
inputs:
  version:
    description: The release, such as 0.2.0
    required: true
  sha256:
    description: The checksum of its archive for this runner, from the release's SHA256SUMS
    required: true
  releases:
    description: Where releases are, as URL/vVERSION/ARCHIVE. By default, those of this action's repository
    default: ""
  base:
    description: The old side. On a pull request, the first parent of the merge commit is the base branch
    default: HEAD^1
  args:
    description: More for `ken diff`, such as a folder or `--fail-on delete`, separated by white space
    default: ""
  diff:
    description: With `false`, ken is only installed
    default: "true"
  token:
    description: Lets the action comment. Without one, the diff is only in the job's summary
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install ken
      shell: bash
      env:
        KEN_VERSION: ${{ inputs.version }}
        KEN_SHA256: ${{ inputs.sha256 }}
        KEN_RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: |
        export KEN_RELEASES=${KEN_RELEASES:-https://github.com/$ACTION_REPOSITORY/releases/download}
        "$GITHUB_ACTION_PATH/hooks/ci/install" "$RUNNER_TEMP/ken"
        echo "$RUNNER_TEMP/ken" >> "$GITHUB_PATH"
    - name: Post the diff
      if: inputs.diff == 'true'
      shell: bash
      env:
        KEN_BASE: ${{ inputs.base }}
        KEN_ARGS: ${{ inputs.args }}
        GH_TOKEN: ${{ inputs.token }}
        # A fork's token cannot comment.
        PULL_REQUEST: ${{ !github.event.pull_request.head.repo.fork && github.event.pull_request.number || '' }}
      run: '"$GITHUB_ACTION_PATH/hooks/ci/post-diff"'
