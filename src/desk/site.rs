//! All that one desk serves.

use super::repository::{Repository, Services};
use crate::names::Origin;

pub struct Site {
    pub repositories: Vec<Repository>,
    pub services: Services,
}

impl Site {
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
