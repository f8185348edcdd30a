//! `adopt` and `doctor --forge`, against stand-ins for GitHub and GitLab. `tests/gitea` has a real forge.

mod asking;
mod github;
mod gitlab;
mod stand_in;

use crate::server;
