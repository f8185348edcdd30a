# The guarded project's whole pipeline. Keep it in the trust project, and name it in the guarded project's
# "CI/CD configuration file" setting, so that no branch can edit it. enterprise/README.md has the steps.
include:
  - local: ci-templates/gitlab/common.yml

# No other branch gets a pipeline: not the ledger, and not one whose green could pass for its merge request's.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == "main"
    - if: $CI_COMMIT_TAG && $CI_COMMIT_REF_PROTECTED == "true"

stages: [produce, collect, gate]

# The project's own jobs run as a child pipeline. Included here, they could redefine the jobs below.
project:
  stage: produce
  trigger:
    include:
      - project: "REPLACE_WITH_TRUST_PROJECT"
        file: ci-templates/gitlab/child.yml
      - local: .gitlab-ci.yml
    strategy: depend
  rules:
    - exists: [.gitlab-ci.yml]

# The only job of the chain that runs the candidate's code. Give it no secret, and no runner that is used again.
countersign-produce:
  extends: .countersign
  stage: produce
  # Set `image:` here if the tests need another toolchain. Raise `parallel` to share the plan's commands among workers.
  parallel: 1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      fetch_merge_request
      git reset --quiet --hard
      HOME=$runner_home countersign verify "${judged[@]}" --part "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" --out "$CI_PROJECT_DIR/countersign-run.json"
  artifacts:
    paths: [countersign-run.json]
    expire_in: 90 days

# Asks the trust project to attest this pipeline, and waits for the evidence. The key never comes here.
# Where approvals are collected from notes, retry this job after one, and then the gate.
countersign-request:
  extends: .countersign
  stage: collect
  # The scope of COLLECTOR_TRIGGER_TOKEN. That token can start the collector, and do nothing else.
  environment:
    name: countersign-request
    action: access
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      trust_project="REPLACE_WITH_TRUST_PROJECT"
      [[ $trust_project != *REPLACE_* ]] || fail "Name the trust project in pipeline.yml."
      fetch_merge_request
      # Whether a jq condition holds of each step that is not met.
      unmet_steps() {
        { countersign merge-check "${judged[@]}" --format json || [[ $? == 1 ]]; } |
          jq --exit-status "all(.deliveries[].steps[]; .met or ($1))" > /dev/null
      }
      attested='.stage != "evidence"'
      collected="$attested"' and all(.rejected[]; .reason | contains("sync-approvals") | not)'
      if ! unmet_steps "$collected"; then
        reply=$(printf '%s' "${COLLECTOR_TRIGGER_TOKEN:?}" |
          curl --silent --show-error --max-time 60 --form 'token=<-' --form-string ref=main \
            --form-string "inputs[pipeline]=$CI_PIPELINE_ID" "$CI_API_V4_URL/projects/${trust_project//\//%2F}/trigger/pipeline")
        [[ $reply != *"permissions to set pipeline variables"* ]] ||
          fail "This GitLab is too old: it refuses every trigger while pipeline variables are forbidden. Upgrade it, and keep them forbidden."
        jq --exit-status --raw-output '.web_url // empty' <<< "$reply" || fail "GitLab did not start the collector: ${reply:0:500}"
      fi
      until countersign sync --fetch-only > /dev/null && unmet_steps "$collected"; do
        # The collector signs no approval that would not count, so there may be nothing to wait for.
        ((SECONDS < 300)) || collected=$attested
        ((SECONDS < 900)) || fail "No evidence came. See the collector's pipeline, at the address above."
        sleep 10
      done

# It reads the ledger afresh, so retry it after a signature or a withdrawal.
# If `countersign serve` keeps the live check, delete this job.
countersign-gate:
  extends: .countersign
  stage: gate
  allow_failure: false
  rules:
    # Also after a failure, when it says what is missing.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    - |
      fetch_merge_request
      countersign merge-check "${judged[@]}"
