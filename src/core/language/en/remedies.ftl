### What to do about a finding.

## The branch

give-policy = Pass --policy and --policy-sha256, or set COUNTERSIGN_POLICY and COUNTERSIGN_POLICY_SHA256.
update-branch = Update the branch: rebase it, or merge the base into it.
squash-or-rebase = Squash or rebase the branch, which costs no signature. If the forge forbids rebase-merges, say so in the policy's `merge_methods`.
widen-scope = Add the paths to the plan's scope, or take them out of the branch.
plan-part = Take the paths out of the branch, or give the part its own plan.md with a wider scope.
start-delivery = Describe the change in a delivery, with `countersign new`.
drop-landed-commits = If this branch was stacked on it, drop its commits: `git rebase --onto BASE PARENT`, where PARENT is the last of them. If this is a backport, name its target with --base. For further work, start another delivery from the base.
undo-and-start-another = Undo the edit, and make a new delivery for further work.
start-another = Make a new delivery for further work.
check-name-and-range = Check the name, --head and --base. Under a policy, only what is committed counts.
check-name-or-fetch = Check the name, or fetch the ledger.
name-or-start-delivery = Name it, or start one.
choose-another-name = Choose another name: each is used only once.
finish-or-split = Finish it or split it, and keep the next one smaller.
remove-or-move = Remove it, or move it.
rename-one = Rename one of them.
land-first = Land { $slug } first, then update the branch.
list-requirement = List it under `requirements:` in the delivery's spec.md, or undo the edit.
set-capability = Set `capability: { $capability }` in a delivery's spec.md, or undo the edit.
mend-on-base = Have it mended on the base itself: no branch may choose the settings that it is judged under.

## Pushes

leave-branch = Leave it out of the push.
build-on-tip = Fetch it, put your commits on its tip, and push again without force.
cut-from-landed = Cut it from an integration branch. If it is the first, set the policy's `adopted_at` to the commit that it starts from.
cut-at-end = Cut it from { $commit }, where that step ends.
cut-from-accepted = Cut it from another step, or have that one ratified.
drop-oversized = Make your commits again without it. To delete it in a later commit is not enough.
drop-rival = Delete your own copy of the policy's branch, sync, and propose the change again.
push-records-first = Push those first, and then this branch.

## History and reverts

see-steps = See each step's own findings.
release-what-landed = Fetch that branch, and release one of its own commits. Name any other protected branch in the policy's `branches`.
give-release-file = Give the file that `countersign release` wrote, unchanged.
release-again = Have it released again, under this policy, by someone who holds the role `release` or `ci`.
pin-policy-of-release = A deployment follows no later version of its pin. If the policy has changed, move the pin to the version in force, which `countersign policy pin` prints in a clone. If the release is older than the pin, release its commit again.
fetch-released-artifact = Do not deploy it. Fetch the artifact that was released, or the release that lists this one.
restore-base = Restore the base's content, or make the change a delivery on top of the base.
promote-earlier-steps = Promote the steps up to that merge first, or make the change again as a delivery on top of the base.
merge-again = Merge again without edits. Where both sides changed it, make the result a delivery.
accept-anew = Make the change again on top of the base, and have it accepted anew.
name-integration-branch = If it has, fetch that branch, and name it in the policy's `integration` or `branches`.
check-name-and-update = Check the name, and update the branch.
fetch-ledger = Fetch the ledger, and give its policy.
revert-later-first = Revert the later delivery first, or undo this one by hand in an ordinary delivery.
clear-the-way = Commit, stash or move those files first.
revert-with-git = Use `git revert --no-commit`, keep the closed folder, and start an ordinary delivery.

## Documents

clear-executable-bit = Clear the bit with `git add --chmod=-x`.
use-plain-file = Replace it with a plain file.
split-document = Split the document.
correct-document = Correct the document.
write-document = Write it and commit it.
write-intent = Under `## Intent`, say who can do what once this is delivered.
list-requirements = List its ids under `requirements:` or its spec under `sources:`, or set `kind: chore`.
add-regression-criterion = Add an automated criterion that fails without the fix.
name-one-requirement = Name the one requirement that the defect breaks, or set `kind: feature`.
name-reverted = Name the delivery under `reverts:`.
list-paths = List the paths that the change may touch, as in `scope: ["src/auth/**", "tests/**"]`.
list-commands = List them under `Verify:` in Final verification.
name-report = Give the test report's path after `Report:`.
cover-in-task = Name it after `Covers:` in a task.
check-in-task = Name it after `Tests:` or `Manual:` in a task.
test-or-mark-manual = Move it to `Tests:`, or mark it [manual] in the living spec.
correct-id = Correct the id.
correct-or-list-id = Correct the id, or list it.
correct-or-remove-id = Correct the id, or remove it.
use-id-once = Use it once.
write-task = Write it under `## Tasks` first.
name-task = Name one of { $tasks }.
answer-or-replace = Answer the question or replace the placeholder.
replace-placeholder = Replace the placeholder.
state-observable = State something that can be observed, with a number where there is a limit.
consider-rewording = Consider rewording it.
write-requirement = Write the requirement in the capability's living spec, or correct the id.
add-criterion = Add a `#### AC-...` heading below it.
write-criteria = Write its criteria.

## Specs that land first, and their parts

add-spec-lane = Ask the administrator for a lane with `kind = "spec"`, or deliver the spec and its code together as a feature.
widen-spec-lane = Take them out of the branch, or ask the administrator to add them to that lane's paths.
leave-to-part = Take them out of the branch, and deliver them in a part once the spec has landed.
use-unique-id = Give it an id that no other living spec uses, or leave it to another delivery.
land-then-build = Have it approved and land it. Then build it in parts.
name-parent = Name a landed spec under `implements:`.
rename-part = Rename its folder, as in { $parent }-1.
name-after-spec = Name it after the spec, as in { $parent }-NAME.
plan-part-with-command = That plan has landed and cannot change. Give the part its own plan.md, which runs the command.
drop-own-fields = Remove those fields, or remove `implements:` and have its own spec approved.
take-something-on = List the parent's tasks under `tasks:`, or bring a plan.md whose tasks check its criteria.
edit-apart = Make that edit in another delivery. Once it has landed, have { $slug } approved again.
withdraw-from-parent = It inherits that phase. Withdraw your approval of its parent, which stops all the remaining parts.
take-open-task = Take a task that is still open. To do this one again, revert the part that delivered it.

## The contract

finish-decision = Finish the decision.
renumber = Give it the next free number.
record-decision = Record a decision, and put { $folder }/** in the scope.
edit-contract = Record a decision, and write or edit { $contract }.
start-delivery-for-contract = Start one for it.
scope-contract = Put { $contract } and { $folder }/** in a plan's scope.
keep-to-rule = Keep to the rule `{ $rule }`.
list-required-command = List exactly that command under `Verify:`.
add-command-to-lane = Have it added to the lane's `verify` in the policy, or describe the change in a delivery.

## Approvals

enrol-someone = Nobody who may sign it is enrolled for { $role }: enrol someone.
ask-to-sign = Ask { $people } ({ $role }) to sign.
ask-on-forge = Ask { $people } ({ $role }) to approve on the forge, with its marker.
read-and-accept = Read it and accept it.
deferring-needs-policy = Deferring a finding needs a policy.
undo-or = Undo that, or take it through again. { $next }
mend-or-defer = Mend it and have it reviewed again, or defer it. { $next }
answer-objection = It is { $owner }'s turn, to deal with the reason. Or it can be overruled. { $next }
answer-objection-in-lane = Deal with the reason on the branch, or close it. Or it can be overruled. { $next }
changed-since-objection = It may have changed since, so it is a signer's turn to say whether that will do. { $next }
read-and-overrule = Read it. To go ahead all the same, add --overrule.
object-again = If its signer was entitled at the time and the reason holds, have a signer of that phase object again.
object-to-one-of = Object to one of these: { $phases }.
name-the-branch = Run it again with the options of the one that you mean.
sign-as-someone-else = Sign with the key of someone else who is enrolled for { $role }.
use-enrolled-key = Use a key that the policy enrols for this.
use-own-key = Use that identity's own key.
have-it-signed = Have it signed with `countersign approve`.
read-again = Read it again before signing.
show-again = Show it again, and have that approved.
give-shown-code = Give the code that is shown with it.
give-terms = Give --reason, and an --expires that lies ahead.
meet-criterion = Meet it.
nothing-to-sign = Nothing of that kind needs signing.
sign-one-of = Sign { $phases }.
consider-reverting = Consider reverting it.
have-it-delivered = Have release or CI deliver it.
give-delivering-key = Give the key of a release or ci identity.
make-record-again = Nothing in them counts. If one was a real record, make it again.

## Evidence

have-ci-attest = Have CI verify and attest this commit.
run-tests = Run the tests.
run-it = Run it.
mend-and-run = Mend it, and run it again.
mend-and-run-tests = Mend that, and run the tests again.
mend-or-raise-timeout = Mend it, or raise --timeout.
clean-work-tree = Commit those, ignore them or take them out, so that what is tested is what merges.
untrack-report = Take it out with `git rm --cached`, and have git ignore it.
ignore-report = Add it to .gitignore, on the base or within the plan's scope. For this clone alone, add it to .git/info/exclude.
attest-in-workflow = Attest it in the workflow that the policy pins.
name-test = Name its test under `Proof:` in the plan, or cite the id in the test's name.
hold-snippet = Make the file hold the snippet.
make-test-pass = Make that test run and pass, or correct its name under `Proof:`.

## Strength

select-and-verify = Give the plan a `Select:` line if it has none, and verify and attest again.
add-select = Add one under `## Final verification`, such as: Select: `pytest --junitxml={ "{report} {tests}" }`
restore-criterion = Restore it. To remove it, list its spec under `sources:`, or name a deleted spec in spec.md.
restore-or-strike-out = Restore it. To remove it, strike it out in its spec, or delete it and pass --allow-removal.
bind-tests-again = Restore its tests, and have them cite its id.
make-tests-notice = Make its tests notice.
test-those-lines = Test those lines under a criterion, or take them out.
grade-it = Grade it.
run-each-shard = Run each shard on this commit.

## Reviews

have-it-reviewed = Have it reviewed.
review-again = Review it as it is now.
review-apart = Have it reviewed by someone, or in a session, that took no part in writing it.
rethink-or-raise-rounds = Rethink it as a new delivery, or raise `review_rounds` on the base.
give-verdict = Give it PASS or FAIL.
mend-and-review = Mend it and have it reviewed again. A criterion cannot be waived.
cite-something-real = Cite a test that passed, path:line or path::test. If the run was large and its evidence left that test out, verify again.
signer-may-withdraw = If that changes the signer's mind, they can withdraw.

## Adapters

mend-and-resume = Mend the cause. Any work so far is kept, and running again resumes.
use-another-adapter = Use another for this step, or do it yourself.
settle-and-run = Settle it in the spec or the plan, have that approved, and run again.
undo-or-restart = Nothing was undone. Undo it and run again, or, if it is what you want, start afresh.
raise-budget = Look at what it has done. To go on, raise --budget.
raise-rounds = Mend it yourself, or raise --rounds.
ratify-or-revert = No approval can mend it now. If the policy sets thresholds.ratification, someone in the risk role can ratify the step.
fetch-or-ratify = Run `git fetch`. If that commit is gone for good, the step must be ratified before it can be released.
audit-whole-step = Start the range where the step starts. If the policy's adopted_at lies inside the step, move it to either end.
allow-ratification = Ask whoever keeps the policy to set `ratification = 1`, or more, under [thresholds].
name-failed-step = Name a commit of a step that `countersign history` shows as failing.
propose-again = Fetch, and try again. If it is still refused, make the change anew with `countersign policy propose`.
