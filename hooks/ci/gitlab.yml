# Reviews each merge request with a pinned release of ken. docs/ci.md lists the variables to set.
ken-diff:
  image: buildpack-deps:bookworm-scm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    KEN_ARGS: ""
  script:
    - |
      set -euf
      name=ken-$KEN_VERSION-$(uname -m)-unknown-linux-gnu
      tools=$(mktemp -d)
      curl --fail --silent --show-error --location --retry 3 --output "$tools/ken.tar.gz" "$KEN_RELEASES/v$KEN_VERSION/$name.tar.gz"
      echo "$KEN_SHA256  $tools/ken.tar.gz" | sha256sum --check
      tar --extract --file "$tools/ken.tar.gz" --directory "$tools" --strip-components 1 "$name/ken"
      # The clone is shallow, and may lack the base.
      git cat-file -e "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || git fetch --depth 1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      code=0
      "$tools/ken" diff --sandbox --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format markdown --output ken-diff.md $KEN_ARGS || code=$?
      if [ -f ken-diff.md ]; then cat ken-diff.md; fi
      # 1 only says that there are changes.
      [ "$code" -le 1 ] || exit "$code"
  artifacts:
    when: always
    expose_as: ken diff
    paths: [ken-diff.md]
