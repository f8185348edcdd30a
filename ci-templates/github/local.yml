# Countersign without a policy: a change merges only once someone has accepted it locally.
# Local records are unsigned, so this stops mistakes and not an adversary. For that, use trusted.yml.
# Copy it to .github/workflows/countersign.yml on the default branch, and require the check countersign-gate.
name: countersign

on:
  # This event never takes the workflow from the branch that it judges. Nothing from that branch is run here.
  # A public repository must allow it with an Actions policy, or this never runs.
  pull_request_target:
    branches: ["main"]
    types: [opened, synchronize, reopened, edited]
  merge_group:
    branches: ["main"]

permissions: {}

env:
  TARGET_BRANCH: "main"
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"

jobs:
  # GitHub counts a skipped job as a pass, so give this one no `if` and no `needs`.
  gate:
    name: countersign-gate
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      outcome: ${{ steps.judge.outputs.outcome }}
    steps:
      - id: judge
        name: Judge the branch
        shell: bash
        env:
          FORGE_TOKEN: ${{ github.token }}
          # A stacked request lands on its stack's base with all that is below it, so that is what is judged.
          EVENT_TARGET: >-
            ${{ github.event.merge_group.base_ref ||
            format('refs/heads/{0}', github.event.pull_request.stack.base.ref || github.event.pull_request.base.ref) }}
          EVENT_HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
          QUEUE_PARENT: ${{ github.event.merge_group.base_sha }}
        run: |
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          # A check belongs to a commit, so a pass against another branch would count for this one too.
          [[ $EVENT_TARGET == "refs/heads/$TARGET_BRANCH" ]] || fail "This check judges merges into $TARGET_BRANCH only."
          [[ $EVENT_HEAD =~ ^[0-9a-f]{40,64}$ && $QUEUE_PARENT =~ ^([0-9a-f]{40,64})?$ ]] || fail "The event names no commit."

          # A home of its own, so that no setting that an earlier job left takes part.
          HOME=$(mktemp -d "$RUNNER_TEMP/home.XXXXXX")
          export HOME XDG_CONFIG_HOME="$HOME" CI=true
          countersign="$RUNNER_TEMP/countersign"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $countersign" || fail "The verifier is not the pinned one."
          chmod +x "$countersign"

          git init --quiet --template= --object-format="sha$((${#EVENT_HEAD} == 40 ? 1 : 256))" "$RUNNER_TEMP/repository"
          cd "$RUNNER_TEMP/repository"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          base="refs/remotes/origin/$TARGET_BRANCH"
          git fetch --quiet --no-tags origin "+${QUEUE_PARENT:-$EVENT_TARGET}:$base" "$EVENT_HEAD"
          git update-ref --no-deref HEAD "$EVENT_HEAD"
          "$countersign" sync --fetch-only
          "$countersign" merge-check --base "$base"
