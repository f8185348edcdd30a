### What is wrong in a document. Each `text` is the quoted start of the writer's own words.

## Any file

invalid = { $invalid }
unparsed = { $diagnostic }
executable = it is marked executable
not-plain-file = it is a link, a folder or a submodule
oversized = it is larger than the limit of { $limit } bytes
cut-off = the file is cut off: { $diagnostic }
too-large = the file is larger than the limit of { $mebibytes } MiB
too-many-lines = the file has more than { $limit } lines
not-unicode = this is not UTF-8 text; save the file as UTF-8
nul-byte = this line holds a NUL byte; save the file as UTF-8 text
lone-carriage-return = a carriage return stands alone; end lines with LF or CRLF
long-heading = this heading is longer than { $limit } bytes
unclosed-block = this fence or HTML block is never closed, so it hides the rest of the file
unclosed-comment = this comment is never closed; end it with -->
id-reused = { $id } is already used on line { $first }

## Front matter and settings

front-matter-unclosed = the front matter is never closed; end it with a line of ---
front-matter-missing = the file must start with { $fields } between two lines of ---
in-front-matter = in the front matter: { $diagnostic }
number-in-comment = YAML reads # as the start of a comment; put the value in quotes
status-field = remove the field `status`: state comes from records, never from a document
unknown-schema = schema { $schema } is unknown; this version reads schema 1

## Unfinished and vague wording

open-question = an open question remains: { $text }
placeholder = a placeholder remains: { $text }
title-placeholder = the title is a placeholder
opinion = { $quoted } is an opinion; say what can be observed
open-limit = { $quoted } leaves a limit open; give the number
no-number = { $quoted } has no number; give the limit and its unit
vague = { $quoted } is vague; say exactly what is expected
no-criterion = it has no acceptance criterion
no-content = it has no content; say what is given, done and observed
no-outcome = it has no observable outcome; say what is then returned, shown or stored
manual = it rests on a person's observation, and no test will notice it break
no-evidence = it names no evidence; name its test or its assertion
dead-pattern = { $pattern } matches no file
test-file-absent = its test's file { $file } does not exist
asserted-file-unfit = { $path } is not a plain file of readable size
snippet-absent = { $path } does not hold { $quoted }
too-many-assertions = { $path } has more than the limit of { $limit } assertions about it

## Specs

criterion-in-delivery = criteria count only in a living spec; move this to .countersign/specs/
criterion-outside = { $id } is outside any requirement; put it below a `{ $form }`
criterion-empty = { $id } has no content; say what is given, done and observed
heading-level = this heading has { $level } # where { $needed } are needed; write `{ $form }`
heading-id = this heading's id cannot be read; write `{ $form }`
heading-title = { $id } needs a colon and a title; write `{ $form }`
not-heading = Markdown does not read this as a heading; retype it as `{ $form }`, with plain spaces, at the start of a line that follows a blank one
unknown-tag = { $text } is not a tag; only a criterion takes one, [manual]
nothing-to-read = no requirement or criterion was found; a spec is in Countersign's, Kiro's, Spec Kit's, OpenSpec's, onspec's or speccheck's form, a Markdown list of criteria, a Gherkin feature, or a JSON contract
unknown-gherkin-language = Gherkin in the language { $text } cannot be read; give a code such as `en` or `es`
long-names = the names of its scenarios and their rows come to more than { $mebibytes } MiB; shorten them
not-gherkin = this is not valid Gherkin here; check its keyword and the colon, and that the rows of a table have as many cells
colour-codes = remove the terminal colour codes
criterion-without-text = this criterion has no text
criteria-empty = `criteria` is empty
delivery-spec = a delivery's spec.md declares nothing itself; read its living spec or sources
redeclared = { $id } is already declared on line { $first }; only that counts
no-criteria-list = this requirement has no list of acceptance criteria
scenario-not-heading = a scenario counts only as a #### heading
uncounted-scenario = this reads as a criterion or a step of one, and does not count where it stands
set-aside = this stands among the criteria, and is taken for a remark
not-requirement-heading = a scenario here belongs to no requirement, whose heading would be "### Requirement: name"
unpaired-rename = a rename needs a FROM line and then a TO line
unmatched-requirement = the main spec has no requirement { $quoted }, so this changes none there and `openspec archive` will refuse it. Check the name, or list it under ADDED
name-taken = the main spec has another requirement { $quoted } already, so `openspec archive` will refuse this
name-reused = { $quoted } is here twice
hidden-heading = this heading is hidden, as in a comment, but `openspec archive` would take it for a real one. Remove it
not-spec-folder = this is no OpenSpec change, Spec Kit feature or Kiro spec: it has no proposal.md, spec.md, requirements.md, bugfix.md or specs folder
crowded-folder = it holds more than the limit of { $limit } files and folders
uncounted-obligation = this reads as an obligation, and does not count as one here

## Plans

in-report = in `Report:`, { $invalid }
fenced-values = a fenced block declares nothing; give `{ $label }:` a list, one value an item
not-list-item = { $text } is no list item of `{ $label }:`; keep each value on one line, after a dash
no-label = this belongs to no label; put it right below `Verify:`, `Report:` or `Proof:`
outside-task = `{ $label }:` is outside any task; put it below a heading such as `### T1: Title`
verify-misplaced = `Verify:` has no effect here; commands go under `## Final verification`
label-misplaced = `{ $label }:` has no effect here; it goes under `## Final verification`
second-select = a plan has one `Select:` command
not-id = { $text } is not an id; list ids with commas between them
not-command = { $text } is not one command; put the whole command, and only it, in backticks
not-paths = { $text } is not a list of paths; put each path in backticks
report-outside = the report { $text } is outside the project; give its path from the root
not-proof = { $text } is not a proof; write `- AC-AREA-001: the test's name`

## Reviews

reviewer-placeholder = `reviewer` is a placeholder; name who reviewed
fail-announced = this says FAIL, yet every criterion passes; write `- AC-AREA-001: PASS. pointer` or `- AC-AREA-001: FAIL. reason` under `## Criteria`
failure-hidden = a failure or a serious finding in a fence or a quote would not count; move it out
stray-finding = this looks like a finding, and would not count here; write `- F1 [major]: text` under `## Findings`
stray-verdict = this looks like a verdict, and would not count here; write `- AC-AREA-001: PASS. pointer` or `- AC-AREA-001: FAIL. reason` under `## Criteria`
not-verdict = { $text } is not a verdict; write `- AC-AREA-001: PASS. pointer` or `- AC-AREA-001: FAIL. reason` under `## Criteria`
not-finding = { $text } is not a finding; write `- F1 [major]: text` under `## Findings`
finding-state = in { $text }, only open, deferred, resolved or fixed may follow the severity
judged-twice = { $id } is already on line { $first }

## Decisions and the contract

no-heading = there is no heading; start with `# { $id }: Title`
heading-differs = the heading says { $text }, the file's name { $id }
decision-empty = the decision has no text; say what is decided, and why
too-many-rules = this rule is past the limit of { $rules } rules, of which { $patterns } may be forbid-pattern
rule-ignored = this rule would be ignored; put it in a fenced block that opens with ```rules
rule-empty = the rule is empty
rule-form = write this rule as: { $rule } { $form }
unknown-rule = { $text } is not a rule: forbid-path, forbid-pattern, dependencies or require-command
unknown-manifest = { $text } is none of Cargo.toml, package.json, pyproject.toml, requirements.txt and go.mod
rule-on-several-lines = a rule takes one line
unpaired-quotes = the quotes in { $text } do not pair up; put straight quotes around each value
value-empty = a value of this rule is empty
long-pattern = { $text } is longer than the limit of { $limit } bytes
not-regex = { $text } is not a regular expression: { $diagnostic }

## Breaches of the contract

forbidden-path = no file may be at this path
forbidden-pattern = this holds the forbidden pattern
uninspectable = it is a link, a submodule or too large to inspect
dependency-forbidden = the dependency { $text } is not allowed
source-forbidden = the source { $text } is not allowed
include-unchecked = it includes { $text }, which this rule does not check
dependencies-unknown = its dependencies cannot be told: { $cause }
not-manifest = it is none of Cargo.toml, package.json, pyproject.toml, requirements.txt and go.mod
not-understood = { $text } has a form that is not understood
block-unclosed = a block is never closed
dynamic = `project.dynamic` leaves them to the build
other-encoding = it declares an encoding other than UTF-8

## Editing and converting

pin-damaged = this pin is damaged
pin-repeated = this pin repeats a name, or lies inside another
pin-unopened = this ends no pin
pin-unclosed = this pin lacks its `{ $closing }`
pin-edited = the copy of { $name } was edited. Move what you need out of it, and delete the rest
rules-hidden = a code block or a comment is left open, and would hide rules
proofs-not-added = the proofs cannot be added here; add them by hand
requirements-not-edited = `requirements:` cannot be edited here; do it by hand
requirements-not-restored = the requirements cannot be put back
bad-prefix = { $quoted } cannot be part of an id
not-proposal = a proposal is one JSON object, with `spec_hash`, `steps` and `non_goals`
prerequisite-below = { $slug } depends on { $needed }, which must be listed above it
listed-twice = { $slug } is listed twice
own-requirements = it holds its own requirements; run `atipspec migrate SLUG --apply` on it first
decision-misnamed = its name does not start with an id such as DEC-001
in-setting = `{ $name }`: { $cause }
in-file = { $name }: { $problem }
