# Audits a commit of the guarded project, and signs a release of what one of its jobs built.
# Keep this file, with common.yml, in a project of its own, as that project's "CI/CD configuration file". Protect it as
# the trust project is, and set its "Minimum role to use pipeline variables" to "No one allowed" before you add the key.
#
# The guarded project builds a protected tag in a job named release-build. That job's artifacts are dist/ and digests.txt,
# which has a line NAME@sha256:HEX for each file and container image:
#
#   find dist -type f -print0 | xargs -0 -r sha256sum | sed -E 's/^([0-9a-f]+)  (.*)/\2@sha256:\1/' > digests.txt
spec:
  inputs:
    job:
      description: The id of a release-build job of the guarded project
      regex: \A[0-9]*\z
      default: ""
---
include:
  - local: ci-templates/gitlab/common.yml

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE =~ /^(web|trigger)$/ && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# It checks nothing out, and takes nothing from the build but a list of digests.
countersign-release:
  extends: .countersign
  timeout: 30 minutes
  # The scope of the file COUNTERSIGN_RELEASE_KEY, and of LEDGER_TOKEN, which here needs only read_api and read_repository.
  environment:
    name: countersign-release
    action: access
  variables:
    JOB_ID: "$[[ inputs.job ]]"
  script:
    - |
      [[ $JOB_ID =~ ^[0-9]+$ ]] || fail "The input is not a job's id."
      of_job() {
        printf 'Authorization: Bearer %s\n' "${LEDGER_TOKEN:?}" |
          curl --fail --silent --show-error --location --max-time 300 --header @- "$CI_API_V4_URL/projects/${project//\//%2F}/jobs/$JOB_ID$1"
      }
      # GitLab says which commit was built. Were the build to say so, a commit could claim to be another.
      commit=$(of_job "" | jq --raw-output 'select(.name == "release-build" and .status == "success" and .tag) | .commit.id')
      [[ $commit =~ ^[0-9a-f]{40,64}$ ]] || fail "That is not a release-build job that passed on a tag."
      of_job /artifacts/digests.txt > "$trusted/digests.txt"
      # Anything but a digest would be read as the path of a file on this runner.
      ! grep -qvE '@sha256:[0-9a-f]{64}$' "$trusted/digests.txt" || fail "The build listed something that is not NAME@sha256:HEX."
      mapfile -t artifacts < "$trusted/digests.txt"

      enter_repository "$commit"
      git fetch --quiet --no-tags origin
      git remote set-head origin "$target_branch"
      unset COUNTERSIGN_POLICY
      countersign sync --fetch-only
      export COUNTERSIGN_FORGE_TOKEN=$LEDGER_TOKEN
      chmod 600 "${COUNTERSIGN_RELEASE_KEY:?}"
      countersign release "$commit" "${artifacts[@]/#/--artifact=}" --key "$COUNTERSIGN_RELEASE_KEY" \
        --resource-uri "git+$CI_SERVER_URL/$project" \
        --out "$CI_PROJECT_DIR/signed/release.json" --policy-out "$CI_PROJECT_DIR/signed/policy.toml"
  artifacts:
    paths: [signed]
    expire_in: never
