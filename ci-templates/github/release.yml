# Builds a commit without secrets, then audits it and signs a release without running any of it.
# Keep this file in .github/workflows/ on the default branch, and start it there. deploy.yml checks what it signs.
name: countersign-release

on:
  # A tag's event would take the workflow from the tagged commit, which nobody may have accepted.
  workflow_dispatch:
    inputs:
      commit:
        description: The full id of the commit to release. By default, the branch's tip
        type: string

permissions: {}
# No other workflow's cache may reach the build.
cache-mode: none

env:
  TARGET_BRANCH: "main"
  BINARY_URL: "REPLACE_WITH_BINARY_URL"
  BINARY_SHA256: "REPLACE_WITH_BINARY_SHA256"
  COUNTERSIGN_POLICY_SHA256: "REPLACE_WITH_POLICY_SHA256"
  # Both jobs take it from the event. Were the build to report it, a commit could claim to be another.
  COMMIT: ${{ inputs.commit || github.sha }}

defaults:
  run:
    shell: bash

jobs:
  # The only job that runs the commit's code. Give it no secret, no environment and no runner that is used again.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      digests: ${{ steps.digests.outputs.artifact-id }}
    steps:
      - &fetch
        name: Fetch the branches
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          [[ $COMMIT =~ ^[0-9a-f]{40,64}$ ]] || { echo "Give the full id of a commit." >&2; exit 2; }
          # A home of its own, so that no setting that an earlier job left takes part. The build needs the runner's.
          home=$(mktemp -d "$RUNNER_TEMP/home.XXXXXX")
          own_home=("HOME=$home" "XDG_CONFIG_HOME=$home" CI=true)
          export "${own_home[@]}"
          [[ $GITHUB_JOB == build ]] || printf '%s\n' "${own_home[@]}" >> "$GITHUB_ENV"
          git init --quiet --template= --object-format="sha$((${#COMMIT} == 40 ? 1 : 256))" "$RUNNER_TEMP/repository"
          cd "$RUNNER_TEMP/repository"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          # shellcheck disable=SC2016 # Only the variable's name is stored, so no token is left on disk.
          helper='!f() { [ "$FORGE_TOKEN" ] && printf "username=x-access-token\npassword=%s\n" "$FORGE_TOKEN" || echo quit=1; }; f'
          git config "credential.$GITHUB_SERVER_URL.helper" "$helper"
          git fetch --quiet --no-tags origin
          git remote set-head origin "$TARGET_BRANCH"

      # In the workspace, where actions look for lock files, and with the token, which LFS needs.
      - name: Check out the commit
        env:
          FORGE_TOKEN: ${{ github.token }}
        run: |
          find "${GITHUB_WORKSPACE:?}" -mindepth 1 -delete
          mv "$RUNNER_TEMP/repository/.git" .
          git switch --quiet --detach "$COMMIT"
          # If the project has submodules, add: git submodule update --init --recursive

      # Install the project's toolchain here, with actions that are pinned by commit.

      - name: Build
        run: |
          mkdir "$RUNNER_TEMP/dist"
          # Put the project's own build here. For a container image, add a line NAME@sha256:HEX to digests.txt.
          git archive --output "$RUNNER_TEMP/dist/source.tar" HEAD
          cd "$RUNNER_TEMP/dist"
          find . -type f -printf '%P\0' | xargs -0 -r sha256sum -- | sed -E 's/^([0-9a-f]+)  (.*)/\2@sha256:\1/' > ../digests.txt

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist
          path: ${{ runner.temp }}/dist
          if-no-files-found: error

      - id: digests
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: digests
          path: ${{ runner.temp }}/digests.txt
          if-no-files-found: error

  # The only job that holds a key. It checks nothing out, and takes nothing from the build but a list of digests.
  sign:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # Holds the key, and admits only the default branch.
    environment: countersign-release
    permissions:
      contents: read
      pull-requests: read
    steps:
      - name: Check the id that the build reported
        env:
          REPORTED: ${{ needs.build.outputs.digests }}
        run: |
          # With no id, the download would take every artifact of the run.
          [[ $REPORTED =~ ^[0-9]+$ ]] || { echo "The build reported no artifact id." >&2; exit 2; }

      # Before the verifier is installed, so that no archive can overwrite it.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ needs.build.outputs.digests }}
          path: ${{ runner.temp }}/built
          merge-multiple: true

      - *fetch

      - name: Audit the commit, and sign the release
        env:
          FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_FORGE_TOKEN: ${{ github.token }}
          COUNTERSIGN_RELEASE_KEY: ${{ secrets.COUNTERSIGN_RELEASE_KEY }}
        run: |
          export -n COUNTERSIGN_RELEASE_KEY
          fail() { echo "$1" >&2; exit 2; }
          [[ $BINARY_URL$BINARY_SHA256$COUNTERSIGN_POLICY_SHA256 != *REPLACE_* ]] || fail "Fill in this workflow's pins."
          # Anything but a digest would be read as the path of a file on this runner.
          ! grep --quiet --invert-match --extended-regexp '@sha256:[0-9a-f]{64}$' "$RUNNER_TEMP/built/digests.txt" ||
            fail "The build listed something that is not NAME@sha256:HEX."
          mapfile -t artifacts < "$RUNNER_TEMP/built/digests.txt"

          trusted=$(mktemp -d "$RUNNER_TEMP/countersign.XXXXXX")
          curl --fail --silent --show-error --location --retry 3 --proto '=https,file' --output "$trusted/countersign" "$BINARY_URL"
          sha256sum --check --quiet <<< "$BINARY_SHA256  $trusted/countersign" || fail "The verifier is not the pinned one."
          chmod +x "$trusted/countersign"
          export PATH="$trusted:$PATH"

          cd "$RUNNER_TEMP/repository"
          countersign sync --fetch-only
          key=$(mktemp "$RUNNER_TEMP/key.XXXXXX")
          trap 'rm -f "$key"' EXIT
          printf '%s\n' "${COUNTERSIGN_RELEASE_KEY:?is not a secret of the environment countersign-release}" > "$key"
          countersign release "$COMMIT" "${artifacts[@]/#/--artifact=}" --key "$key" \
            --resource-uri "git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --out "$RUNNER_TEMP/signed/release.json" --policy-out "$RUNNER_TEMP/signed/policy.toml"

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: countersign-release
          path: ${{ runner.temp }}/signed
          if-no-files-found: error
          retention-days: 90
