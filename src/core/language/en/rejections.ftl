### Why a record does not count.

## Who made it

not-signed = it is not signed
signed-without-policy = it is signed, and no policy was given
signing-without-policy = signing needs a policy
unauthorized = { $cause }
key-of-another = its key is { $identity }'s, and it names someone else
other-repository = it was made for the repository { $quoted }
other-delivery = it was made for the delivery { $slug }

## Approvals

stale = { $changed } changed since { $identity } signed the { $phase }
stale-unsigned = { $changed } changed since { $identity } approved the { $phase }
withdrawn = { $identity } withdrew it: { $why }
objected = it does not overrule { $identity }'s objection: { $why }
not-in-receipt = the receipt does not list it
by-owner = { $identity } owns the delivery, and an owner approves no phase
by-author = { $identity } wrote commit { $commit } of the change
signed-other-phase = { $identity } signed the { $phase }, and the policy wants different people
replayed = the delivery landed once already, and was then undone or replaced
exception-expired = it held until { $at }: { $why }
exception-without-terms = it has no reason and no expiry
no-run-to-bind = it must bind a run on this tree, and there is none
review-fails = its review does not pass: { $fault }

## The forge

no-forge = it was given on a forge, and no policy names one
account-of-another = the account { $account } is { $holder }'s, and it names someone else
not-collected = no collector has signed it yet; run `countersign sync-approvals --number { $request }`
marker-stale = the { $phase } has changed since its marker was printed
marker-gone = pull request { $request } no longer shows its marker
marker-flawed = { $holder } left a marker on pull request { $request }, but { $flaw }
other-request = it was given on pull request { $request }, which is not the one judged
request-aims-elsewhere = pull request { $request } aims at another repository, { $repository }
request-closed = pull request { $request } is closed
request-moved = pull request { $request } is at { $head }, which is not what is judged
opened-request = { $holder } opened pull request { $request }
not-attested = it is neither signed nor attested
attestation = its attestation { $fault }

## Runs

run-of-other-plan = it was run for another version of the spec or the plan
run-on-other-tree = it was run on another tree, { $tree }
no-plan = the delivery has no plan
command-exited = `{ $command }` exited with { $status }
command-unfinished = `{ $command }` did not finish
other-commands = the commands that ran are not the plan's
tests-failed = its report holds failures or errors
no-test-results = it has no test results

## Reviews and receipts

review-replaced = another review stands in its place
review-of-other-content = it is of other content
acceptance-void = its acceptance is void
receipt-of-other-change = it is of another change
receipt-gives-only-time = a `gate` key signed it, so it gives only a time
late-by-tip = { $identity } signed at { $at }, when their integration branch, at { $tip }, already held this step
late-by-time = { $identity } signed at { $at }, over an hour after the merge at { $merged_at }
late-run-by-tip = CI attested the tests when its integration branch, at { $tip }, already held this step
late-run-by-time = the tests ran at { $at }, over an hour after the merge at { $merged_at }
tip-unknown = it may have come after the merge: it notes the commit { $tip } of an integration branch, which this clone lacks. Run `git fetch`
order-unknown = this clone cannot show whether it came before the merge: { $cause }
other-step = it is of another step, from { $base } to { $head }
of-longer-step = the range starts inside a step that began after { $base }, and the ratification is of that whole step
by-contributor = commit { $commit } of the step names { $identity } as an author or as its committer
no-reason = it gives no reason
