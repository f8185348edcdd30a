//! A forge's open requests, and the check named `countersign` on each. Nothing here judges anything.
//!
//! `model` is what the three forges have in common, `app` gets a GitHub App its tokens, and `webhook` tells a forge's
//! call from a stranger's.

mod app;
mod gitea;
mod github;
mod gitlab;
mod model;
mod webhook;

pub use app::GitHubApp;
pub use gitea::GiteaStatuses;
pub use github::GitHubCheckRuns;
pub use gitlab::GitLabStatuses;
pub use model::{CheckReport, CheckState, ForgeChecks, OpenRequest, Shown, Slot};
pub use webhook::{Hint, WebhookSecret};
