# Countersign without a policy: a change merges only once someone has accepted it locally.
# Local records are unsigned and a branch can edit its own pipeline, so this stops mistakes and not an adversary.
# For that, use pipeline.yml. Include this file in .gitlab-ci.yml, and turn on "Pipelines must succeed".
countersign-gate:
  # It needs bash, git and curl. Pin it by digest.
  image: "REPLACE_WITH_IMAGE"
  inherit:
    default: false
  variables:
    GIT_STRATEGY: none
  cache: []
  needs: []
  allow_failure: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      set -euo pipefail
      target_branch="main"
      binary_url="REPLACE_WITH_BINARY_URL"
      binary_sha256="REPLACE_WITH_BINARY_SHA256"

      fail() { echo "$1" >&2; exit 2; }
      [[ $binary_url$binary_sha256 != *REPLACE_* ]] || fail "Fill in this job's pins."
      # GitLab starts no pipeline when a request is retargeted, so a pass against another branch would carry over.
      [[ $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "$target_branch" ]] || fail "This check judges merges into $target_branch only."
      # A home of its own, so that no setting that an earlier job left takes part.
      HOME=$(mktemp -d)
      export HOME XDG_CONFIG_HOME="$HOME" CI=true
      countersign="$(mktemp -d)/countersign"
      curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$binary_url"
      sha256sum --check --quiet <<< "$binary_sha256  $countersign" || fail "The verifier is not the pinned one."
      chmod +x "$countersign"

      # The request's own head and not a trial merge, since that is the tree that was tested locally.
      head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA} base="refs/remotes/origin/$target_branch"
      cd "$(mktemp -d)"
      git init --quiet --template= --object-format="sha$((${#head} == 40 ? 1 : 256))"
      git remote add origin "$CI_SERVER_URL/$CI_MERGE_REQUEST_PROJECT_PATH.git"
      # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
      git config "credential.$CI_SERVER_URL.helper" '!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
      git fetch --quiet --no-tags origin "+refs/heads/$target_branch:$base" "$head"
      git update-ref --no-deref HEAD "$head"
      "$countersign" sync --fetch-only
      "$countersign" merge-check --base "$base"
