### What completes the sentence "its attestation ...".

too-large = is larger than the limit of { $limit } bytes
not-bundle = is not a Sigstore bundle: { $diagnostic }
bare-signature = holds a bare signature, not a statement
no-run = does not name a workflow's run
unverified = does not verify under any trusted root: { $causes }. If GitHub has replaced its authority, set trusted_roots under [forge.workflow] to what `gh attestation trusted-root` prints. If your enterprise has its own issuer, set issuer there
other-workflow = is from another workflow, { $workflow }
other-commit = is from the workflow at { $commit }, not at its pinned commit
other-repository = was made for another repository, { $repository }
other-request = was made for another pull request, { $request }
self-hosted = was made on a self-hosted runner
