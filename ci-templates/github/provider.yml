# Countersign with no keys: test, have GitHub attest the run, then judge. provider-caller.yml starts it.
# Keep this file in the trust repository, and pin its commit under [forge.workflow] in the policy.
#
# Anyone can call it, and GitHub will attest it all the same. So no input may choose what runs, or where.
name: countersign-provider

on:
  workflow_call:
    inputs:
      target-branch:
        description: The branch that requests merge into
        type: string
        required: true
      policy-sha256:
        description: The pin of policy.toml on the branch countersign-policy
        type: string
        required: true

permissions: {}
# The producer must not poison a cache, nor the other jobs restore one.
cache-mode: none

env:
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"
  TARGET_BRANCH: ${{ inputs.target-branch }}
  COUNTERSIGN_POLICY_SHA256: ${{ inputs.policy-sha256 }}

defaults:
  run:
    shell: bash

jobs:
  # The only job that runs the candidate's code, which can reach its token. Never let it write, or have an id-token.
  produce:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}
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
        run: |
          countersign verify --base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued} --out "$RUNNER_TEMP/run.json"

      - id: upload
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: countersign-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run.json
          if-no-files-found: error
          retention-days: 90

  # The only job that can be attested. It checks nothing out, and runs nothing that the producer made.
  collect:
    needs: produce
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      attestations: write
      contents: write
      id-token: write
      pull-requests: read
    steps:
      - name: Check the id that the producer reported
        env:
          REPORTED: ${{ needs.produce.outputs.artifact }}
        run: |
          # With no id, the download would take every artifact of the run, whichever job made it.
          [[ $REPORTED =~ ^[0-9]+$ ]] || { echo "The producer reported no artifact id." >&2; exit 2; }

      # Before the verifier is installed, so that no archive can overwrite it.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ needs.produce.outputs.artifact }}
          path: ${{ runner.temp }}/runs
          merge-multiple: true

      - *prepare

      - id: list
        name: Check the run, and list its records
        env:
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
        run: |
          cd "$RUNNER_TEMP/repository"
          countersign attest --base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued} \
            --run-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/attempts/$GITHUB_RUN_ATTEMPT" \
            --evidence "$RUNNER_TEMP/runs/run.json" --checksums "$RUNNER_TEMP/checksums"
          # A branch that claims no delivery has nothing to attest.
          [[ ! -s $RUNNER_TEMP/checksums ]] || echo "any=true" >> "$GITHUB_OUTPUT"

      - id: attest
        if: steps.list.outputs.any == 'true'
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: ${{ runner.temp }}/checksums

      - name: Store the run with its attestation
        if: steps.list.outputs.any == 'true'
        env:
          FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
          BUNDLE: ${{ steps.attest.outputs.bundle-path }}
        run: |
          cd "$RUNNER_TEMP/repository"
          countersign attest --base "$JUDGED_BASE" ${NUMBER:+"--number=$NUMBER"} ${QUEUED:+--queued} \
            --run-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/attempts/$GITHUB_RUN_ATTEMPT" \
            --evidence "$RUNNER_TEMP/runs/run.json" --bundle "$BUNDLE" --push

  # It reads the reviews afresh, so run it again after an approval or a dismissal.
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
    steps:
      - *prepare

      - name: Judge the branch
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
