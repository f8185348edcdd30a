//! The rules about history, on graphs and facts that are given in memory.

use super::*;
use crate::names::GitId;

fn id(number: u8) -> GitId {
    GitId::Sha1([number; 20])
}

/// Each commit's tree and parents. A commit's number is its place in the list.
struct Drawn(&'static [(u8, &'static [u8])]);

impl CommitGraph for Drawn {
    fn links(&self, commit: GitId) -> Result<CommitLinks, Unreadable> {
        let found = (0..).zip(self.0).find(|(number, _)| id(*number) == commit);
        let (_, (tree, parents)) = found.ok_or(Unreadable("missing".into()))?;
        Ok(CommitLinks { tree: id(*tree), parents: parents.iter().copied().map(id).collect() })
    }

    fn descends_from(&self, commit: GitId, ancestor: GitId) -> Result<bool, Unreadable> {
        let parents = self.links(commit)?.parents;
        Ok(commit == ancestor || parents.into_iter().any(|parent| self.descends_from(parent, ancestor) == Ok(true)))
    }

    fn merge_bases(&self, _: GitId, _: GitId) -> Result<Vec<GitId>, Unreadable> {
        Err(Unreadable("not asked for".into()))
    }

    fn arrival_of(&self, _: GitId, _: GitId) -> Result<GitId, Unreadable> {
        Err(Unreadable("not asked for".into()))
    }
}

#[test]
fn a_commit_is_released_only_from_a_branchs_own_line_or_a_merge_with_its_tree() {
    // 3 merges the branch 1, 2 whole. 5 merges 4 and takes nothing from it. 6 was never merged.
    let graph = Drawn(&[(0, &[]), (1, &[0]), (2, &[1]), (2, &[0, 2]), (4, &[3]), (2, &[3, 4]), (6, &[5])]);
    let landings = [0, 1, 2, 3, 4, 5, 6].map(|commit| landing_commit(&graph, id(commit), &[id(5)]).unwrap());
    assert_eq!(landings, [Some(0), None, Some(3), Some(3), None, Some(5), None].map(|it| it.map(id)));
    assert_eq!(landing_commit(&graph, id(2), &[id(5), id(2)]), Ok(Some(id(2))));
    assert!(landing_commit(&graph, id(2), &[id(9)]).is_err());
}

#[test]
fn a_rolled_back_step_has_landed_for_an_audit_and_not_for_a_promotion() {
    let at = time("2030-01-01");
    let has_landed = |purpose, is_closed, is_on_own_line| {
        let end = StepEnd { commit: id(1), time: at, is_merge: false, is_in_history: true, is_closed };
        Standpoint { purpose, now: at, promoted_by: None }.arrival(&end, || is_on_own_line).when.has_landed()
    };
    assert!(has_landed(Purpose::Promotion, true, true) && has_landed(Purpose::Audit, false, true));
    assert!(!has_landed(Purpose::Promotion, false, true) && !has_landed(Purpose::Audit, false, false));
}
