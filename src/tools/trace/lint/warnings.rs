//! The remarks that are shown with a verdict.

use super::remarks::{LintRemark, remarks};
use crate::{
    documents::{Config, Specification, paths},
    findings::{Code, Finding, Message, Remedy},
    gate::Delivery,
    names::RepoPath,
};

/// Wording that does not block: all of it in a source, and in a living spec what `strict_criteria` lets pass.
pub fn wording_warnings(delivery: &Delivery, config: &Config) -> Vec<Finding> {
    warnings(delivery, config, |_| true)
}

/// The same, for someone who is about to sign. They have no use for `lint`, and are told elsewhere what was not read.
pub fn wording_for_signer(delivery: &Delivery, config: &Config) -> Vec<Finding> {
    let found = warnings(delivery.agreement(), config, |remark| remark.rule.is_about_wording());
    found.into_iter().map(|finding| Finding { command: None, ..finding }).collect()
}

fn warnings(delivery: &Delivery, config: &Config, is_shown: fn(&LintRemark) -> bool) -> Vec<Finding> {
    let living = delivery.requirements.iter().filter_map(|edit| {
        let mut remarks = remarks(&Specification::of_living([edit.after.as_ref()?]));
        remarks.retain(|it| it.rule.is_about_wording() && !(it.definite && config.strict_criteria));
        hard_to_verify(&paths::living_spec(&edit.capability), &remarks)
    });
    let sources = delivery
        .sources
        .iter()
        .filter_map(|it| hard_to_verify(&it.path, &Vec::from_iter(remarks(&it.content).into_iter().filter(is_shown))));
    living.chain(sources).collect()
}

fn hard_to_verify(path: &RepoPath, remarks: &[LintRemark]) -> Option<Finding> {
    let finding =
        Finding::new(Code::Unmeasurable, path, Message::HardToVerify { path: path.clone() }, Remedy::ConsiderRewording);
    (!remarks.is_empty()).then(|| finding.with_details(remarks).with_command("lint"))
}
