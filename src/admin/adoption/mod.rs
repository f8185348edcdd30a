//! Guarding a repository at its forge.
//!
//! A [`Guard`] says what is wanted. [`survey`] reads the forge, and notes each precondition with the request that would
//! make it hold. `doctor --forge` prints the notes and `adopt` sends the requests, so the two cannot disagree.
//! No request removes a rule, or lets anybody do what a rule had refused them.

mod branch;
mod gitea;
mod github;
mod github_ci;
mod gitlab;
mod gitlab_ci;
mod guard;
mod hook;
mod policy;
mod survey;

pub use guard::{Gate, Guard, Server, Wiring};
pub use policy::{FirstSigner, establish, publish};
pub use survey::{Change, Survey};

use crate::{
    admin::doctor::HealthCheck,
    forge::api::{ApiClient, Vendor},
    language::phrase,
    say,
};

/// Only reads. Without a client, the server is one that has no settings.
pub fn survey(guard: &Guard<'_>, client: Option<&ApiClient>) -> Survey {
    let mut survey = Survey::default();
    if let Some(client) = client {
        for pattern in &guard.unusable_patterns {
            let what = say!("adopt.pattern", pattern);
            survey.check(false, HealthCheck::error("forge-pattern", what, phrase("adopt.simplify-pattern")));
        }
        survey.reading(|survey| match client.repository.vendor {
            Vendor::GitHub => github::survey(survey, guard, client),
            Vendor::GitLab => gitlab::survey(survey, guard, client),
            Vendor::Gitea => gitea::survey(survey, guard, client),
        });
    }
    if guard.gate == Gate::Hook {
        hook::survey(&mut survey, guard);
    }
    survey
}
