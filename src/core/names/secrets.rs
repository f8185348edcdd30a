//! The environment variables that hold Countersign's own secrets. No child process is given one.

/// Any variable whose name starts so may hold one.
pub const OWN_PREFIX: &str = "COUNTERSIGN_";

pub const MODEL_KEY: &str = "COUNTERSIGN_MODEL_KEY";
pub const FORGE_TOKEN: &str = "COUNTERSIGN_FORGE_TOKEN";
pub const COMMENT_TOKEN: &str = "COUNTERSIGN_COMMENT_TOKEN";
pub const ADMIN_TOKEN: &str = "COUNTERSIGN_ADMIN_TOKEN";
pub const STATUS_TOKEN: &str = "COUNTERSIGN_STATUS_TOKEN";
pub const WEBHOOK_SECRET: &str = "COUNTERSIGN_WEBHOOK_SECRET";

pub const ALL: [&str; 6] = [ADMIN_TOKEN, STATUS_TOKEN, WEBHOOK_SECRET, MODEL_KEY, FORGE_TOKEN, COMMENT_TOKEN];
