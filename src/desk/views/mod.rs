//! The pages. What a signature binds is shown by `pages`, as at the command line, and these add the ways to act on it.

pub mod dossier;
pub mod entrance;
pub mod inbox;
pub mod landed;
pub mod phase;
