### One particular of a finding.

rejected = record { $record } does not count: { $reason }
damaged = { $file } is damaged: { $defect }
more-damaged = and { $count } more damaged files
outside-lane = the { $kind } lane does not cover { $paths }
not-inverse = the revert lane admits only the inverse of what { $slug } landed, and the branch differs from that at { $paths }. To use the lane, keep just what `countersign new --kind revert` writes
already-reverted = the revert lane does not apply, since { $slug } has been reverted already. Revert the delivery that brought its change back
landing-unknown = the revert lane does not apply, since the history does not show what { $slug } landed. Fetch the ledger and the base's whole history
archive-unsigned = to archive { $folder } takes a delivery, since the history shows none that was made from it and landed with product's approval. If there was one, fetch the ledger and the base's whole history
archive-of-reverted = { $slug } has been reverted, so to archive its change takes a delivery
archive-incomplete = a change's deltas are applied all together, and the branch leaves out { $paths }
archive-has-rule = a rule of the policy asks for someone who did not sign the archived change, at { $paths }
changed-since-signed = to archive the change of { $slug } takes a delivery, since this is not as it was signed: { $paths }
not-as-archived = { $path } is not just what the signed delta makes of it. It has other edits, or a requirement that the delta replaces has changed since product signed
outside-named-lane = the lane { $name } does not cover { $paths }
lane-exceeded = the lane { $name } has max_lines = { $limit }, and the branch adds or removes { $count }
lane-takes-only-text = the lane { $name } has max_lines, so it takes no binary file, mode, link or submodule: { $paths }
lane-path-has-rule = the lane { $name } cannot take { $paths }, where the policy has a rule for the spec or the plan
more-objections = and { $count } more objections
choice = { $options }
fault = { $message }
stored-fault = { $english }
remark = line { $line }: { $mistake }
remark-on = line { $line }: { $id }: { $mistake }
report-defect = { $defect }
mutant = { $edit }
step-failed = { $commit }: { $message } [{ $code }]
