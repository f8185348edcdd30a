# Starts provider.yml for each pull request. Keep this file in the trust repository and require it with a ruleset, as
# docs/forges.md describes. The policy pins provider.yml's commit, so the policy's own pin goes here, in a later commit.
name: countersign

on:
  # Unlike pull_request, this event never takes the workflow from the branch that it judges.
  # A public repository must allow it with an Actions policy, or this never runs.
  pull_request_target:
    branches: ["main"]
    types: [opened, synchronize, reopened, edited]
  merge_group:
    branches: ["main"]

permissions: {}

jobs:
  # Give this job no condition: GitHub counts a skipped job as a pass.
  countersign:
    uses: REPLACE_WITH_TRUST_PROJECT/.github/workflows/provider.yml@REPLACE_WITH_WORKFLOW_COMMIT
    # The most that any of its jobs may have. The one that runs the candidate's code can only read.
    permissions:
      attestations: write
      contents: write
      id-token: write
      pull-requests: read
    with:
      target-branch: "main"
      policy-sha256: "REPLACE_WITH_POLICY_SHA256"
