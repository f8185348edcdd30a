# Runs `cargo test` on each system. `.ci/run` has the linters, and the tests that need other tools.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    permissions:
      contents: read
    defaults:
      run:
        # On Windows this is Git's, which puts `sh` and `ssh-keygen` on the path.
        shell: bash
    steps:
      - name: Fetch the commit
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git init --quiet .
          git -c credential.helper='!gh auth git-credential' fetch --quiet --depth=1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          git switch --quiet --detach FETCH_HEAD
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal
      - name: Test
        run: cargo +1.95 test --locked --no-fail-fast
