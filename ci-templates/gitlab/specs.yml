# For a team with specs and no policy: says which criteria the tests prove, and which changed files no spec covers.
# Include this file in .gitlab-ci.yml. It advises, and is no gate. The image needs bash, git, curl and the tests' toolchain.

# It runs the branch's code, a fork's included, so give it no secret.
countersign-specs:
  variables:
    GIT_DEPTH: 0
    # It must write a test report to REPORT, as `pytest --junitxml=build/junit.xml` does.
    TEST_COMMAND: "REPLACE_WITH_TEST_COMMAND"
    REPORT: "build/junit.xml"
    # Add --strict to either, to fail on what it finds. --code=GLOB keeps drift to the files that should have a spec.
    TRACE_OPTIONS: ""
    DRIFT_OPTIONS: ""
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - &countersign-program |
      set -euo pipefail
      binary_url="REPLACE_WITH_BINARY_URL"
      binary_sha256="REPLACE_WITH_BINARY_SHA256"

      fail() { echo "$1" >&2; exit 2; }
      [[ $binary_url$binary_sha256 != *REPLACE_* ]] || fail "Fill in the pins in specs.yml."
      countersign="$(mktemp -d)/countersign" markdown=$CI_PROJECT_DIR/countersign-specs.md
      curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$binary_url"
      sha256sum --check --quiet <<< "$binary_sha256  $countersign" || fail "The program is not the pinned one."
      chmod +x "$countersign"
    - |
      [[ $TEST_COMMAND != *REPLACE_* ]] || fail "Fill in the test command in specs.yml."
      "$countersign" sync --fetch-only
      # A report that was committed says nothing of this run.
      rm -f "$REPORT"
      bash -c "$TEST_COMMAND" || echo "The tests failed. The report says which criteria that touches."
      status=0
      section() {
        printf '\n### %s\n\n' "$1"
        "$countersign" "${@:2}" --format markdown || status=$((status > $? ? status : $?))
      }
      read -r -a trace <<< "${TRACE_OPTIONS:-}"
      read -r -a drift <<< "${DRIFT_OPTIONS:-}"
      {
        section Criteria trace --junit "$REPORT" "${trace[@]}"
        section "Changed files" drift --head HEAD --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" "${drift[@]}"
        ((status < 2)) || printf '\n**This report is not whole.** The log says why.\n'
      } > "$markdown"
      exit "$status"
  artifacts:
    # The merge request links to it, which is all that a fork gets.
    expose_as: Specs
    paths: [countersign-specs.md]
    when: always
    expire_in: 30 days

# It checks nothing out. A branch can edit its own pipeline, so give the token's account the Reporter role, no more.
countersign-specs-comment:
  needs: [countersign-specs]
  inherit:
    default: [image, tags]
  variables:
    GIT_STRATEGY: empty
  # The scope of COUNTERSIGN_COMMENT_TOKEN, which keeps it from the tests.
  environment:
    name: countersign-comment
    action: access
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
      allow_failure: true
  script:
    - *countersign-program
    - |
      # An artifact can be a link, to a file that holds the token.
      [[ -f $markdown && ! -L $markdown ]] || fail "The tests' job left no report."
      cd "$(mktemp -d)"
      { echo "The run of $CI_COMMIT_SHA reports this. It is advice, and the branch can change what it says."; cat "$markdown"; } > body.md
      git init --quiet --template=
      "$countersign" comment --forge gitlab --api "$CI_API_V4_URL" --repository "$CI_MERGE_REQUEST_PROJECT_PATH" \
        --number "$CI_MERGE_REQUEST_IID" --body body.md
