# For a team with specs and no policy: fails a request that weakens a criterion's tests, and keeps a badge up to date.
# Include this file in .gitlab-ci.yml. It catches mistakes, and does not stop an adversary: a request can edit its pipeline.
# The image needs bash, git, curl, and the project's toolchain and dependencies.

# It runs the branch's code, a fork's included, so give it no secret.
countersign-strength:
  variables:
    GIT_DEPTH: 0
    # What a request must meet: off, no-broken, no-regression or all-kept.
    GATE: "no-regression"
    # The command that runs chosen tests, if the project's usual one will not do.
    SELECT: ""
    # --all-specs, or --spec=FILE for each spec. --source=GLOB narrows what is mutated.
    STRENGTH_OPTIONS: "--all-specs"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      set -euo pipefail
      binary_url="REPLACE_WITH_BINARY_URL"
      binary_sha256="REPLACE_WITH_BINARY_SHA256"

      fail() { echo "$1" >&2; exit 2; }
      [[ $binary_url$binary_sha256 != *REPLACE_* ]] || fail "Fill in the pins in strength.yml."
      countersign="$(mktemp -d)/countersign"
      curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$binary_url"
      sha256sum --check --quiet <<< "$binary_sha256  $countersign" || fail "The program is not the pinned one."
      chmod +x "$countersign"

      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      # What has landed is only reported.
      [[ ${CI_MERGE_REQUEST_IID:-} ]] || { base=HEAD GATE=off; }
      read -r -a options <<< "${STRENGTH_OPTIONS:-}"
      options+=(--head HEAD --base "$base" --no-cache --badge countersign-strength.svg)
      [[ -z ${SELECT:-} ]] || options+=(--select "$SELECT")
      # What was committed says nothing of this run.
      rm -f countersign-strength.md countersign-strength.svg
      "$countersign" strength --gate "$GATE" "${options[@]}" --format markdown | tee countersign-strength.md
  artifacts:
    expose_as: Strength
    paths: [countersign-strength.md, countersign-strength.svg]
    when: always
    expire_in: 30 days
