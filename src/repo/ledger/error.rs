use crate::git;

/// Why the ledger could not be exchanged with a remote, or repaired.
#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("no remote is named {0:?}: add it with `git remote add`")]
    UnknownRemote(String),
    #[error("`git {action}` failed, and the records are safe in the local ledger: {said}")]
    Remote { action: &'static str, said: String },
    /// The same for a mirror, which keeps no records of its own.
    #[error("`git {action}` failed: {said}")]
    Mirror { action: &'static str, said: String },
    #[error("the ledger on {0} was replaced, and this clone's is flooded. Run `countersign ledger repair`")]
    WouldRestoreFlood(String),
    #[error("{0}\nHave the forge allow a force-push to the ledger, run this again, and then protect it again")]
    NotReplaced(Box<SyncError>),
    #[error(transparent)]
    Git(#[from] git::GitError),
}
