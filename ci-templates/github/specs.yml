# For a team with specs and no policy: says which criteria the tests prove, and which changed files no spec covers.
# Copy it to .github/workflows/, with specs-comment.yml if you want the report as a comment. It advises, and is no gate.
name: countersign-specs

# It runs the branch's code, a fork's included, so it has no secret and can only read.
on: pull_request

permissions: {}

env:
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"
  # It must write a test report to REPORT, as `pytest --junitxml=build/junit.xml` does.
  TEST_COMMAND: "REPLACE_WITH_TEST_COMMAND"
  REPORT: "build/junit.xml"
  # Add --strict to either, to fail on what it finds. --code=GLOB keeps drift to the files that should have a spec.
  TRACE_OPTIONS: ""
  DRIFT_OPTIONS: ""

defaults:
  run:
    shell: bash

jobs:
  specs:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - name: Fetch the pinned program, and check out the branch
        env:
          FORGE_TOKEN: ${{ github.token }}
          EVENT_BASE: ${{ github.event.pull_request.base.sha }}
          EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256$TEST_COMMAND != *REPLACE_* ]] || fail "Fill in this workflow's pins and its test command."
          [[ $EVENT_BASE:$EVENT_HEAD =~ ^[0-9a-f]{40,64}:[0-9a-f]{40,64}$ ]] || fail "The event names no commit."
          countersign="$RUNNER_TEMP/countersign"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $countersign" || fail "The program is not the pinned one."
          chmod +x "$countersign"

          find "${GITHUB_WORKSPACE:?}" -mindepth 1 -delete
          git init --quiet --template= --object-format="sha$((${#EVENT_HEAD} == 40 ? 1 : 256))"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          git fetch --quiet --no-tags origin "+$EVENT_BASE:refs/judged/base" "$EVENT_HEAD"
          git switch --quiet --detach "$EVENT_HEAD"
          "$countersign" sync --fetch-only

      # Install the project's toolchain here.

      - id: report
        name: Test, trace the criteria, and look for drift
        run: |
          # A report that was committed says nothing of this run.
          rm -f "$REPORT"
          bash -c "$TEST_COMMAND" || echo "The tests failed. The report says which criteria that touches."
          status=0
          section() {
            printf '\n### %s\n\n' "$1"
            "$RUNNER_TEMP/countersign" "${@:2}" --format markdown || status=$((status > $? ? status : $?))
          }
          read -r -a trace <<< "$TRACE_OPTIONS"
          read -r -a drift <<< "$DRIFT_OPTIONS"
          {
            section Criteria trace --junit "$REPORT" "${trace[@]}"
            section "Changed files" drift --head HEAD --base refs/judged/base "${drift[@]}"
            ((status < 2)) || printf '\n**This report is not whole.** The log says why.\n'
          } > "$RUNNER_TEMP/specs.md"
          cat "$RUNNER_TEMP/specs.md" >> "$GITHUB_STEP_SUMMARY"
          echo "status=$status" >> "$GITHUB_OUTPUT"

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: countersign-specs
          path: ${{ runner.temp }}/specs.md
          if-no-files-found: error
          overwrite: true
          retention-days: 7

      - name: End as trace and drift did
        env:
          STATUS: ${{ steps.report.outputs.status }}
        run: exit "$STATUS"
