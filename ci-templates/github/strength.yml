# For a team with specs and no policy: fails a request that weakens a criterion's tests, and keeps a badge up to date.
# Copy it to .github/workflows/. It catches mistakes, and does not stop an adversary: a request can edit this file.
name: countersign-strength

on:
  pull_request:
  push:
    branches: ["main"]

permissions: {}

# An older run must not finish last, and leave its badge.
concurrency:
  group: countersign-strength-${{ github.ref }}
  cancel-in-progress: true

env:
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"
  # What a request must meet: off, no-broken, no-regression or all-kept.
  GATE: "no-regression"
  # The command that runs chosen tests, if the project's usual one will not do.
  SELECT: ""
  # --all-specs, or --spec=FILE for each spec. --source=GLOB narrows what is mutated.
  STRENGTH_OPTIONS: "--all-specs"
  EVENT_BASE: ${{ github.event.pull_request.base.sha }}
  EVENT_HEAD: ${{ github.event.pull_request.head.sha || github.sha }}

defaults:
  run:
    shell: bash

jobs:
  # It runs the branch's code, a fork's included, so it has no secret and can only read.
  strength:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - name: Fetch the pinned program, and check out the branch
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          base=${EVENT_BASE:-$EVENT_HEAD}
          [[ $base:$EVENT_HEAD =~ ^[0-9a-f]{40,64}:[0-9a-f]{40,64}$ ]] || fail "The event names no commit."
          countersign="$RUNNER_TEMP/countersign"
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $countersign" || fail "The program is not the pinned one."
          chmod +x "$countersign"

          find "${GITHUB_WORKSPACE:?}" -mindepth 1 -delete
          git init --quiet --template= --object-format="sha$((${#EVENT_HEAD} == 40 ? 1 : 256))"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          git fetch --quiet --no-tags origin "$base" "$EVENT_HEAD"
          git switch --quiet --detach "$EVENT_HEAD"

      # Install the project's toolchain and dependencies here.

      - name: Grade the criteria
        run: |
          read -r -a options <<< "$STRENGTH_OPTIONS"
          options+=(--head "$EVENT_HEAD" --base "${EVENT_BASE:-$EVENT_HEAD}" --no-cache --badge "$RUNNER_TEMP/strength.svg")
          [[ -z $SELECT ]] || options+=(--select "$SELECT")
          # What has landed is only reported.
          [[ $EVENT_BASE ]] || GATE=off
          "$RUNNER_TEMP/countersign" strength --gate "$GATE" "${options[@]}" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - if: github.event_name == 'push'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: countersign-badge
          path: ${{ runner.temp }}/strength.svg
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  # It may push, so it fetches no branch and runs nothing from one. Delete it if you want no badge.
  badge:
    if: github.event_name == 'push'
    needs: strength
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: countersign-badge
          path: ${{ runner.temp }}/badge

      - name: Put the badge, alone, on the branch countersign-badge
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          badge=$RUNNER_TEMP/badge/strength.svg
          [[ -f $badge && ! -L $badge ]] || { echo "The run left no badge." >&2; exit 2; }
          cd "$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")"
          git init --quiet --template= --object-format="sha$((${#EVENT_HEAD} == 40 ? 1 : 256))"
          cp "$badge" .
          git add strength.svg
          git -c user.name=countersign -c user.email=countersign@localhost commit --quiet --message "Grade $EVENT_HEAD"
          # shellcheck disable=SC2016 # Only the variable's name is passed, so no token is in the command line.
          helper='!f() { printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN"; }; f'
          git -c "credential.$GITHUB_SERVER_URL.helper=$helper" \
            push --quiet --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" HEAD:refs/heads/countersign-badge
