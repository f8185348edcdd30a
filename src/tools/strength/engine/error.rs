/// Why nothing could be graded.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MutationError(pub(super) String);

pub type Result<T> = std::result::Result<T, MutationError>;

impl MutationError {
    pub(super) fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }

    pub(super) fn scratch(cause: std::io::Error) -> Self {
        Self(format!("cannot write a scratch copy: {cause}"))
    }
}
