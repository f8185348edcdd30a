### Why a marker is not its writer's standing approval.

edited = its text was edited or imported, so someone else may have written it
bot = the account is a bot
not-approving = no approval goes with it
withdrawn = the approval was dismissed, withdrawn or replaced
inactive = the account is not active
