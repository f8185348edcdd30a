#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh TARGET [SECONDS [MORE SEED FOLDERS...]]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
target=${1:?name one of the files in tests/fuzz/targets, without .rs}
seconds=${2:-600}
out=$here/../../target/fuzz
# Naming the host keeps the coverage flags away from build scripts and macros.
host=$(rustc --print host-tuple)

RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
-Cllvm-args=-sanitizer-coverage-trace-compares" CARGO_PROFILE_DEV_OPT_LEVEL=1 \
    cargo build --locked --manifest-path "$here/Cargo.toml" --features engine --example "$target" \
    --target "$host" --target-dir "$out"

mkdir -p "$out/corpus/$target" "$out/findings"
exec "$out/$host/debug/examples/$target" -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -max_len=8192 \
    -print_final_stats=1 -dict="$here/words.dict" -artifact_prefix="$out/findings/$target-" \
    "$out/corpus/$target" "$here/seeds/$target" "${@:3}"
