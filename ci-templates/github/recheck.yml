# Judges each passed request again, and runs its gate again if it no longer passes. So a withdrawal, a dismissed review, a
# revoked key or a lapsed exception turns the check red with nobody's help.
# Copy it to .github/workflows/ on the guarded repository's default branch. It runs nothing from any branch, and can make
# no check pass, which is why it needs no pin for the policy.
# Leave it out if `countersign serve` keeps the live check, which does the same within seconds.
name: countersign-recheck

on:
  # A push to the ledger starts no workflow, and a review would start the branch's own copy of this one.
  schedule:
    - cron: "7 * * * *"
    - cron: "22,37,52 * * * *"
  workflow_dispatch:

permissions: {}

env:
  TARGET_BRANCH: "main"
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"

jobs:
  recheck:
    # A private repository pays a minute for each run, so it gets one an hour. A skipped job is free.
    if: github.event.schedule != '22,37,52 * * * *' || github.event.repository.visibility == 'public'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: write
      checks: read
      contents: read
      pull-requests: read
    steps:
      - name: Run again each gate whose pass no longer holds
        shell: bash
        env:
          FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
        run: |
          # A home of its own, so that no setting or note that an earlier job left takes part.
          HOME=$(mktemp -d "$RUNNER_TEMP/home.XXXXXX")
          export HOME XDG_CONFIG_HOME="$HOME" CI=true
          shopt -s inherit_errexit
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          api() {
            printf 'Authorization: Bearer %s\n' "$FORGE_TOKEN" |
              curl --fail --silent --show-error --max-time 60 --header @- "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
          }
          # Runs a jq filter on each page of a list.
          list() {
            local page headers=$RUNNER_TEMP/headers
            for ((page = 1; ; page++)); do
              api "$1&per_page=100&page=$page" --dump-header "$headers" | jq --raw-output "$2"
              grep -qi '^link:.*rel="next"' "$headers" || break
            done
          }

          # A job's id is its check run's. A called workflow's jobs have the caller's name in front of their own.
          gates='.check_runs[] | select(.app.slug == "github-actions" and .conclusion == "success")
            | select(.name | test("(^| / )countersign-gate$")) | .id'
          requests=$(list "pulls?state=open" '.[] | select((.stack.base.ref // .base.ref) == env.TARGET_BRANCH) | "\(.number):\(.head.sha)"')
          passed=()
          for request in $requests; do
            jobs=$(list "commits/${request#*:}/check-runs?filter=latest" "$gates")
            for job in $jobs; do passed+=("$request:$job"); done
          done
          ((${#passed[@]})) || exit 0

          countersign="$RUNNER_TEMP/countersign"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $countersign" || fail "The verifier is not the pinned one."
          chmod +x "$countersign"

          IFS=: read -r _ head _ <<< "${passed[0]}"
          git init --quiet --template= --object-format="sha$((${#head} == 40 ? 1 : 256))" "$RUNNER_TEMP/repository"
          cd "$RUNNER_TEMP/repository"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          base="refs/remotes/origin/$TARGET_BRANCH"
          # A pattern, since local mode has no such branch.
          git fetch --quiet --no-tags origin "+refs/heads/$TARGET_BRANCH:$base" '+refs/heads/countersign-policy*:refs/judged/policy*'
          if git show-ref --quiet --verify refs/judged/policy; then
            export COUNTERSIGN_POLICY="$RUNNER_TEMP/policy.toml" COUNTERSIGN_POLICY_SHA256
            git cat-file blob refs/judged/policy:policy.toml > "$COUNTERSIGN_POLICY"
            COUNTERSIGN_POLICY_SHA256=$(sha256sum < "$COUNTERSIGN_POLICY" | cut -c 1-64)
          fi
          "$countersign" sync --fetch-only

          status=0
          for entry in "${passed[@]}"; do
            IFS=: read -r number head job <<< "$entry"
            echo "Pull request $number"
            # GitHub runs a workflow again at most 50 times, so a gate that would pass is left alone.
            git fetch --quiet --no-tags origin "$head" &&
              "$countersign" merge-check --base "$base" --head "$head" --number "$number" && continue
            api "actions/jobs/$job/rerun" --request POST > /dev/null ||
              { echo "The gate of pull request $number could not be run again. Close and reopen it." >&2; status=1; }
          done
          exit "$status"
