# Builds, tests and publishes the release of a tag such as v0.2.0, which must be the version in Cargo.toml.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes mmdebstrap debian-archive-keyring qemu-user-static
          # bubblewrap needs user namespaces, which Ubuntu holds back.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >> "$GITHUB_ENV"
      - name: Build
        run: |
          .ci/release "$RUNNER_TEMP/dist" --registry "$REGISTRY"
          test -f "$RUNNER_TEMP/dist/ken-${GITHUB_REF_NAME#v}.cdx.json"
      - name: Test
        run: |
          # shellcheck source=/dev/null
          source tests/setup
          tests/images "$RUNNER_TEMP/dist"
          tests/installed archive "$RUNNER_TEMP/dist"
          tests/installed wheel "$RUNNER_TEMP/dist"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          export PATH=$PWD/.tools/conda/bin:$PATH
          crane auth login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          release/push "$RUNNER_TEMP/dist" "$REGISTRY"
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "CHANGELOG.md lists the upgrade steps." "$RUNNER_TEMP"/dist/*
