use crate::names::GitId;

/// What a ref holds, whether it is stored in a file or in a reftable.
pub(super) enum RefValue {
    Direct(GitId),
    /// Another ref's full name.
    Symbolic(String),
}
