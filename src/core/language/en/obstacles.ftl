### Why tests do not prove a criterion.

unbound = no test is named for it, and none cites its id
uncited = no test is named for it, and none cites its id, { $id }
ambiguous = { $name } is ambiguous: it could be { $tests }
missing = { $name } is not in the test report
mistyped = { $name } is not in the test report (the nearest is { $nearest })
namesake-missing = several scenarios are reported as { $name }, so no report can show that each ran. Rename one
twin-feature = another file has this scenario in a feature called { $feature }, and a report cannot tell them apart; rename one
not-run = { $test } cites it, and is not in the test report
skipped = { $test } was skipped
flaky = { $test } is flaky: it passed only on a retry
failed = { $test } failed
errored = { $test } ended in an error
reruns-failed = { $test } failed every rerun
false-assertion = { $cause }
