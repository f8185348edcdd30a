//! The environment variables that hold Countersign's own secrets. No child process is given one.

pub const MODEL_KEY: &str = "COUNTERSIGN_MODEL_KEY";
pub const FORGE_TOKEN: &str = "COUNTERSIGN_FORGE_TOKEN";
pub const COMMENT_TOKEN: &str = "COUNTERSIGN_COMMENT_TOKEN";

pub const ALL: [&str; 3] = [MODEL_KEY, FORGE_TOKEN, COMMENT_TOKEN];
