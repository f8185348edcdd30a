#!/usr/bin/env bash
# The gate, for any CI or merge bot. It checks nothing out, and runs nothing from the candidate.
#
# Install it where no candidate can write, with the verifier (`countersign`) and `policy.toml` beside it.
#
#   acceptance.sh REMOTE HEAD [QUEUE_PARENT]
#
# REMOTE is the repository's address. HEAD is the full id of the commit that will merge. It is judged against the tip of
# the target branch, or in a merge queue against QUEUE_PARENT. Exit codes: 0 may merge, 1 blocked, else could not judge.
set -euo pipefail

target_branch="main"
binary_sha256="REPLACE_WITH_BINARY_SHA256"
policy_sha256="REPLACE_WITH_POLICY_SHA256"

fail() {
    echo "acceptance.sh: $1" >&2
    exit 2
}

[[ $binary_sha256$policy_sha256 != *REPLACE_* ]] || fail "fill in the pins at the top of this script"
(($# == 2 || $# == 3)) || fail "usage: acceptance.sh REMOTE HEAD [QUEUE_PARENT]"
remote=$1 head=$2 parent=${3:-refs/heads/$target_branch} base=refs/remotes/origin/$target_branch
for commit in "${@:2}"; do
    [[ $commit =~ ^([0-9a-f]{40}|[0-9a-f]{64})$ ]] || fail "HEAD and QUEUE_PARENT must be full commit ids"
done
[[ ! -d $remote ]] || remote=$(CDPATH='' cd -- "$remote" && pwd)

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
sha256sum --check --status <<< "$binary_sha256  $here/countersign" || fail "$here/countersign is not the pinned verifier"
export COUNTERSIGN_POLICY="$here/policy.toml" COUNTERSIGN_POLICY_SHA256="$policy_sha256"

# A repository and a home of its own, so that no hook, setting, ref or note that a job left behind takes part.
mapfile -t inherited < <(git rev-parse --local-env-vars | grep -v '^GIT_CONFIG_')
unset "${inherited[@]}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/repository"
cd "$scratch/repository"
export HOME="$scratch/home" XDG_CONFIG_HOME="$scratch/home" CI=true
# ssh finds the user's settings whatever HOME says.
export GIT_SSH_COMMAND="${GIT_SSH_COMMAND:-ssh -F /dev/null}"
format=sha1
((${#head} == 40)) || format=sha256
git init --quiet --template= --object-format="$format"
git remote add -- origin "$remote"
git fetch --quiet --no-tags origin "+$parent:$base" "$head" || fail "cannot fetch the commits"
git update-ref --no-deref HEAD "$head" || fail "HEAD is not a commit"
"$here/countersign" sync --fetch-only >&2
"$here/countersign" merge-check --base "$base"
