# Builds checksummed binaries, man pages, completions and schemas for a version tag, and leaves them in a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
    steps:
      - name: Fetch the tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git init --quiet .
          git -c credential.helper='!gh auth git-credential' fetch --quiet --depth=1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          git switch --quiet --detach FETCH_HEAD
      - name: Build both programs, and run the demo with each
        run: |
          rustup toolchain install 1.95 --profile minimal
          platform=$(rustc +1.95 --print host-tuple)
          mkdir dist
          cargo +1.95 build --locked --release
          cp target/release/countersign "dist/countersign-$platform"
          if [ "$platform" = x86_64-unknown-linux-gnu ]; then
            target/release/countersign manual --out support/man/man1
            target/release/countersign schema --out support/schemas
            mkdir support/completions
            for shell in bash fish zsh; do target/release/countersign completions "$shell" >"support/completions/countersign.$shell"; done
            cp LICENSE support
            tar -czf dist/countersign-support.tar.gz support
          fi
          cargo +1.95 build --locked --release --no-default-features
          cp target/release/countersign "dist/countersign-verifier-$platform"
          for program in dist/*-"$platform"; do
            test "$("$program" --version)" = "countersign ${GITHUB_REF_NAME#v}"
            "$program" demo >/dev/null
          done
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.os }}
          path: dist/
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Checksum and upload
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum countersign-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes "See docs/changelog.md." countersign-* SHA256SUMS
