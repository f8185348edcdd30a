### How an adapter failed.

exited = it exited with { $status }
killed = it was killed by signal { $signal }
timed-out = it gave no answer in { $seconds } s; see --timeout
output-unreadable = { $said }
not-json = its standard output is not one answer in JSON: { $diagnostic }
other-protocol = it speaks protocol { $theirs }, and this program speaks { $ours }
no-review = its answer holds no `review`
bad-review = { $problem }
reported = { $text }
