//! Naming what has changed, or what is to be accepted.

use std::collections::BTreeSet;

use crate::{
    language::messages,
    names::{Id, RepoPath, Slug},
    subject::{Change, Manifest},
};

messages! {
    /// Something that has changed.
    pub enum Changed in "changes" {
        // Of the tree
        Path { path: RepoPath },
        Id { id: Id },
        Outside,
        OutsideIn { path: RepoPath },
        RequirementIn { id: Id, path: RepoPath },
        HeadingIn { id: Id, path: RepoPath },

        // The parts of a manifest. In English each is its stored name
        Purpose,
        Repository,
        Epoch,
        Delivery,
        File { name: String },
        BaseOfRequirement { name: String },
        BaseOfOutsideText { name: String },
        BaseOfFile { name: String },
        Requirement { name: String },
        Section { name: String },
        Headings { name: String },
        OutsideText { name: String },
        SpecSubject,
        PlanSubject,
        Change,
        Review,
        Finding,
        Exception { name: String },
        Tree,
        Evidence,
        UnknownPart { name: String },
    }
}

impl Changed {
    /// A manifest holds only the name of each [`Part`](crate::subject::Part).
    fn part(stored: &str) -> Self {
        let after = |start: &str| stored.strip_prefix(start).map(String::from);
        let named = || {
            None.or_else(|| after("file ").map(|name| Self::File { name }))
                .or_else(|| after("base of requirement ").map(|name| Self::BaseOfRequirement { name }))
                .or_else(|| after("base of outside text ").map(|name| Self::BaseOfOutsideText { name }))
                .or_else(|| after("base of ").map(|name| Self::BaseOfFile { name }))
                .or_else(|| after("requirement ").map(|name| Self::Requirement { name }))
                .or_else(|| after("section of requirement ").map(|name| Self::Section { name }))
                .or_else(|| after("headings above requirement ").map(|name| Self::Headings { name }))
                .or_else(|| after("outside text ").map(|name| Self::OutsideText { name }))
                .or_else(|| after("exception ").map(|name| Self::Exception { name }))
        };
        match stored {
            "for" => Self::Purpose,
            "repository" => Self::Repository,
            "epoch" => Self::Epoch,
            "delivery" => Self::Delivery,
            "spec subject" => Self::SpecSubject,
            "plan subject" => Self::PlanSubject,
            "change" => Self::Change,
            "review" => Self::Review,
            "finding" => Self::Finding,
            "tree" => Self::Tree,
            "evidence" => Self::Evidence,
            _ => named().unwrap_or_else(|| Self::UnknownPart { name: stored.into() }),
        }
    }
}

impl From<&RepoPath> for Changed {
    fn from(path: &RepoPath) -> Self {
        Self::Path { path: path.clone() }
    }
}

/// What differs between two manifests. Paths come first, since they are what people changed.
pub fn differences(now: &Manifest, signed: &Manifest) -> Vec<Changed> {
    let none = Change::default();
    let paths = now.change().unwrap_or(&none).differing(signed.change().unwrap_or(&none));
    let names: BTreeSet<&String> = now.parts().keys().chain(signed.parts().keys()).collect();
    let parts = names.into_iter().filter(|name| now.parts().get(*name) != signed.parts().get(*name));
    paths.into_iter().map(Changed::from).chain(parts.map(|name| Changed::part(name))).collect()
}

messages! {
    /// What an approval code stands for.
    pub enum MatterName in "matters" {
        Proposal { slug: Slug },
        Result { slug: Slug },
        Contract,
    }
}
