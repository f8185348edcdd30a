### Why a report is not of a green run.

failed =
    { $tests_count ->
        [one] 1 test
       *[other] { $tests_count } tests
    } failed: { $tests }
errored =
    { $tests_count ->
        [one] 1 test
       *[other] { $tests_count } tests
    } ended in an error: { $tests }
reruns-failed =
    { $tests_count ->
        [one] 1 test
       *[other] { $tests_count } tests
    } failed every rerun: { $tests }
broken-suites = a suite has an error or a failure outside its test cases: { $suites }
unshown-failures = the report's totals declare failures or errors that no test case shows
unshown-tests = the report's totals declare more tests than it holds; have the runner list every test, and do not trim its report
unshown-skips = the report's totals declare skipped tests that no test case shows; have the runner list them, as mocha-junit-reporter's `includePending` does
unlisted = the report's totals declare more tests than it holds, as they do for pytest's subtests and TestNG's ignored methods
no-cases = the report holds no test cases
