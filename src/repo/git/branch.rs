//! Gathering the facts about a branch.

use super::{Commit, Difference, GitError, Objects, Result, Trees, merge::one_sided};
use crate::{
    documents::paths,
    gate::{Authored, Branch, Merged},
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
pub enum BranchFacts {
    One { branch: Branch, trees: Box<Trees> },
    Several(Vec<GitId>),
}

impl Commit {
    /// Whom it names as author or co-author. Either the name or the address may be what a policy calls them.
    pub fn identities(&self) -> impl Iterator<Item = Identity> {
        self.authors.iter().flat_map(|author| author.split(['<', '>'])).filter_map(|name| name.parse().ok())
    }
}

impl Objects {
    /// Only commits by one of `signers` are examined for the paths they touch.
    pub fn branch_facts(&self, tips: Tips, signers: &[&Identity]) -> Result<BranchFacts> {
        self.facts_within(tips, signers, None)
    }

    /// With a `folder`, the facts are those of a branch that changed nothing else.
    pub(crate) fn facts_within(
        &self,
        tips: Tips,
        signers: &[&Identity],
        folder: Option<&RepoPath>,
    ) -> Result<BranchFacts> {
        let divergence = self.divergence(&[tips.head], &[tips.base])?;
        let commit = match divergence.merge_bases(self)?.as_slice() {
            [] => {
                return Err(GitError(format!(
                    "{} and {} have no common ancestor",
                    tips.base.short(),
                    tips.head.short()
                )));
            }
            [only] => *only,
            several => return Ok(BranchFacts::Several(several.to_vec())),
        };
        let tree = tips.snapshot.map_or_else(|| self.commit(tips.head).map(|head| head.tree), Ok)?;
        let merge_base_tree = self.commit(commit)?.tree;
        let trees =
            Trees::new(self.clone(), [tips.base, tips.head], [self.commit(tips.base)?.tree, merge_base_tree, tree]);
        // The one folder that grows with a project's age.
        trees.read_ahead(&RepoPath::new(paths::DELIVERIES));
        let comparison = match folder.cloned() {
            Some(path) => {
                let (old, new) = (trees.find(merge_base_tree, &path)?, trees.find(tree, &path)?);
                self.compare_below(Difference { path, old, new })?
            }
            None => self.compare(merge_base_tree, tree)?,
        };
        let mut changed_on_base = Vec::new();
        for difference in &comparison.files {
            if trees.is_changed_on_base(&difference.path)? {
                changed_on_base.push(difference.path.clone());
            }
        }
        let branch = Branch {
            head: tips.head,
            merge_base: commit,
            tree,
            change: self.change(&comparison.files)?,
            changed_on_base,
            collisions: [comparison.collisions, trees.collisions_with_base(&comparison.files)?].concat(),
            authored: self.authored(&trees, tips.base, &divergence.ours, &comparison.files, signers)?,
        };
        Ok(BranchFacts::One { branch, trees: Box::new(trees.of_branch(divergence)) })
    }

    fn authored(
        &self,
        trees: &Trees,
        base: GitId,
        commits: &[Commit],
        change: &[Difference],
        signers: &[&Identity],
    ) -> Result<Vec<Authored>> {
        let mut authored = Vec::new();
        for commit in commits {
            for author in commit.identities().filter(|author| signers.iter().any(|signer| signer.may_be(author))) {
                let paths = match commit.parents[..] {
                    _ if self.is_ancestor(commit.id, base)? => continue,
                    [] | [_] => self.paths_touched(commit)?,
                    [first, ref merged @ ..] => self.edited_in_merge(trees, commit, first, merged, change)?,
                };
                authored.push(Authored { author, commit: commit.id, paths });
            }
        }
        Ok(authored)
    }

    /// The paths of `change` at which a merge commit may not be what git alone would have made.
    fn edited_in_merge(
        &self,
        trees: &Trees,
        merge: &Commit,
        first: GitId,
        merged: &[GitId],
        change: &[Difference],
    ) -> Result<Vec<RepoPath>> {
        let tree_of = |id| self.commit(id).map(|commit| commit.tree);
        let mut others = Vec::new();
        for &parent in merged {
            let ancestor = match self.divergence(&[first], &[parent])?.merge_bases(self)?[..] {
                [only] => tree_of(only)?,
                _ => self.empty_tree()?,
            };
            others.push((ancestor, tree_of(parent)?));
        }
        let (first, mut edited) = (tree_of(first)?, Vec::new());
        for Difference { path, .. } in change {
            let mut made = Some(trees.file(first, path)?);
            for &(ancestor, other) in &others {
                let (Some(ours), old, theirs) = (made, trees.file(ancestor, path)?, trees.file(other, path)?) else {
                    break;
                };
                made = one_sided(&old, &ours, &theirs).copied();
                if let (None, Some(ours), Some(theirs), [_]) = (made, ours, theirs, merged)
                    && let Merged::Clean(file) = self.merge_file(old, &ours.into(), theirs)?
                {
                    made = Some(Some(file.item));
                }
            }
            edited.extend((made != Some(trees.file(merge.tree, path)?)).then(|| path.clone()));
        }
        Ok(edited)
    }

    /// The paths that differ from the commit's first parent.
    pub fn paths_touched(&self, commit: &Commit) -> Result<Vec<RepoPath>> {
        Ok(self.diff(self.parent_tree(commit)?, commit.tree)?.into_iter().map(|difference| difference.path).collect())
    }

    /// The tree of the first parent, which is empty for a root commit.
    pub(super) fn parent_tree(&self, commit: &Commit) -> Result<GitId> {
        commit.parents.first().map_or_else(|| self.empty_tree(), |parent| Ok(self.commit(*parent)?.tree))
    }
}
