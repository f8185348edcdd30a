### How a list ends. `$items` are the earlier ones, with commas between them.

last = { $items }, { $last }
more = { $items } and { $count } more
