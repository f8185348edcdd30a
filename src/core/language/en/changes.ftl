### Something that has changed.

## Of the tree

path = { $path }
id = { $id }
outside = the text outside any requirement
outside-in = the text outside any requirement in { $path }
requirement-in = { $id } in { $path }
heading-in = the heading above { $id } in { $path }

## The parts of a manifest. In English each is its stored name

purpose = for
repository = repository
epoch = epoch
delivery = delivery
file = file { $name }
base-of-requirement = base of requirement { $name }
base-of-outside-text = base of outside text { $name }
base-of-file = base of { $name }
requirement = requirement { $name }
section = section of requirement { $name }
headings = headings above requirement { $name }
outside-text = outside text { $name }
spec-subject = spec subject
plan-subject = plan subject
change = change
review = review
finding = finding
exception = exception { $name }
tree = tree
evidence = evidence
unknown-part = { $name }
