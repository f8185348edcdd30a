### What an adapter may not do.

head-moved = HEAD moved
agreement-changed = the agreement changed: a spec, a plan, the contract or the settings
approval-written = an approval was written
review-recorded = a review was recorded
files-changed = files changed, and it was not asked to build
