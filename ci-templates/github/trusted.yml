# Countersign's trusted chain: test without secrets, sign without candidate code, then judge.
# Keep this file in the trust repository and require it with a ruleset, as enterprise/README.md describes.
name: countersign

on:
  # Unlike pull_request, this event never takes the workflow from the branch that it judges.
  # A public repository must allow it with an Actions policy, or this never runs.
  pull_request_target:
    branches: ["main"]
    types: [opened, synchronize, reopened, edited]
  merge_group:
    branches: ["main"]

permissions: {}
# The producer must not poison a cache, nor the other jobs restore one.
cache-mode: none

# The pins are written here because repository variables are within more people's reach than this file is.
env:
  TARGET_BRANCH: "main"
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"
  COUNTERSIGN_POLICY_SHA256: "REPLACE_WITH_POLICY_SHA256"

defaults:
  run:
    shell: bash

jobs:
  # The only job that runs the candidate's code. Give it no secret, no environment and no runner that is used again.
  produce:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read
    strategy:
      fail-fast: false
      matrix:
        # List more, as in [1, 2, 3], to share the plan's commands among workers. Past four, add an output for each
        # below, and list it under REPORTED in the collector.
        part: [1]
    outputs:
      part-1: ${{ matrix.part == 1 && steps.upload.outputs.artifact-id || '' }}
      part-2: ${{ matrix.part == 2 && steps.upload.outputs.artifact-id || '' }}
      part-3: ${{ matrix.part == 3 && steps.upload.outputs.artifact-id || '' }}
      part-4: ${{ matrix.part == 4 && steps.upload.outputs.artifact-id || '' }}
    steps:
      - &prepare
        name: Fetch the pinned verifier, the commits, the policy and the ledger
        env:
          FORGE_TOKEN: ${{ github.token }}
          # A stacked request lands on its stack's base with all that is below it, so that is what is judged.
          EVENT_TARGET: >-
            ${{ github.event.merge_group.base_ref ||
            format('refs/heads/{0}', github.event.pull_request.stack.base.ref || github.event.pull_request.base.ref) }}
          EVENT_HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
          EVENT_NUMBER: ${{ github.event.pull_request.number }}
          QUEUE_PARENT: ${{ github.event.merge_group.base_sha }}
          QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        run: |
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256$COUNTERSIGN_POLICY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          # A check belongs to a commit, so a pass against another branch would count for this one too.
          [[ $EVENT_TARGET == "refs/heads/$TARGET_BRANCH" ]] || fail "This check judges merges into $TARGET_BRANCH only."
          [[ $EVENT_HEAD =~ ^[0-9a-f]{40,64}$ && $QUEUE_PARENT =~ ^([0-9a-f]{40,64})?$ ]] || fail "The event names no commit."

          trusted=$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")
          # A home of its own, so that no setting or note that an earlier job left takes part.
          own_home=("HOME=$trusted" "XDG_CONFIG_HOME=$trusted" CI=true)
          export "${own_home[@]}"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$trusted/countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $trusted/countersign" || fail "The verifier is not the pinned one."
          chmod +x "$trusted/countersign"
          export PATH="$trusted:$PATH" COUNTERSIGN_POLICY="$trusted/policy.toml"

          git init --quiet --template= --object-format="sha$((${#EVENT_HEAD} == 40 ? 1 : 256))" "$RUNNER_TEMP/repository"
          cd "$RUNNER_TEMP/repository"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          # Full names, so that no tag can stand in for a branch.
          base="refs/remotes/origin/$TARGET_BRANCH"
          wanted=("+${QUEUE_PARENT:-$EVENT_TARGET}:$base" "$EVENT_HEAD") heads=(HEAD) number=$EVENT_NUMBER
          # A queue's event has no number, but its branch's name has. Without one, no approval on the forge counts.
          if [[ $QUEUE_REF =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
            number=${BASH_REMATCH[1]}
            wanted+=("+refs/pull/$number/head:refs/judged/request") heads+=(refs/judged/request)
          fi
          git fetch --quiet --no-tags --depth=50 origin "${wanted[@]}" \
            +refs/heads/countersign-policy:refs/remotes/origin/countersign-policy
          git update-ref --no-deref HEAD "$EVENT_HEAD"
          git cat-file blob refs/remotes/origin/countersign-policy:policy.toml > "$COUNTERSIGN_POLICY"
          countersign sync --fetch-only
          for head in "${heads[@]}"; do
            countersign doctor --base "$base" --head "$head" > /dev/null ||
              git fetch --quiet --no-tags --depth=2147483647 origin "${wanted[@]}"
          done

          echo "$trusted" >> "$GITHUB_PATH"
          # The producer needs the runner's home for its toolchain.
          [[ $GITHUB_JOB == produce ]] || printf '%s\n' "${own_home[@]}" >> "$GITHUB_ENV"
          printf '%s\n' "COUNTERSIGN_POLICY=$COUNTERSIGN_POLICY" "JUDGED_BASE=$base" "NUMBER=$number" "QUEUED=${heads[1]:+yes}" >> "$GITHUB_ENV"

      # In the workspace, where actions look for lock files, and with the token, which LFS needs.
      - name: Check out the branch
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          find "${GITHUB_WORKSPACE:?}" -mindepth 1 -delete
          mv "$RUNNER_TEMP/repository/.git" .
          git reset --quiet --hard
          # If the project has submodules, add: git submodule update --init --recursive

      # Install the project's toolchain here, with actions that are pinned by commit.

      - name: Run the plan's commands
        env:
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
          PART: ${{ matrix.part }}/${{ strategy.job-total }}
        run: |
          countersign verify --base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued} \
            --part "$PART" --out "$RUNNER_TEMP/run-${PART%/*}.json"

      - id: upload
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: countersign-${{ github.run_attempt }}-${{ matrix.part }}
          path: ${{ runner.temp }}/run-${{ matrix.part }}.json
          if-no-files-found: error
          retention-days: 90

  # The only job that holds a key. It checks nothing out, and runs nothing that the producer made.
  # Where approvals are collected from reviews, run this job again after one. The gate then follows.
  collect:
    needs: produce
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    # Holds the keys, and admits only the default branch.
    environment: countersign-collector
    permissions:
      contents: write
      pull-requests: read
    steps:
      - id: artifacts
        name: Check the ids that the producer reported
        env:
          REPORTED: >-
            ${{ needs.produce.outputs.part-1 }} ${{ needs.produce.outputs.part-2 }}
            ${{ needs.produce.outputs.part-3 }} ${{ needs.produce.outputs.part-4 }}
        run: |
          # With no id, the download would take every artifact of the run, whichever job made it.
          [[ $REPORTED =~ ^\ *[0-9][0-9\ ]*$ ]] || { echo "The producer reported no artifact id." >&2; exit 2; }
          read -r -a ids <<< "$REPORTED"
          (IFS=,; echo "ids=${ids[*]}") >> "$GITHUB_OUTPUT"

      # Before the verifier is installed, so that no archive can overwrite it.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ steps.artifacts.outputs.ids }}
          path: ${{ runner.temp }}/runs
          merge-multiple: true

      - *prepare

      - name: Collect the approvals, and attest the run
        env:
          FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_CI_KEY: ${{ secrets.COUNTERSIGN_CI_KEY }}
          # Only for a policy whose approvals are collected.
          COUNTERSIGN_COLLECTOR_KEY: ${{ secrets.COUNTERSIGN_COLLECTOR_KEY }}
        run: |
          export -n COUNTERSIGN_CI_KEY COUNTERSIGN_COLLECTOR_KEY
          cd "$RUNNER_TEMP/repository"
          key=$(mktemp "$RUNNER_TEMP/key.XXXXXX")
          trap 'rm -f "$key"' EXIT
          signing=(--base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued} --key "$key" --push)
          if [[ $COUNTERSIGN_COLLECTOR_KEY && $NUMBER ]]; then
            printf '%s\n' "$COUNTERSIGN_COLLECTOR_KEY" > "$key"
            countersign sync-approvals "${signing[@]}"
          fi
          printf '%s\n' "${COUNTERSIGN_CI_KEY:?is not a secret of the environment countersign-collector}" > "$key"
          runs=("$RUNNER_TEMP"/runs/run-*.json)
          countersign attest "${signing[@]}" "${runs[@]/#/--evidence=}" \
            --run-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/attempts/$GITHUB_RUN_ATTEMPT"

  # The check to require. It reads the ledger afresh, so run it again after a signature or a withdrawal.
  # If `countersign serve` keeps the live check, require that one, and delete this job.
  gate:
    name: countersign-gate
    needs: [produce, collect]
    # GitHub counts a skipped job as a pass, so this one is never skipped.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: read
    outputs:
      outcome: ${{ steps.judge.outputs.outcome }}
    steps:
      - *prepare

      - id: judge
        name: Judge the branch
        env:
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
        run: |
          cd "$RUNNER_TEMP/repository"
          countersign merge-check --base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued}

      - name: Require that this run's own jobs passed
        env:
          RESULTS: ${{ needs.produce.result }} ${{ needs.collect.result }}
        run: |
          [[ $RESULTS == "success success" ]] || { echo "The producer and the collector ended as: $RESULTS" >&2; exit 1; }
