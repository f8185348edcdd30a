//! The landed grades that a delivery could lower. `attest` finds them and signs them into the run, so the gate never
//! has to search.
//!
//! `affected` says which files matter, and `walk` finds the deliveries that graded criteria on them.
//!
//! A criterion in the baseline meets the mutants that it killed before. One that its tests no longer reach counts against
//! it as `unreached`. One whose line or function name has changed drops out, and the criterion is graded on whatever it
//! reaches in those files, and on the changed lines. If the plan's `Select:` does not find its tests, it is
//! run with the command that it landed with. Where two specs share an id, a run shows it after its delivery's name, as
//! in `PRICES.AC-1`.

mod affected;
mod walk;

pub(super) use affected::read_file;
#[cfg(feature = "strength")]
pub(super) use walk::landed_documents;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map::Entry};

use bstr::ByteSlice;

use self::{affected::affected_by, walk::arrivals};
use crate::{
    documents::{LivingSpec, Place, Spec, Specification, StrengthGate, paths},
    gate::{Delivery, Files, Side},
    names::{Id, RepoPath, Slug},
    record::{Graded, LandedGrade},
    workflow::{Error, Inspection, Result},
};

/// By the id that each criterion has in this delivery's run.
pub(crate) type Baseline = BTreeMap<Id, Held>;

/// A landed grade, with the tests and mutants that it rests on.
pub(crate) struct Held {
    pub landed: LandedGrade,
    pub graded: Graded,
    /// Whether it is another delivery's and is still declared, and so is to be graded again.
    pub is_guarded: bool,
    /// The deliveries that have graded it, the newest first.
    pub graded_by: Vec<Slug>,
}

#[cfg(feature = "strength")]
impl Held {
    pub fn is_of_an_older_method(&self) -> bool {
        self.landed.method < crate::record::GradingMethod::CURRENT
    }
}

/// A criterion, by the spec that declares it and the id that it has there. Two specs may use one id.
type Name = (RepoPath, Id);

/// The criteria that specs declare, each spec read once for each side.
struct Declared<'a> {
    inspection: &'a Inspection<'a>,
    ids: HashMap<RepoPath, [Option<HashSet<Id>>; 3]>,
}

/// `None` unless `gate` compares grades.
pub(crate) fn baseline(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    gate: StrengthGate,
) -> Result<Option<Baseline>> {
    if gate < StrengthGate::NoRegression {
        return Ok(None);
    }
    let (affected, mut declared) = (affected_by(inspection, delivery)?, Declared { inspection, ids: HashMap::new() });
    let own = declared.names_in(delivery)?;
    let mut claimed = BTreeMap::new();
    for other in inspection.candidate.deliveries.iter().filter(|other| !other.is_spec()) {
        claimed.extend(declared.names_in(other)?);
    }
    let own_ids: HashSet<&Id> = own.values().copied().collect();
    let mut baseline = Baseline::new();
    for (name, mut held) in landed_grades(inspection, delivery, &affected, &mut declared)? {
        let (spec, id) = &name;
        let is_declared = declared.has(Side::Head, &name)?;
        let has_moved_here = !is_declared && is_living(spec) && own.keys().any(|it| is_living(&it.0) && it.1 == *id);
        if let Some(own_id) = own.get(&name).copied().or(has_moved_here.then_some(id)) {
            baseline.entry(own_id.clone()).or_insert(held);
            continue;
        }
        // Nothing but a delivery can take a criterion out of a living spec.
        let is_gone = !is_declared && (is_living(spec) || declared.is_newer_than_branch(&name)?);
        if !is_gone && !claimed.contains_key(&name) && affected.takes_in(&held.graded) {
            held.is_guarded = is_declared;
            let is_free = |id: &Id| !own_ids.contains(id) && !baseline.contains_key(id);
            baseline.insert(free_id(id, &held.landed.delivery, is_free)?, held);
        }
    }
    Ok(Some(baseline))
}

/// The newest grade of each criterion, less those that a later delivery took out of their spec.
fn landed_grades(
    inspection: &Inspection<'_>,
    delivery: &Delivery,
    affected: &affected::AffectedFiles,
    declared: &mut Declared<'_>,
) -> Result<BTreeMap<Name, Held>> {
    let (mut grades, mut later) = (BTreeMap::<Name, Held>::new(), Removals::default());
    for claimed in &inspection.candidate.deliveries {
        later.add(&claimed.spec.content, read_file(inspection, Side::Head, &claimed.spec.path)?);
    }
    for arrival in arrivals(inspection, delivery, affected)? {
        let runs = arrival.run.iter().filter_map(|run| Some((run.id(), run.unverified().strength.as_ref()?)));
        for (record, method, graded) in
            runs.flat_map(|(id, all)| all.criteria.iter().map(move |it| (id, all.method, it)))
        {
            let spec = graded.source.clone().or_else(|| graded.capability.as_ref().map(paths::living_spec));
            let Some(name) = spec.map(|spec| declared.name(spec, &graded.id)).transpose()? else { continue };
            let is_removed = !declared.has(Side::Head, &name)?
                && later.cover(&name.0, inspection.trees.exists(Side::Head, &name.0)?);
            let landed = LandedGrade { strength: graded.strength, method, delivery: arrival.slug.clone(), record };
            let graded_by = vec![arrival.slug.clone()];
            match grades.entry(name) {
                Entry::Occupied(newer) => newer.into_mut().graded_by.extend(graded_by),
                Entry::Vacant(_) if is_removed => {}
                Entry::Vacant(place) => {
                    place.insert(Held { landed, graded: graded.clone(), is_guarded: false, graded_by });
                }
            }
        }
        later.add(&arrival.spec, read_file(inspection, Side::Base, &paths::spec(&arrival.slug))?);
    }
    Ok(grades)
}

/// The specs that some deliveries answer for, so that product has signed whatever those have lost.
#[derive(Default)]
struct Removals {
    sources: BTreeSet<RepoPath>,
    texts: Vec<Vec<u8>>,
}

impl Removals {
    fn add(&mut self, spec: &Spec, text: Vec<u8>) {
        self.sources.extend(spec.sources.iter().cloned());
        self.texts.push(text);
    }

    /// `sources:` cannot list a file that is gone, so there it is enough that `spec.md` names it.
    fn cover(&self, spec: &RepoPath, exists: bool) -> bool {
        self.sources.contains(spec) || (!exists && self.texts.iter().any(|text| text.contains_str(spec.as_bytes())))
    }
}

impl Declared<'_> {
    fn has(&mut self, side: Side, (spec, id): &Name) -> Result<bool> {
        let [base, merge_base, head] = self.ids.entry(spec.clone()).or_default();
        let ids = match side {
            Side::Base => base,
            Side::MergeBase => merge_base,
            Side::Head => head,
        };
        if ids.is_none() {
            let text = read_file(self.inspection, side, spec)?;
            let read = match is_living(spec) {
                true => LivingSpec::parse(&text).map(|living| Specification::of_living(&living.requirements)),
                false => Specification::parse(&text),
            };
            *ids = Some(read.into_iter().flat_map(|spec| spec.criteria).map(|clause| clause.id).collect());
        }
        Ok(ids.as_ref().is_some_and(|ids| ids.contains(id)))
    }

    fn is_newer_than_branch(&mut self, name: &Name) -> Result<bool> {
        Ok(self.has(Side::Base, name)? && !self.has(Side::MergeBase, name)?)
    }

    /// In a run, an id that two specs share has a word and a dot before it.
    fn name(&mut self, spec: RepoPath, id: &Id) -> Result<Name> {
        let whole = (spec.clone(), id.clone());
        let Some(bare) = id.as_str().split_once('.').and_then(|(_, bare)| bare.parse().ok()) else { return Ok(whole) };
        let bare = (spec, bare);
        let is_bare =
            !self.has(Side::Head, &whole)? && (self.has(Side::Head, &bare)? || self.has(Side::MergeBase, &bare)?);
        Ok(if is_bare { bare } else { whole })
    }

    /// A delivery's criteria, each with its id in the delivery.
    fn names_in<'d>(&mut self, delivery: &'d Delivery) -> Result<BTreeMap<Name, &'d Id>> {
        let mut names = BTreeMap::new();
        for edit in &delivery.agreement().requirements {
            let ids = edit.after.iter().flat_map(|requirement| &requirement.criteria).map(|criterion| &criterion.id);
            names.extend(ids.map(|id| ((paths::living_spec(&edit.capability), id.clone()), id)));
        }
        for source in &delivery.agreement().sources {
            for clause in &source.content.criteria {
                names.insert(self.name(source.path.clone(), &clause.id)?, &clause.id);
            }
        }
        if delivery.parent.is_some() {
            let share: HashSet<&Id> = delivery.criteria().map(|(_, criterion)| &criterion.id).collect();
            names.retain(|_, id| share.contains(id));
        }
        Ok(names)
    }
}

fn is_living(spec: &RepoPath) -> bool {
    matches!(Place::of(spec), Place::LivingSpec(_))
}

/// `id`; or if that is taken, `id` after the name of the delivery that graded it, or after a number.
fn free_id(id: &Id, graded_by: &Slug, is_free: impl Fn(&Id) -> bool) -> Result<Id> {
    let words = [graded_by.to_string()].into_iter().chain((1..1000).map(|number| format!("SPEC{number}")));
    let longer = words.filter_map(|word| format!("{word}.{id}").to_ascii_uppercase().parse().ok());
    let free = [id.clone()].into_iter().chain(longer).find(is_free);
    free.ok_or_else(|| Error::cannot(format!("several specs declare {id}, and no longer id can tell them apart")))
}

/// What is signed of a baseline.
pub(crate) fn grades(baseline: Baseline) -> BTreeMap<Id, LandedGrade> {
    baseline.into_iter().map(|(id, held)| (id, held.landed)).collect()
}
