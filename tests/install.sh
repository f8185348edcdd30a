#!/usr/bin/env bash
# Installs the tracked files in each way that a user can, and tries each program outside the checkout.
# It needs git, ssh-keygen and man. The builds are unoptimised, and share the checkout's target folder.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)
# Cargo keeps a build for each place that sources come from, so this one does not vary.
# From below target/package, it does not look up to the checkout's workspace.
sources=$target/package/install
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$sources"' EXIT

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

install_as() {
    echo "cargo install ${*:2}"
    CARGO_INCREMENTAL=0 cargo install --quiet --locked --debug --target-dir "$target" --root "$scratch/$1" "${@:2}"
    [[ $(ls "$scratch/$1/bin") == countersign ]] || fail "$1: it installed more than the one program"
}

# A repository of its own, since cargo cannot fetch from a shallow clone.
rm -rf "$sources"
mkdir -p "$sources/git"
git ls-files -z | tar --null --files-from - --create --file - | tar --extract --file - --directory "$sources/git"
git -C "$sources/git" init --quiet
git -C "$sources/git" add --all --force
git -C "$sources/git" -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message Sources

cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$sources"
for package in countersign:. countersign-core:src/core countersign-repo:src/repo; do
    name=${package%:*}
    mkdir "$sources/$name"
    # With the archive's own dates, cargo would take an earlier build for this one.
    tar --extract --touch --strip-components 1 --file "$sources/package/$name"-[0-9]*.crate --directory "$sources/$name"
    stray=$(tar --list --file "$sources/package/$name"-[0-9]*.crate | cut -d/ -f2- | grep -vxFf <(git -C "${package#*:}" ls-files) |
        grep -vxE 'Cargo.lock|Cargo.toml.orig|.cargo_vcs_info.json' || true)
    [[ -z $stray ]] || fail "$name holds files that git does not track: $stray"
done
# The program's package looks for the other two in a registry. Point it at the unpacked ones.
mkdir "$sources/countersign/.cargo"
cat >"$sources/countersign/.cargo/config.toml" <<'END'
[patch.crates-io]
countersign-core.path = "../countersign-core"
countersign-repo.path = "../countersign-repo"
END
(cd "$sources/countersign" && cargo update --quiet countersign-core countersign-repo)

install_as git --git "file://$sources/git"
install_as package --path "$sources/countersign"
install_as verifier --path "$sources/countersign" --no-default-features

# Nothing may depend on the sources at run time.
rm -rf "$sources"
cd "$scratch"
for way in git package verifier; do
    "$way/bin/countersign" demo >/dev/null || fail "$way: the demo failed"
done
package/bin/countersign reverse --help >/dev/null
if verifier/bin/countersign reverse --help >/dev/null 2>&1; then fail "the verifier has the optional commands"; fi

package/bin/countersign manual --out man/man1
man --manpath man countersign-policy-rotate | grep -e --valid-until >/dev/null || fail "man does not show a page"
complaints=$(MANWIDTH=120 man --warnings --local-file man/man1/* 2>&1 >/dev/null)
[[ -z $complaints ]] || fail "man complains: $complaints"
echo "All three run the demo, and man reads every page."
