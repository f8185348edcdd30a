### Words around texts that are already in the right language.

last-item = { $items }, { $last }
more-items = { $items } and { $count } more
more-choices = { $items } or any of { $count } more
both = { $one } and { $other }
either = { $one } or { $other }
at-line = line { $line }: { $text }
is-not = { $text } is not { $expected }
