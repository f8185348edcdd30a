//! Gathering the facts about a branch.

use super::{Commit, Error, Objects, Result, Trees};
use crate::{
    documents::paths,
    gate::{Authored, Branch},
    names::{GitId, Identity, RepoPath},
};

/// What is to be compared.
#[derive(Debug, Clone, Copy)]
pub struct Tips {
    pub base: GitId,
    pub head: GitId,
    /// A snapshot of the work tree, to judge in place of the head's own tree.
    pub snapshot: Option<GitId>,
}

/// Where a branch left its base.
pub enum Fork {
    One { commit: GitId, branch: Branch, trees: Box<Trees> },
    Several(Vec<GitId>),
}

impl Objects {
    /// Only commits by one of `signers` are examined for the paths they touch.
    pub fn fork(&self, tips: Tips, signers: &[&Identity]) -> Result<Fork> {
        let divergence = self.divergence(&[tips.head], &[tips.base])?;
        let commit = match divergence.merge_bases(self)?.as_slice() {
            [] => {
                return Err(Error(format!("{} and {} have no common ancestor", tips.base.short(), tips.head.short())));
            }
            [only] => *only,
            several => return Ok(Fork::Several(several.to_vec())),
        };
        let tree = tips.snapshot.map_or_else(|| self.commit(tips.head).map(|head| head.tree), Ok)?;
        let fork_tree = self.commit(commit)?.tree;
        let trees = Trees::new(self.clone(), tips.base, [self.commit(tips.base)?.tree, fork_tree, tree]);
        // The one folder that grows with a project's age.
        trees.read_ahead(&RepoPath::new(paths::DELIVERIES));
        let comparison = self.compare(fork_tree, tree)?;
        let mut changed_on_base = Vec::new();
        for difference in &comparison.files {
            if trees.is_changed_on_base(&difference.path)? {
                changed_on_base.push(difference.path.clone());
            }
        }
        let branch = Branch {
            tree,
            change: self.change(&comparison.files)?,
            changed_on_base,
            collisions: [comparison.collisions, trees.collisions_with_base(&comparison.files)?].concat(),
            authored: self.authored(&divergence.ours, signers)?,
        };
        Ok(Fork::One { commit, branch, trees: Box::new(trees) })
    }

    fn authored(&self, commits: &[Commit], signers: &[&Identity]) -> Result<Vec<Authored>> {
        let mut authored = Vec::new();
        for commit in commits.iter().filter(|commit| commit.parents.len() < 2) {
            // Either the name or the address may be what the policy calls them.
            let names = commit.authors.iter().flat_map(|author| author.split(['<', '>']));
            let authors = names.filter_map(|name| name.parse::<Identity>().ok());
            for author in authors.filter(|author| signers.iter().any(|signer| signer.may_be(author))) {
                authored.push(Authored { author, commit: commit.id, paths: self.paths_touched(commit)? });
            }
        }
        Ok(authored)
    }

    /// The paths that differ from the commit's first parent.
    pub fn paths_touched(&self, commit: &Commit) -> Result<Vec<RepoPath>> {
        let before =
            commit.parents.first().map_or_else(|| self.empty_tree(), |parent| Ok(self.commit(*parent)?.tree))?;
        Ok(self.diff(before, commit.tree)?.into_iter().map(|difference| difference.path).collect())
    }
}
