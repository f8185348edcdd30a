# Posts the report of specs.yml as one comment, on a fork's request too. Keep it in .github/workflows/ on the default
# branch, where GitHub takes it from. It may write comments, so it fetches no branch and runs nothing from one.
name: countersign-specs-comment

on:
  workflow_run:
    workflows: [countersign-specs]
    types: [completed]

permissions: {}
cache-mode: none

env:
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      pull-requests: write
    steps:
      # Before the program is installed, so that no archive can overwrite it.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: countersign-specs
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}

      - name: Comment on the request that the run was for
        shell: bash
        env:
          COUNTERSIGN_COMMENT_TOKEN: ${{ github.token }}
          EVENT_OWNER: ${{ github.event.workflow_run.head_repository.owner.login }}
          EVENT_BRANCH: ${{ github.event.workflow_run.head_branch }}
          EVENT_HEAD: ${{ github.event.workflow_run.head_sha }}
        run: |
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          [[ $EVENT_HEAD =~ ^[0-9a-f]{40,64}$ ]] || fail "The event names no commit."
          report=$RUNNER_TEMP/report/specs.md
          [[ -f $report && ! -L $report ]] || fail "The run left no report."
          cd "$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output countersign "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  countersign" || fail "The program is not the pinned one."
          chmod +x countersign

          # The event names no request for a fork, and the run could name any. So GitHub is asked, and a run that a
          # later push has overtaken finds none.
          numbers=$(printf 'Authorization: Bearer %s\n' "$COUNTERSIGN_COMMENT_TOKEN" |
            curl --fail --silent --show-error --max-time 60 --header @- --get --data state=open \
              --data-urlencode "head=$EVENT_OWNER:$EVENT_BRANCH" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls" |
            jq '.[] | select(.head.sha == env.EVENT_HEAD) | .number | numbers')
          { echo "The run of $EVENT_HEAD reports this. It is advice, and the branch can change what it says."; cat "$report"; } > body.md
          git init --quiet --template=
          for number in $numbers; do
            ./countersign comment --forge github --api "$GITHUB_API_URL" --repository "$GITHUB_REPOSITORY" --number "$number" --body body.md
          done
