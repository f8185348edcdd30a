//! The branches to guard, and the preconditions that every forge must meet for them.

use crate::{
    admin::doctor::HealthCheck,
    language::phrase,
    names::{Globs, RepoPath},
    say,
};

/// Stands for a wildcard, when a forge is asked about branches that do not exist yet.
const ANY_NAME: &str = "countersign-any";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The ledger, or the policy's branch. Signers push to it.
    Records,
    Integration,
    /// One of the policy's `branches`.
    OtherIntegration,
}

/// A branch, or a pattern of branches, in the policy's syntax.
#[derive(Debug, Clone)]
pub struct Branch {
    pub name: String,
    pub purpose: Purpose,
}

impl Branch {
    pub fn is_pattern(&self) -> bool {
        self.name.contains('*')
    }

    /// A name that it matches, and that no narrower rule is likely to.
    pub fn sample(&self) -> String {
        self.name.replace("**", &format!("{ANY_NAME}/{ANY_NAME}")).replace('*', ANY_NAME)
    }

    /// The part of this pattern that falls to a forge's rule, if that rule does not take its sample.
    pub fn part_under(&self, rule: &str, takes: impl Fn(&str) -> bool) -> Option<Self> {
        let (start, end) = (self.name.split_once('*')?.0, self.name.rsplit_once('*')?.1);
        let last = rule.rsplit('/').next()?;
        let names = [rule.into(), format!("{start}{last}"), format!("{start}{last}{end}"), format!("{rule}{end}")];
        let mut parts = names.into_iter().map(|name| Self { name, purpose: self.purpose });
        parts.find(|it| matches(&self.name, &it.sample()) && takes(&it.sample()) && !takes(&self.sample()))
    }

    pub fn no_rewind(&self, remedy: &'static str) -> HealthCheck {
        HealthCheck::error("forge-rewind", say!("adopt.no-rewind", branch = self.name), remedy)
    }

    pub fn takes_pushes(&self) -> HealthCheck {
        let what = say!("adopt.takes-pushes", branch = self.name);
        HealthCheck::warning("forge-branch-closed", what, phrase("adopt.open-branch"))
    }

    pub fn only_merges(&self, remedy: &'static str) -> HealthCheck {
        HealthCheck::error("forge-direct-push", say!("adopt.only-merges", branch = self.name), remedy)
    }

    pub fn needs_check(&self, check: &str, remedy: &'static str) -> HealthCheck {
        HealthCheck::error("forge-check", say!("adopt.needs-check", branch = self.name, check), remedy)
    }

    pub fn up_to_date(&self, remedy: &'static str) -> HealthCheck {
        HealthCheck::error("forge-outdated", say!("adopt.up-to-date", branch = self.name), remedy)
    }

    pub fn unforgeable(&self, remedy: &'static str) -> HealthCheck {
        HealthCheck::warning("forge-forgeable", say!("adopt.unforgeable", branch = self.name), remedy)
    }

    /// The templates judge merges into one branch, and fail for any other.
    pub fn has_pipeline(&self) -> HealthCheck {
        let what = say!("adopt.has-pipeline", branch = self.name);
        HealthCheck::warning("forge-other-branch", what, phrase("adopt.copy-pipeline"))
    }
}

/// Whether `*` stays within a folder and `**` does not, as in a policy and on Gitea.
pub fn matches(pattern: &str, name: &str) -> bool {
    Globs::new([pattern]).is_ok_and(|globs| globs.matches(&RepoPath::new(name)))
}

pub fn no_rebase() -> HealthCheck {
    HealthCheck::error("forge-rebase", phrase("adopt.no-rebase"), phrase("adopt.forbid-rebase"))
}

pub fn has_webhook(url: &str) -> HealthCheck {
    HealthCheck::warning("forge-webhook", say!("adopt.has-webhook", url), phrase("adopt.add-webhook"))
}
