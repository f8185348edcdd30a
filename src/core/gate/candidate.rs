//! Reading a branch: the rules in force, the deliveries it claims, and what blocks it whatever is signed.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Archiving, Branch, Delivery, Edits, Files, Finding, Merged, Side, SpecEdit, Undoing, Unreadable,
    delivery::LivingSpecs,
    document::{self, Reading},
    progress::delivered_twice,
};
use crate::{
    documents::{Config, Contract, LivingSpec, MAX_DOCUMENT_BYTES, Place, Spec, paths},
    findings::{self, Detail},
    names::{Id, RepoPath, Slug},
};

/// A branch with its documents read. It depends on neither the policy nor any record.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub branch: Branch,
    /// The base's settings. The branch's own copy has a say only where it mends a base's that cannot be read.
    pub config: Config,
    pub deliveries: Vec<Delivery>,
    /// The claimed deliveries whose `spec.md` cannot be read.
    pub unreadable: Vec<Slug>,
    /// How each revert compares with what landed. Whoever can read history fills it in, or no revert has a lane.
    pub undoings: BTreeMap<Slug, Undoing>,
    /// The same for each of [`Self::archived_changes`], or why it needs a delivery.
    pub archivings: Vec<Result<Archiving, Detail>>,
    /// A server is about to take its very commits. So no way of merging is left to predict, and the tree that lands is
    /// known.
    pub lands_as_is: bool,
    pub(super) base_contract: Reading<Contract>,
    /// The branch's contract, if it changes it.
    pub(super) new_contract: Option<Reading<Contract>>,
    pub(super) findings: Vec<Finding>,
}

impl Candidate {
    pub fn read(branch: Branch, files: &dyn Files) -> Result<Self, Unreadable> {
        let (mut candidate, claims, living) = Self::survey(branch, files)?;
        candidate.read_deliveries(claims, living, files)?;
        Ok(candidate)
    }

    /// Reads no delivery, for a promotion, whose deliveries are each judged in the step that landed them.
    pub fn outline(branch: Branch, files: &dyn Files) -> Result<Self, Unreadable> {
        let (mut candidate, claims, _) = Self::survey(branch, files)?;
        // No step knows what the base has delivered meanwhile.
        candidate.findings.extend(delivered_twice(&claims, true, files)?);
        Ok(candidate)
    }

    fn survey(branch: Branch, files: &dyn Files) -> Result<(Self, BTreeSet<Slug>, LivingSpecs), Unreadable> {
        let mut findings = Vec::new();
        let config = |side| document::read(files, side, paths::config(), Config::parse);
        let contract = |side| document::read(files, side, paths::contract(), Contract::parse);
        let changes = |path| branch.change.get(&path).is_some();

        // Settings that cannot be read would block every later branch, so they may not land.
        if changes(paths::config()) {
            findings.extend(config(Side::Head)?.err().map(|fault| *fault));
        }
        let config = config(Side::Base)?.unwrap_or_else(|fault| {
            findings.push(findings::base_config_unreadable(*fault));
            None
        });
        let mut candidate = Self {
            config: config.map(|document| document.content).unwrap_or_default(),
            base_contract: contract(Side::Base)?,
            new_contract: changes(paths::contract()).then(|| contract(Side::Head)).transpose()?,
            deliveries: Vec::new(),
            unreadable: Vec::new(),
            undoings: BTreeMap::new(),
            archivings: Vec::new(),
            lands_as_is: false,
            findings,
            branch,
        };
        let (claims, living) = candidate.sort_entries(files)?;
        candidate.check_against_base(&living, files)?;
        Ok((candidate, claims, living))
    }

    /// The same branch under the settings, the contract or both of the base that `outer` was read against.
    pub fn under_rules_of(&self, outer: &Self, changed: &[RepoPath]) -> Self {
        let from = |path| if changed.contains(&path) { outer } else { self };
        let (config, base_contract) =
            (from(paths::config()).config.clone(), from(paths::contract()).base_contract.clone());
        Self { config, base_contract, ..self.clone() }
    }

    pub fn delivery(&self, slug: &Slug) -> Option<&Delivery> {
        self.deliveries.iter().find(|delivery| delivery.slug == *slug)
    }

    /// The landed specs that the claimed parts implement, once for each part.
    pub fn parents(&self) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter_map(|delivery| delivery.parent.as_deref())
    }

    /// The deliveries whose records a verdict rests on.
    pub fn recorded(&self) -> impl Iterator<Item = &Slug> {
        self.deliveries.iter().flat_map(|delivery| [&delivery.slug, &delivery.agreement().slug])
    }

    /// Finds the claimed deliveries and the changed living specs, and refuses anything else in their folders.
    fn sort_entries(&mut self, files: &dyn Files) -> Result<(BTreeSet<Slug>, LivingSpecs), Unreadable> {
        let (mut claims, mut living) = (BTreeSet::new(), LivingSpecs::new());
        for entry in self.branch.change.entries() {
            let path = &entry.path;
            match Place::of(path) {
                Place::LivingSpec(capability) => {
                    let edit = SpecEdit::read(files, &capability, Side::Head)?;
                    living.insert(capability, edit);
                }
                Place::Spec(slug) | Place::Plan(slug) | Place::InDelivery(slug) if is_closed(&slug, files)? => {
                    if !has_landed_apart(&slug, files)? {
                        self.findings.push(findings::delivery_closed(&slug, path));
                    } else if *path == paths::spec(&slug) {
                        self.findings.push(findings::landed_in_other_commits(&slug));
                    }
                }
                Place::Spec(slug) | Place::Plan(slug) => drop(claims.insert(slug)),
                Place::InDelivery(_) | Place::Misplaced => self.findings.push(findings::stray_file(path)),
                Place::Config | Place::Contract | Place::Decision(_) | Place::OtherOwn | Place::Project => {}
            }
        }
        Ok((claims, living))
    }

    /// What merges must be what was judged.
    fn check_against_base(&mut self, living: &LivingSpecs, files: &dyn Files) -> Result<(), Unreadable> {
        let mut whole_files: Vec<&RepoPath> = Vec::new();
        for path in &self.branch.changed_on_base {
            match Place::of(path) {
                Place::LivingSpec(capability) => {
                    let Some(Ok(ours)) = living.get(&capability) else { continue };
                    let theirs = SpecEdit::read(files, &capability, Side::Base)?;
                    let deleted = !files.exists(Side::Base, path)? || !files.exists(Side::Head, path)?;
                    let Some(theirs) = theirs.ok().filter(|_| !deleted) else {
                        whole_files.push(path);
                        continue;
                    };
                    let both = ours.clash(&theirs);
                    if !both.is_empty() {
                        self.findings.push(findings::parts_changed_on_base(path, &both));
                    } else if !ours.lands_whole(&theirs.after, files)? {
                        whole_files.push(path);
                    }
                }
                _ => whole_files.push(path),
            }
        }
        self.findings.extend((!whole_files.is_empty()).then(|| findings::changed_on_base(&whole_files)));
        self.findings
            .extend(self.branch.collisions.iter().map(|(added, other)| findings::path_collision(added, other)));
        Ok(())
    }

    fn read_deliveries(
        &mut self,
        claims: BTreeSet<Slug>,
        mut living: LivingSpecs,
        files: &dyn Files,
    ) -> Result<(), Unreadable> {
        let changed: Vec<_> = living.keys().cloned().collect();
        for slug in claims.iter().cloned() {
            let spec = match document::require(files, paths::spec(&slug), Spec::parse)? {
                Ok(spec) => spec,
                Err(fault) => {
                    self.findings.push(fault.of(&slug));
                    self.unreadable.push(slug);
                    continue;
                }
            };
            if let Some(capability) = spec.content.capability.as_ref().filter(|name| !living.contains_key(name)) {
                living.insert(capability.clone(), SpecEdit::read(files, capability, Side::Head)?);
            }
            let mut delivery = Delivery::read(slug, spec, &living, &self.branch, files)?;
            delivery.spec_faults.extend(missing_deliveries(&delivery.spec.content, &claims, files)?);
            self.deliveries.push(delivery);
        }
        if self.parents().next().is_some() {
            for finding in delivered_twice(&claims, false, files)? {
                let part = self.deliveries.iter_mut().find(|it| finding.delivery.as_ref() == Some(&it.slug));
                part.map_or(&mut self.findings, |part| &mut part.spec_faults).push(finding);
            }
        }
        for edit in changed.iter().filter_map(|capability| living.get(capability)) {
            match edit {
                Err(fault) => self.findings.push(Finding::clone(fault)),
                // A spec.md that cannot be read may well list them, and blocks already.
                Ok(_) if !self.unreadable.is_empty() => {}
                Ok(edit) => self.findings.extend(edit.unclaimed(&self.deliveries)),
            }
        }
        Ok(())
    }
}

fn is_closed(slug: &Slug, files: &dyn Files) -> Result<bool, Unreadable> {
    let folder = paths::delivery(slug);
    Ok(files.exists(Side::Base, &folder)? || files.exists(Side::MergeBase, &folder)?)
}

/// Whether the branch adds the very `spec.md` that the base has, as after a squash or a cherry-pick.
fn has_landed_apart(slug: &Slug, files: &dyn Files) -> Result<bool, Unreadable> {
    let [cut, base, head] =
        [Side::MergeBase, Side::Base, Side::Head].map(|side| files.version(side, &paths::spec(slug)));
    Ok(matches!((cut?, base?, head?), (None, Some(base), Some(head)) if base == head))
}

/// A prerequisite must have landed or be landing too. What is reverted must have landed.
fn missing_deliveries(spec: &Spec, claims: &BTreeSet<Slug>, files: &dyn Files) -> Result<Vec<Finding>, Unreadable> {
    let mut findings = Vec::new();
    for needed in spec.depends_on.iter().filter(|slug| !claims.contains(slug)).chain(&spec.reverts) {
        if !files.exists(Side::MergeBase, &paths::delivery(needed))? {
            findings.push(findings::prerequisite_missing(needed));
        }
    }
    Ok(findings)
}

impl SpecEdit {
    /// What no claimed delivery answers for, in a file that the branch changes.
    fn unclaimed(&self, deliveries: &[Delivery]) -> Vec<Finding> {
        let edits = deliveries.iter().flat_map(|delivery| &delivery.requirements);
        let claimed: BTreeSet<&Id> = edits.filter(|it| it.capability == self.capability).map(|it| &it.id).collect();
        let unlisted = self.edited().into_iter().filter(|id| !claimed.contains(id));
        let mut findings: Vec<_> = unlisted.map(|id| findings::requirement_unlisted(&self.capability, id)).collect();
        let has_delivery = deliveries.iter().any(|it| it.spec.content.capability.as_ref() == Some(&self.capability));
        if !has_delivery && (self.outside_changed() || (findings.is_empty() && claimed.is_empty())) {
            findings.push(findings::spec_text_unclaimed(&self.capability));
        }
        findings
    }

    /// Whether git, which merges by lines, must either stop or make just this edit to `base`, the base's version.
    fn lands_whole(&self, base: &LivingSpec, files: &dyn Files) -> Result<bool, Unreadable> {
        let text = match files.merged(&paths::living_spec(&self.capability))? {
            Merged::Clean(text) => text,
            Merged::Conflict => return Ok(true),
            Merged::Unknown => return Ok(false),
        };
        let Ok(after) = LivingSpec::parse(&text) else { return Ok(false) };
        let landed = Self { capability: self.capability.clone(), before: base.clone(), after };
        Ok(text.len() <= MAX_DOCUMENT_BYTES && Edits::of_living(&landed) == Edits::of_living(self))
    }
}
