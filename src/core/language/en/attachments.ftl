### Why a run's log or report cannot be read.

missing = it is missing
undecodable = { $diagnostic }
digest-differs = it does not match its digest
not-report = { $error }
