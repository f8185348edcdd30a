# What the trusted chain's jobs share, the pins above all. Keep it in the trust project, beside pipeline.yml.

.countersign:
  # It needs bash, git, curl and jq. Pin it by digest.
  image: "REPLACE_WITH_IMAGE"
  inherit:
    default: false
  # Nothing that another job made is unpacked here: no checkout, no cache, no artifact and no dotenv variable.
  variables:
    GIT_STRATEGY: none
  cache: []
  dependencies: []
  before_script:
    - |
      set -euo pipefail
      # Plain assignments, because a project's or a pipeline's variables would override a `variables:` section.
      project="REPLACE_WITH_REPOSITORY"
      target_branch="main"
      binary_url="REPLACE_WITH_BINARY_URL"
      binary_sha256="REPLACE_WITH_BINARY_SHA256"
      export COUNTERSIGN_POLICY_SHA256="REPLACE_WITH_POLICY_SHA256"

      fail() { echo "$1" >&2; exit 2; }
      [[ $project$binary_url$binary_sha256$COUNTERSIGN_POLICY_SHA256 != *REPLACE_* ]] || fail "Fill in the pins in common.yml."
      trusted=$(mktemp -d)
      # A home of its own, so that no setting or note that an earlier job left takes part.
      # shellcheck disable=SC2034 # The producer needs the runner's for its toolchain.
      runner_home=${HOME:-$trusted}
      unset XDG_CONFIG_HOME
      export HOME="$trusted" CI=true
      curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$trusted/countersign" "$binary_url"
      sha256sum --check --quiet <<< "$binary_sha256  $trusted/countersign" || fail "The verifier is not the pinned one."
      chmod +x "$trusted/countersign"
      export PATH="$trusted:$PATH" COUNTERSIGN_POLICY="$trusted/policy.toml"

      # Enters an empty repository that can hold the given commit.
      enter_repository() {
        cd "$(mktemp -d)"
        git init --quiet --template= --object-format="sha$((${#1} == 40 ? 1 : 256))"
        git remote add origin "$CI_SERVER_URL/$project.git"
        # shellcheck disable=SC2016 # Only the variables' names are stored, so no token is left on disk.
        git config "credential.$CI_SERVER_URL.helper" '!f() { echo username=gitlab-ci-token; echo "password=${LEDGER_TOKEN:-$CI_JOB_TOKEN}"; }; f'
      }

      # Fetches the policy, the ledger and a pipeline's commit, and sets $judged to the options that judge it. It takes the
      # request's number, that commit, and the request's own head if the commit is a trial merge or a train's.
      fetch_judged() {
        # Commit ids and full names, which no tag can shadow.
        local commit=$2 own_head=$3 parent="refs/heads/$target_branch" base="refs/remotes/origin/$target_branch" tip
        # shellcheck disable=SC2034 # A release judges no request.
        judged=(--base "$base" --number "$1" ${own_head:+--queued})
        enter_repository "$commit"
        if [[ $own_head ]]; then
          git fetch --quiet --no-tags --depth=2 origin "$commit"
          # Only in GitLab's own merge commit is the first parent the car ahead. A train that rebases is judged whole.
          [[ $(git rev-parse --quiet --verify "$commit^2") != "$own_head" ]] || parent=$(git rev-parse "$commit^1")
        fi
        local wanted=("+$parent:$base" "$commit" ${own_head:+"$own_head"})
        git fetch --quiet --no-tags --depth=50 origin "${wanted[@]}" \
          +refs/heads/countersign-policy:refs/remotes/origin/countersign-policy
        git update-ref --no-deref HEAD "$commit"
        git cat-file blob refs/remotes/origin/countersign-policy:policy.toml > "$COUNTERSIGN_POLICY"
        countersign sync --fetch-only
        for tip in "${wanted[@]:1}"; do
          countersign doctor --base "$base" --head "$tip" > /dev/null ||
            git fetch --quiet --no-tags --depth=2147483647 origin "${wanted[@]}"
        done
      }

      fetch_merge_request() {
        [[ $CI_PROJECT_PATH == "$project" ]] || fail "A fork's pipeline proves nothing. Run it in $project."
        # GitLab starts no pipeline when a request is retargeted, so a pass against another branch would carry over.
        [[ $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "$target_branch" ]] || fail "This check judges merges into $target_branch only."
        local own_head=
        [[ $CI_MERGE_REQUEST_EVENT_TYPE == detached ]] || own_head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:?}
        fetch_judged "$CI_MERGE_REQUEST_IID" "$CI_COMMIT_SHA" "$own_head"
      }
