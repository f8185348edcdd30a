### # Findings
###
### Each reason to block or to warn has a stable code. `countersign explain CODE` prints what this page says of one, and
### `countersign explain` lists them all.

## The branch

policy-required =
    .meaning = The base sets `trust = "required"`, or you tried to sign, and no policy was given.
    .remedy = Pass `--policy` and `--policy-sha256`, or set their variables.
several-merge-bases =
    .meaning = The branch and the base have merged into each other, so there is no one change to judge.
    .remedy = Rebase the branch, or merge the base into it.
changed-on-base =
    .meaning = The branch and the base both changed a file or a requirement, so what merges would not be what was signed.
    .remedy = Update the branch, then test and sign what changed.
rebase-differs =
    .meaning = A rebase-merge replays the branch's commits one by one and drops its merges. That could land something other than the change that was judged.
    .remedy = Squash or rebase the branch, which costs no signature. If the forge forbids rebase-merges, leave `rebase` out of the policy's `merge_methods`.
path-collision =
    .meaning = Two paths differ only in letter case or Unicode form. On some systems one would overwrite the other.
    .remedy = Rename one of them.
delivery-closed =
    .meaning = The delivery is already on the base, and its files can no longer change.
    .remedy = Undo the edit, and make a new delivery.
delivery-unknown =
    .meaning = The branch adds no delivery of that name.
    .remedy = Check the name, `--head` and `--base`. Under a policy, commit it first.
delivery-ambiguous =
    .meaning = No branch was named, and several differing branches add the delivery.
    .remedy = Pass the `--head` and `--base` of the one that you mean.
stray-file =
    .meaning = A file among the deliveries or living specs is one that no signature would cover.
    .remedy = Remove it, or move it.
not-plain-file =
    .meaning = A document is a link, a folder, a submodule or an executable.
    .remedy = Replace it with a plain file.
requirement-unlisted =
    .meaning = The branch adds, edits or removes a requirement that no delivery lists.
    .remedy = List it under `requirements:`, or undo the edit.
spec-text-unclaimed =
    .meaning = A living spec changes outside its requirements, and no delivery is of that capability.
    .remedy = Set `capability:` in a delivery, or undo the edit.
out-of-scope =
    .meaning = A changed path is in no plan's scope and is not exempt, so nobody would sign it.
    .remedy = Add it to the scope, or take it out of the branch.
revert-conflict =
    .meaning = What a revert would put back has changed since, has uncommitted changes, or is a submodule. Nothing was written.
    .remedy = Commit or move your changes, or revert the later delivery first.
delivery-overdue =
    .meaning = The delivery has taken longer than the base's `max_age_hours`. This is a warning.
    .remedy = Finish it or split it.

## Documents

document-missing =
    .meaning = A delivery lacks its `spec.md` or `plan.md`.
    .remedy = Write it and commit it.
document-invalid =
    .meaning = A document cannot be read, or is over the size limit.
    .remedy = Correct the line that the message names.
intent-missing =
    .meaning = The spec's Intent section is empty.
    .remedy = Say who can do what once this is delivered.
unfinished =
    .meaning = A document still holds a placeholder or an open question.
    .remedy = Settle it.
unmeasurable =
    .meaning = Under `strict_criteria`, a criterion is too vague to check.
    .remedy = State something that can be observed, with a number where there is a limit.
requirements-missing =
    .meaning = A feature lists no requirement.
    .remedy = List its ids, or set `kind: chore`.
criteria-missing =
    .meaning = A listed requirement has no acceptance criterion.
    .remedy = Add a `#### AC-...` heading below it.
task-missing =
    .meaning = No task in the plan covers a listed requirement.
    .remedy = Name it after `Covers:` in a task.
criterion-unmapped =
    .meaning = The plan gives a criterion no check, or a manual one that the spec does not allow.
    .remedy = Name it after `Tests:`, or mark it `[manual]` and name it after `Manual:`.
id-repeated =
    .meaning = Two things have the same id.
    .remedy = Give one of them another.
id-dangling =
    .meaning = An id names nothing in the delivery.
    .remedy = Correct the id, or write what it names.
scope-missing =
    .meaning = The plan does not say which paths may change.
    .remedy = List them under `scope:`.
scope-too-broad =
    .meaning = The plan's scope matches everything, so signing it would limit nothing.
    .remedy = Name the folders that the change touches.
commands-missing =
    .meaning = The plan has no command to run, or names tests and no report.
    .remedy = Fill in `Verify:` and `Report:`.
kind-mismatch =
    .meaning = The delivery does not fit its `kind`, such as a fix with no regression criterion.
    .remedy = Add what that kind needs, or change the kind.
prerequisite-missing =
    .meaning = The delivery builds on, or reverts, one that has not landed.
    .remedy = Land that one, then update the branch.

## Specs that land first, and their parts

spec-lane-missing =
    .meaning = A spec may land before its code, and be built in parts, only if the policy has a lane for specs.
    .remedy = Add a lane with `kind = "spec"` to the policy, or deliver the spec and its code together.
part-invalid =
    .meaning = A part must implement a landed spec, start with its name, take on some of its tasks or criteria, and add no requirement. A revert of a spec must start with its name too.
    .remedy = Correct its spec.md, or rename its folder.
parent-edited =
    .meaning = A part's branch changes a requirement or a source that the part inherits.
    .remedy = Make that edit in another delivery, then have the parent approved again.
task-delivered =
    .meaning = Another part delivers the same task, on the base or on this branch.
    .remedy = Take another task, or revert the part that delivered it.
inheritance-ended =
    .meaning = Every task and criterion of the parent has been delivered, or a revert has undone the parent, so its approvals pass to no further part.
    .remedy = Start a delivery with a spec of its own.

## The contract

decision-missing =
    .meaning = The contract changes, and no new decision says why.
    .remedy = Record a decision, and put it in the plan's scope.
contract-breach =
    .meaning = A changed file breaks a rule of the contract or the policy, or cannot be inspected.
    .remedy = Keep to the rule, or change the contract by a decision.
command-required =
    .meaning = The contract requires a command that the plan does not run.
    .remedy = List exactly that command under `Verify:`.

## Approvals

quorum-short =
    .meaning = Some have signed, but the policy asks for more people, or for particular ones.
    .remedy = Ask those that the finding names.
objection-open =
    .meaning = Someone who may sign the phase objected to it. That cancels every approval of it that does not overrule the objection.
    .remedy = Deal with their reason, and ask again. Whoever signs next is shown the objection, and with no terminal passes `--overrule`.
approval-withdrawn =
    .meaning = The signer took the approval back.
    .remedy = Deal with their reason, and ask again.
delivery-replayed =
    .meaning = The delivery landed once and was undone. An acceptance is good for one landing.
    .remedy = Make a new delivery.
owner-signed =
    .meaning = The delivery's owner signed, and an owner approves no phase.
    .remedy = Ask someone else.
author-signed =
    .meaning = The acceptance is by someone who wrote a commit of the change.
    .remedy = Ask someone else in QA.
approver-not-distinct =
    .meaning = One person signed in two roles, and the policy wants different people.
    .remedy = Ask someone else.
exception-expired =
    .meaning = An exception has lapsed, or lacks a reason or an expiry.
    .remedy = Mend the finding, or have it deferred again and accepted again.
key-revoked =
    .meaning = The policy revokes the key, which voids all that it signed.
    .remedy = Sign again with an enrolled key.
key-lapsed =
    .meaning = The key is past its `valid_until`.
    .remedy = Sign again with a current key.
key-not-hardware =
    .meaning = The policy requires hardware keys of people. A passkey that can be synced is not one.
    .remedy = Enrol an `sk-` key, or a passkey on a security key, and sign with it.
passkey-refused =
    .meaning = A passkey counts only under `[passkeys]`: in a browser at that very origin, for the roles listed there, and never for a ratification.
    .remedy = Sign again at the policy's origin, or with an SSH key.
role-mismatch =
    .meaning = The key is enrolled, but not for the role that this needs.
    .remedy = Ask someone who holds that role.
approval-stale =
    .meaning = What was signed is not what is there now. The message names the part that changed.
    .remedy = Undo the change, or sign again: `approve` shows only what changed.
signer-unknown =
    .meaning = The key is not enrolled, or not under the identity that the record names.
    .remedy = Sign with an enrolled key, or enrol this one.
record-foreign =
    .meaning = The record was made for another repository or delivery, or is signed and no policy was given.
    .remedy = Use the right policy, or make the record again here.
record-unsigned =
    .meaning = The record is a local one, and under a policy only signed ones count.
    .remedy = Have it signed.
approval-missing =
    .meaning = Nobody has approved the phase.
    .remedy = Ask those that the finding names. If they have signed, run `countersign sync`.
policy-unfit =
    .meaning = The proposed version of the policy is out of date, drops a revocation, or misstates when it was proposed.
    .remedy = Fetch, and propose the change again.

subject-changed =
    .meaning = The content or its owner is not what you were shown.
    .remedy = Read it again before signing.

## The forge

marker-edited =
    .meaning = The comment that holds an approval was edited afterwards.
    .remedy = Post the approval again, in a new comment.
account-unfit =
    .meaning = The approval is from a bot, or from an account that is not active.
    .remedy = Ask a person whose account is enrolled.
request-mismatch =
    .meaning = The pull or merge request is not of the repository, branch or commit being judged.
    .remedy = Name the right pull request, and approve on that one.
provenance-invalid =
    .meaning = The forge's attestation does not show that the trusted workflow made this evidence.
    .remedy = Run the workflow that the policy names.

## Evidence

evidence-missing =
    .meaning = No test run has been recorded for this tree.
    .remedy = Run `verify`. Under a policy, have CI attest it.
evidence-stale =
    .meaning = The run was of another tree, spec or plan.
    .remedy = Have CI run again. After a plain rebase nobody needs to sign again.
evidence-failed =
    .meaning = A command failed, the report holds failures, or the commands were not the plan's.
    .remedy = Mend it, and run it again.
criterion-unproven =
    .meaning = A criterion's test is not named, did not run, was skipped or failed.
    .remedy = Name the test under `Proof:`, and make it pass.
run-invalid =
    .meaning = The run cannot serve as evidence, as when the work tree was not the commit or a log is damaged.
    .remedy = Mend what the message names, and run `verify` again.
strength-missing =
    .meaning = The gate asks how strong the tests are, and no mutation run with the required settings is recorded.
    .remedy = Run the tests again with mutation.
strength-short =
    .meaning = A criterion's tests pass, but earn a lower grade than the gate asks for.
    .remedy = Make them fail when the code is wrong.
strength-regressed =
    .meaning = A criterion's grade is lower than on the base.
    .remedy = Restore the tests that kept it.
mutants-unkilled =
    .meaning = Deliberate faults in the changed code were noticed by no test.
    .remedy = Add tests that catch the faults listed.

## Reviews

review-missing =
    .meaning = The change has not been reviewed.
    .remedy = Run `countersign review SLUG` for the packet, then record the review.
review-stale =
    .meaning = The spec, the plan or the change differs from what was reviewed.
    .remedy = Have it reviewed as it is now.
review-not-isolated =
    .meaning = The reviewer must have had no part in the change, and does not say so.
    .remedy = Have someone else review it.
review-rounds-spent =
    .meaning = The delivery has had as many reviews as `review_rounds` allows.
    .remedy = Rethink it as a new delivery, or raise the limit on the base.
review-later =
    .meaning = A newer review was recorded after the acceptance. This is a warning: an unsigned record voids no signed one.
    .remedy = The signer can read it, and withdraw.
verdict-missing =
    .meaning = The review does not give a criterion exactly one verdict.
    .remedy = Give it PASS or FAIL.
verdict-failed =
    .meaning = The reviewer failed a criterion.
    .remedy = Mend it and have it reviewed again. It cannot be waived.
pointer-unresolved =
    .meaning = A passing verdict cites no test that passed and no line that exists.
    .remedy = Cite a test, `path:line` or `path::test`.
finding-open =
    .meaning = The review has an open blocker or major finding.
    .remedy = Mend it and have it reviewed again, or have risk defer it.
not-waivable =
    .meaning = An exception was asked for a criterion. Only findings can be deferred.
    .remedy = Meet the criterion.

## Receipts and the ledger

receipt-missing =
    .meaning = The policy requires a signed receipt of this acceptance.
    .remedy = Have release or CI run `deliver --key`.
record-damaged =
    .meaning = A file among the records is not one. It never counts, and never blocks by itself.
    .remedy = If it was a real record, make it again.

## Steps of history

step-unaccepted =
    .meaning = Among the steps being promoted, some landed without passing the gate.
    .remedy = Mend what each step's own findings name.
merge-altered =
    .meaning = A merge commit holds something other than what its branch brought.
    .remedy = Merge again without edits. Where both sides changed a file, make the result a delivery.
not-landed =
    .meaning = The step is on no integration branch. `release` refuses it. Elsewhere it is a warning: the step is judged under today's policy, whatever its receipt says.
    .remedy = If it has landed, fetch that branch, and name it in the policy's `integration` or `branches`.
late =
    .meaning = The step needs an approval, or a lane's test run, that came after it had landed: the tip that the record notes already holds the step, or its time is over an hour after the merge commit. Or it may have: this clone lacks that tip.
    .remedy = Fetch a tip that is lacking. Otherwise no approval can mend it. If the policy sets `thresholds.ratification`, `risk` can answer for it with `ratify COMMIT`.
not-ratifiable =
    .meaning = The policy allows no ratification, or the step already passes.
    .remedy = Set `thresholds.ratification`, and name a commit of a step that `history` shows as failing.
promotion-unchained =
    .meaning = A change in the promoted branch does not lead from the base's content through accepted steps, so merging could roll the base back.
    .remedy = Restore the base's content, or make the change a delivery on top of the base.

## Pushes

branch-rewound =
    .meaning = A push would delete or rewind an integration branch, the ledger or the policy's branch, or that branch has moved meanwhile.
    .remedy = Fetch, put your commits on the branch's tip, and push again without force.
branch-unfounded =
    .meaning = A new integration branch does not start where an accepted step ended on another, nor at the policy's `adopted_at`.
    .remedy = Cut it from an integration branch's tip, or from the last commit of one of its steps.
object-oversized =
    .meaning = A push would put an object that is larger than any record on the ledger or the policy's branch.
    .remedy = Make the commits again without it.
pushed-together =
    .meaning = A change passes only on records or a version of the policy that come in the same push, and that might not arrive.
    .remedy = Run `countersign sync`, and then push the change.

## Releases

release-invalid =
    .meaning = The file is not a release: it is damaged, was altered after it was signed, or is a receipt or another record.
    .remedy = Give the file that `release` wrote, unchanged.
release-foreign =
    .meaning = The release was made under another policy than the pinned one, even a later version of it, or for another resource.
    .remedy = Release it again under the pinned policy, or pin the one that it names once your administrator confirms it.
artifact-unlisted =
    .meaning = No artifact of the release has this SHA-256.
    .remedy = Do not deploy it. Fetch the artifact that was released, or the release that lists this one.

## Adapters

adapter-failed =
    .meaning = The adapter of `run` failed, was killed, ran out of time, gave an unreadable answer, or cannot do this step.
    .remedy = Mend the cause and run again, which resumes.
adapter-asks =
    .meaning = The adapter cannot go on without a person's decision.
    .remedy = Settle it in the spec or the plan, have that approved, and run again.
adapter-overstepped =
    .meaning = Since the adapter started, HEAD moved, the agreement changed, a record was written, or a reviewer changed files.
    .remedy = Undo it and run again, or keep it and pass `--restart`.
budget-spent =
    .meaning = `run` has used the rounds or the time allowed for this plan.
    .remedy = Finish by hand, or raise `--rounds` or `--budget`.
