#!/usr/bin/env bash
# Type-checks the program and its tests for Windows and macOS, from Linux. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/.."

# A standard library fits only the compiler that built it, so conda-forge gives both.
version=1.96.0
targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)
toolchain=${CROSS_TOOLCHAIN:-$PWD/target/cross-$version}
if [[ ! -x $toolchain/bin/cargo ]]; then
    command -v micromamba >/dev/null || {
        echo "$0: install micromamba, which fetches Rust $version and its libraries from conda-forge." >&2
        exit 2
    }
    packages=("${targets[@]/#/rust-std-}" rust)
    micromamba create --yes --quiet --prefix "$toolchain" --channel conda-forge "${packages[@]/%/=$version}"
fi
export PATH="$toolchain/bin:$PATH" CARGO_TARGET_DIR=target/cross

# A type check uses nothing that C compiles to, so no compiler is needed for the targets. Build scripts do look for the
# library that Microsoft's archiver writes, so its stand-in leaves an empty one.
archiver=$toolchain/bin/empty-archive
cat >"$archiver" <<'SCRIPT'
#!/bin/sh
case $1 in -out:*) : >"${1#-out:}" ;; esac
SCRIPT
chmod +x "$archiver"
export CC_x86_64_pc_windows_msvc=true AR_x86_64_pc_windows_msvc=$archiver
export CC_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true
cargo check --locked --all-targets "${targets[@]/#/--target=}" "$@"
