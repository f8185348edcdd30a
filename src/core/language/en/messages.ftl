### What a finding says is wrong.

## The branch

policy-required = the base requires a trust policy
several-merge-bases = the branch has several merge bases: { $bases }
out-of-scope = no delivery's scope covers { $paths }
closed-delivery-edited = { $slug } is already on the base, so { $path } can no longer change
delivery-closed = { $slug } has landed on the base, and is closed
delivery-not-added = the branch adds no delivery named { $slug }
delivery-unknown = this clone knows no delivery named { $slug }
delivery-unnamed = this phase is about one delivery
delivery-ambiguous = { $slug } is on several branches, which differ
delivery-exists = { $path } exists already
delivery-overdue = its lead time is past the { $hours } h of `max_age_hours`
stray-file = { $path } is not a living spec, a spec.md or a plan.md in a plain folder
changed-on-base = the branch and the base have both changed { $paths }
signed-changed-on-base = the base has changed { $paths }, which the delivery signs
parts-changed-on-base = { $path }: the branch and the base have both changed { $changed }
rebase-differs = a rebase-merge of the branch's commits may not land the judged change in { $paths }
path-collision = { $path } and { $other } are one path where letter case or Unicode form is ignored
prerequisite-missing = it builds on { $slug }, which has not landed in this branch's history
requirement-unlisted = { $path }: the branch adds, edits or removes { $id }, and no delivery lists it
spec-text-unclaimed = { $path } changes outside any requirement, and no delivery is of that capability

## Pushes

branch-deleted = { $branch } may not be deleted
branch-rewound = { $branch } may only move forward, and would lose { $commit }
branch-moved = { $branch } is not where this push takes it to be
branch-unfounded = the new branch { $branch } starts from no commit that has landed, so there is nothing to judge it against
cut-inside-step = the new branch { $branch } starts from { $commit }, a draft inside a step that landed whole
cut-from-failed-step = the new branch { $branch } starts from { $commit }, whose step fails the audit
line-loses-adoption = the first-parent line of { $branch } would no longer hold { $commit }, the policy's adopted_at
line-redrawn = the first-parent line of { $branch } would run through { $commit }, which has only been on a merged branch
object-oversized = the object { $object } on { $branch } is over the limit of { $mebibytes } MiB
policy-signer-lapsed = the key of { $admin } has ended, so the server takes no new signature of theirs on a version of the policy
policy-rival = the version { $version } of the policy would have two signed successors
pushed-together = { $branch } passes only on records or a policy that come in the same push, and git may update one branch and not the other
audit-would-fail = it passes now, but the audit would fail once it had landed. Land it with a squash or a new merge commit, dated today
update-before-push = a server takes only a tree that CI tested. If the base has moved, update the branch and let CI run again
passes-as-one-change = as one change it passes, but its commits undo one another. Squash them, or land them with a merge commit

## History and reverts

steps-unaccepted = { $count } of { $all } steps not accepted: { $steps }
promotion-unchained = no accepted steps lead from the base's content to { $changed }
promotion-partial = a merge undoes or replaces what a step did to { $changed }, so a delivery would land in part
merge-altered = the merge commit does not land what was merged in { $changed }
merge-untested = the edits that both sides made to { $paths } carry, but CI has yet to verify and attest the merged tree, { $tree }
step-replayed = { $slug } has landed on the base once already, so its acceptance does not count again
step-spans-policies = it takes in { $commit }, which had landed under an earlier version of the policy, and must pass under that one
not-landed = it has not landed on an integration branch, so its receipt does not help it
release-not-landed = { $commit } has not landed on { $branch }
release-is-record = it is one of the ledger's records, such as a receipt, and not a release
release-unreadable = it is not a release: { $defect }
release-under-other-policy = it was made under the policy { $made_under }, and the pin is { $pinned }
release-of-other-resource = it was made for { $found }, not { $expected }
artifact-unlisted = the release does not list { $name }, whose SHA-256 is { $digest }
artifact-misnamed = the release lists other content as { $name }, and lists this, with the SHA-256 { $digest }, under another name
nothing-to-revert = { $slug } has not landed on the base, or not in this branch's history
revert-unaccepted = no acceptance of { $slug } counts here, so what it changed is not known
changed-since-landing = { $changed } changed since { $slug } landed
work-tree-in-the-way = the work tree is not as committed at { $paths }
submodule = { $path } is a submodule

## Documents

in-document = { $path }: { $problem }
in-document-on-base = { $path } on the base: { $problem }
document-missing = { $path } is missing
no-intent = { $path }: the intent is not filled in
no-requirement = { $path }: a feature lists no requirement
no-regression-criterion = { $path }: a fix adds no regression criterion
not-one-requirement = { $path }: a fix must list exactly one requirement, which exists before and after it, or is its capability's first
nothing-reverted = { $path }: a revert does not say what it undoes
no-scope = { $path }: it has no scope
scope-too-broad = { $path }: its scope matches everything
quality-unknown = `quality` lists { $id }, which is not one of the delivery's requirements
quality-unmeasured = { $id } is a quality attribute, and none of its criteria has an outcome with a measure, such as "within 200 ms"
no-command = { $path }: it has no command to run
no-report = { $path }: it names tests but no report
no-task = { $plan }: { $id } is covered by no task
unknown-requirement = { $plan }: { $id } is not a requirement that spec.md lists
no-check = { $plan }: { $id } has no check
not-marked-manual = { $plan }: { $id } is under `Manual:`, but its heading is not marked [manual]
unknown-criterion = { $plan }: { $id } is not a criterion of a listed requirement
unknown-task = { $plan } has no task { $id }
criterion-not-on-branch = no delivery on this branch has the criterion { $id }
requirement-undeclared = { $spec } lists { $id }, which its living spec does not declare
requirement-without-criteria = { $path }: line { $line }: { $id } has no acceptance criterion
source-without-criteria = { $path } has no acceptance criterion
requirement-repeated = { $id } is repeated among the listed requirements
criterion-repeated = { $id } is repeated among the criteria
task-repeated = { $id } is repeated among the plan's tasks
finding-repeated = { $id } is repeated among the review's findings
hard-to-verify = { $path } may be hard to verify

## Specs that land first, and their parts

no-spec-lane = the policy has no lane for specs, so none may land before its code or be built in parts
outside-spec-lane = the policy's lane for specs does not cover { $paths }
code-in-spec = a spec changes only its documents, living specs and sources, and this branch changes { $paths }
requirement-ambiguous = its parts would take { $id } for the one in { $path }
nothing-built = { $slug } is a spec with no code, so it has no test run, review or result
parent-not-spec = it implements { $slug }, which is not of `kind: spec`
part-misnamed = { $slug } is a part of { $parent }, so its name must start with { $parent }
part-overreaches = { $path }: a part is a feature, and has no requirements, sources or `reverts:` of its own
tasks-without-parent = { $path } has `tasks:` and no `implements:`
part-takes-nothing = it takes on no task and no criterion of { $slug }
parent-edited = the branch changes { $changed }, which it inherits from { $slug }
parent-changed-on-base = the base has since changed { $changed }, which it inherits from { $slug }
task-delivered = { $slug } already delivers { $id } of { $parent }
phase-not-own = { $slug } has no { $phase } of its own
inheritance-ended = every task and criterion of { $slug } has been delivered, so its approvals pass to no further part
parent-reverted = a revert has undone { $slug }, so its approvals pass to no further part
spec-revert-misnamed = { $slug } reverts the spec { $parent }, so its name must start with { $parent }

## The contract

decision-id-taken = { $path } reuses the id of { $other }
decision-missing = the contract changes, and no new decision in the plan's scope says why
command-required = { $plan }: the contract requires the command `{ $command }`
command-required-of-lane = the contract requires the command `{ $command }`, which the lane { $name } does not run
contract-unchanged = the branch does not change the contract yet
contract-without-delivery = a contract is accepted as part of a delivery, and this branch has none
contract-out-of-scope = no delivery on this branch has the contract in its scope

## Approvals

rejected = { $reason }
not-approved = the { $phase } is not approved
no-approval-counts = no approval of the { $phase } counts: { $reason }
quorum-short = the { $phase } needs { $count } more from { $role }
later-withdrawal = { $identity } withdrew the { $phase } after it had landed: { $why }
objected = { $identity } objected to the { $phase }: { $why }
later-objection = { $identity } objected to the { $phase } after it had landed: { $why }
uncounted-objection = an objection to the { $phase }, in the name of { $identity }, does not count: { $why }
phase-absent = { $slug } has no { $phase } of its own, so an objection to it would stop nothing
receipt-missing = the policy needs a signed receipt
records-damaged = some files among its records are not records
local-under-policy = local records never count under a policy
enrolled-as-another = the key is enrolled as { $identity }, not as { $expected }
not-what-was-shown = the { $phase } is not what you were shown, { $seen }
owner-differs = the delivery's owner is { $identity }, not { $expected }
code-malformed = { $invalid }
code-unknown = the code is not that of { $matter }: nothing here shows that { $code } stood for it
code-stale = the code is not that of { $matter }: { $changed } changed since { $code } stood for it
exception-already-expired = the exception would have expired already, at { $at }
exception-without-terms = an exception needs a reason and an expiry
not-waivable = { $id } is a criterion, and cannot be waived
not-open-finding = { $id } is not an open blocker or major finding of the review
not-new-decision = { $id } is not a new decision that changes the contract

## Evidence

no-passing-run = no passing run counts for tree { $tree }
criterion-unproven = { $id } is not proven ({ $status }): { $why }
work-tree-differs = the work tree is not the commit being judged: { $paths }
run-changed-files = the run changed files that git does not ignore: { $paths }
command-failed = `{ $command }` failed
command-killed = `{ $command }` was killed by signal { $signal }
command-timed-out = `{ $command }` timed out after { $seconds } s
log-damaged = the log of `{ $command }`: { $cause }
report-damaged = { $path }: { $cause }
report-not-green = { $defect }
report-not-written = the run wrote no report at { $pattern }
report-committed = the report { $path } is committed
report-not-ignored = git does not ignore the report { $path }, so the run does not count
report-unreadable = the report { $path } cannot be read: { $diagnostic }
report-older = the report { $path } is older than this run, so this run did not write it
reports-unreachable = { $said }
no-run-to-attest = there is no run to attest
run-unclaimed = it holds a run of { $slug }, which this branch does not claim
outside-ci = a plan runs before its approval only where the variable CI is set, since its commands can read your keys
key-in-reach = a plan runs before its approval only where no key is in reach, and { $setting } may lead to one
run-of-other-plan = the run was made for another spec, plan or policy
run-on-other-tree = the run was on tree { $ran }, not { $wanted }
run-not-passed = the run did not pass, or its totals are not its reports'
latest-run-failed = the latest run on this tree did not pass
bundle-rejected = the bundle does not count
splits-differ = the runs were split in different ways: in { $one }, and in { $another }
part-repeated = several runs of part { $part } of { $slug } were given
parts-missing = there is no run of part { $parts }
part-on-other-platform = part { $part } ran on another platform or version than part 1/{ $of }
part-cites-otherwise = part { $part } found other citations in the source than part 1/{ $of }
part-holds-grades = part { $part } holds mutation grades, which only part 1/{ $of } makes
part-ran-other-commands = the commands that ran are not the plan's, in part { $part }

## Strength

no-grades = the gate is { $gate }, and the run holds no grades
grades-too-loose = the gate is { $gate }, and the grades are for less than { $threshold } of up to { $cap } mutants
no-baseline = the gate is { $gate }, and the run has no baseline
criterion-ungraded = the gate is { $gate }, and { $id } has no grade
criterion-broken = { $id } is broken
criterion-not-kept = { $id } is { $grade }, and the gate is all-kept
grade-fell = { $id } was { $was } when { $slug } landed, and is now { $grade }
grade-lost = { $id } was { $was } when { $slug } landed, and is no longer graded
grade-fell-since-base = { $id } is { $was } on the base, and is now { $grade }
grade-lost-since-base = { $id } is { $was } on the base, and is no longer graded
tests-lost-since-base = { $id } is { $was } on the base, and now no test of it runs
kills-fell-since-base = the tests of { $id } kill fewer mutants than on the base: { $killed }, down from { $before }
criterion-in-no-spec = no spec has the criterion { $id }
mutants-unkilled = the tests kill { $killed } of the change's { $decided } mutants, short of { $threshold }
no-grade-on-record = no grade of { $id } is on record
no-select = the plan has no `Select:` line, so there is no way to run chosen tests
shard-foreign = shard { $shard } is of another tree, or of another split
shards-missing = shard { $shards } is missing

## Reviews

not-reviewed = the change has not been reviewed
other-content-reviewed = the change, the spec or the plan is not what was reviewed
changed-since-review = the review is of { $subject }, and the delivery has changed since
review-not-isolated = the review must be isolated, and it was not
review-rounds-spent = { $slug } has used all { $limit } of its review rounds
later-review = { $reviewer } reviewed it again; the acceptance rests on an earlier review
not-one-verdict = { $id } needs one verdict in the review
verdict-failed = { $id } failed review: { $pointer }
pointer-unproven = { $id } is passed on nothing real: { $why }
pointer-unobserved = { $id } is passed on nothing real: { $quoted } does not say what was observed
pointer-unresolved = { $id } is passed on nothing real: { $quoted } names no test that passed, and no line or test in a project file
verdict-on-unknown = the review judges { $id }, which is not one of the delivery's criteria
finding-open = finding { $id } [{ $severity }] is open: { $text }

## Adapters

adapter-failed = the adapter failed to { $action }: { $cause }
adapter-unable = the adapter { $name } does not { $action }
adapter-asks = the adapter needs a decision: { $question }
adapter-overstepped = since the adapter was started, { $steps }
time-spent = { $slug } has used its budget of { $seconds } s
rounds-spent = { $slug } has used its { $limit } rounds
late = the { $phase } was approved late: { $reason }
ratification-off = the policy sets no thresholds.ratification, so no step can be ratified
ratifying-unlanded = { $commit } has not landed on an integration branch, so it cannot be ratified
step-passes = the step { $commit } passes the audit, so there is nothing to ratify
ratify-with = to answer for it afterwards: countersign ratify { $commit } --key FILE --reason TEXT
ledger-absent = this clone has no ledger, so it sees no approval. Run `countersign sync`

policy-superseded = it does not follow the version in force, { $version }, so to sign it could fork the policy
policy-drops-revocation = it leaves out a revocation, or spares more than that did
policy-moves-beginning = it misstates which signatures put the version before it in force, and so could change the audit of the past
policy-spares-unseen = its good_until cannot be checked: { $cause }
policy-in-force-by-pin = the pin put it in force, and a signature now would move where it begins
policy-misdated = it notes no tip, a tip that has not landed, or a time that has not come
