//! All that one desk serves.

use super::{
    live::LiveCheck,
    repository::{Repository, Services},
};
use crate::names::Origin;

pub struct Site {
    pub repositories: Vec<Repository>,
    pub checks: Vec<LiveCheck>,
    pub services: Services,
}

impl Site {
    /// The repositories that have a live check, each with it.
    pub fn checked(&self) -> impl Iterator<Item = (&Repository, &LiveCheck)> {
        self.checks
            .iter()
            .filter_map(|check| Some((self.repositories.iter().find(|it| it.name == check.repository)?, check)))
    }

    /// The origin that some policy names, and that a `Host` header stands for.
    pub fn origin_of(&self, host: &str) -> Option<Origin> {
        let mut origins = self.repositories.iter().filter_map(|it| it.current()?.origin().cloned());
        origins.find(|origin| origin.authority().eq_ignore_ascii_case(host))
    }

    /// The repositories whose policies name `origin`.
    pub fn at<'a>(&'a self, origin: &'a Origin) -> impl Iterator<Item = &'a Repository> + Clone {
        self.repositories.iter().filter(move |it| it.current().is_some_and(|current| current.origin() == Some(origin)))
    }
}
