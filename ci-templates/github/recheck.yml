# Runs each passed gate again once the ledger has changed, so that a withdrawal turns its check red with nobody's help.
# Copy it to .github/workflows/ on the guarded repository's default branch. A push to the ledger could not start it,
# since GitHub would look for the workflow on the ledger itself. It judges nothing, and can make no check pass.
name: countersign-recheck

on:
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  recheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: write
      checks: read
      contents: read
      pull-requests: read
    steps:
      - name: Run again each gate that passed before the ledger's last change
        shell: bash
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          api() {
            printf 'Authorization: Bearer %s\n' "$FORGE_TOKEN" |
              curl --fail --silent --show-error --max-time 60 --header @- "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
          }
          # GitHub's own time for the push. A commit's date is only what its author claims.
          changed=$(api "activity?ref=refs/heads/countersign-ledger&per_page=1" | jq --raw-output '.[0].timestamp // ""')
          status=0
          for ((page = 1; ; page++)); do
            heads=$(api "pulls?state=open&per_page=100&page=$page" | jq --raw-output '.[].head.sha')
            [[ $heads ]] || exit "$status"
            for head in $heads; do
              # A job's id is its check run's.
              stale=$(api "commits/$head/check-runs?check_name=countersign-gate&per_page=100" | jq --arg changed "$changed" \
                '.check_runs[] | select(.app.slug == "github-actions" and .conclusion == "success" and .started_at <= $changed) | .id')
              for job in $stale; do
                api "actions/jobs/$job/rerun" --request POST > /dev/null ||
                  { echo "The gate of $head could not be run again. Close and reopen its pull request." >&2; status=1; }
              done
            done
          done
