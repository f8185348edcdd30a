# The trust project's own pipeline, and the only one that can read the key. A protected variable of the guarded project
# would not do: the ledger is a protected branch there, and every developer can push to it.
# Anyone may start this. Its input only chooses a pipeline, and GitLab says what that pipeline tested, and against what.
# Set the trust project's "Minimum role to use pipeline variables" to "No one allowed" before you add the key.
spec:
  inputs:
    pipeline:
      description: The id of a merge request pipeline of the guarded project
      regex: \A[0-9]*\z
      default: ""
---
include:
  - local: ci-templates/gitlab/common.yml

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# It checks nothing out, and runs nothing that the producer made.
countersign-collect:
  extends: .countersign
  timeout: 15 minutes
  # The scope of LEDGER_TOKEN, and of the files COUNTERSIGN_CI_KEY and COUNTERSIGN_COLLECTOR_KEY.
  environment:
    name: countersign-collector
    action: access
  variables:
    PIPELINE_ID: "$[[ inputs.pipeline ]]"
  script:
    - |
      [[ $PIPELINE_ID =~ ^[0-9]+$ ]] || fail "The input is not a pipeline's id."
      # curl keeps an Authorization header from the host that a download redirects to. It would pass on a PRIVATE-TOKEN.
      api() {
        printf 'Authorization: Bearer %s\n' "${LEDGER_TOKEN:?}" |
          curl --fail --silent --show-error --location --max-time 300 --header @- "$CI_API_V4_URL/projects/${project//\//%2F}/$1"
      }
      tested=$(api "pipelines/$PIPELINE_ID" | jq --raw-output 'select(.source == "merge_request_event") | "\(.ref):\(.sha)"')
      [[ $tested =~ ^refs/merge-requests/([0-9]+)/(head|merge|train):([0-9a-f]{40,64})$ ]] || fail "That is not a merge request's pipeline."
      number=${BASH_REMATCH[1]} head=${BASH_REMATCH[3]} own_head=
      [[ ${BASH_REMATCH[2]} == head ]] || own_head=$(api "merge_requests/$number" | jq --exit-status --raw-output .sha)

      # By the id of the job that made each file. Asked for by name, GitLab would also look in child pipelines.
      producers=$(api "pipelines/$PIPELINE_ID/jobs?scope=success&per_page=100" |
        jq --raw-output '.[] | select(.name | test("^countersign-produce( [0-9]+/[0-9]+)?$")) | .id | numbers')
      [[ $producers ]] || fail "No producer of that pipeline passed."
      evidence=()
      for job in $producers; do
        api "jobs/$job/artifacts/countersign-run.json" > "$trusted/run-$job.json"
        evidence+=("--evidence=$trusted/run-$job.json")
      done

      fetch_judged "$number" "$head" "$own_head"
      export COUNTERSIGN_FORGE_TOKEN=$LEDGER_TOKEN
      # Only for a policy whose approvals are collected.
      if [[ ${COUNTERSIGN_COLLECTOR_KEY:-} ]]; then
        chmod 600 "$COUNTERSIGN_COLLECTOR_KEY"
        countersign sync-approvals "${judged[@]}" --key "$COUNTERSIGN_COLLECTOR_KEY" --push
      fi
      chmod 600 "${COUNTERSIGN_CI_KEY:?}"
      countersign attest "${judged[@]}" --key "$COUNTERSIGN_CI_KEY" --push "${evidence[@]}" \
        --run-url "$CI_SERVER_URL/$project/-/pipelines/$PIPELINE_ID"
