//! What is kept of each plan of a run, so that fixes can be settled across them once the plans are gone.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Instant;

use super::Fixer;
use super::offer::{Offer, Offered};
use super::repository::{Repository, unit_around};
use super::target::BlockId;
use super::workspace::Home;
use crate::classify::{Cause, Fix, Inputs, Root, Triage};
use crate::files::repository_root;
use crate::plan::path::AttrPath;
use crate::plan::{Action, Mode};
use crate::verdict::Verdict;

/// The edits that end the noise of one or more plans.
#[derive(Default)]
pub(crate) struct Proposal {
    pub(super) plans: Vec<Planned>,
}

pub(super) struct Planned {
    pub(super) home: Option<Home>,
    /// Each block that has instances, with the paths at which any of them really changes or has drifted.
    pub(super) blocks: HashMap<BlockId, BTreeSet<AttrPath>>,
    /// No other block has any.
    pub(super) lists_all: bool,
    pub(super) causes: Vec<Considered>,
}

pub(super) struct Considered {
    /// Redacted.
    pub(super) title: String,
    pub(super) rule: Option<String>,
    /// Of the resources that it reaches.
    pub(super) addresses: Vec<String>,
    /// Each with the index of its fix.
    pub(super) remedies: Vec<(usize, Offered)>,
    /// Why it has no patch, or none for some block. Redacted.
    pub(super) left: Option<String>,
}

impl Proposal {
    /// Gives the fixes for each cause of one more plan, best first. Whether they are safe is not settled yet.
    pub(crate) fn add(&mut self, inputs: Inputs<'_>, triage: &Triage) -> Vec<Vec<Fix>> {
        let started = Instant::now();
        let home = self.home(inputs);
        let fixer = Fixer::new(inputs, triage, home.as_ref());
        let offers = fixer.offers(&triage.causes);
        let blocks = if home.is_some() { fixer.planned_changes(triage) } else { HashMap::new() };

        let mut reached = vec![Vec::new(); triage.causes.len()];
        for finding in &triage.findings {
            finding.causes.iter().for_each(|id| reached[id.0].push(inputs.plan[finding.change].address.to_string()));
        }
        let causes = triage.causes.iter().zip(offers).zip(reached);
        let (causes, fixes) =
            causes.map(|((cause, offers), addresses)| consider(inputs, cause, offers, addresses)).unzip();
        let plan = inputs.plan;
        let is_all_loaded = inputs.source.is_some_and(|source| source.warning().is_none());
        let lists_all = is_all_loaded && !(plan.from_text || plan.partial || plan.errored);
        self.plans.push(Planned { home, blocks, lists_all, causes });
        tracing::debug!("proposed fixes in {:.1?}", started.elapsed());
        fixes
    }

    /// Plans of one repository share what is found out about it.
    fn home(&self, inputs: Inputs<'_>) -> Option<Home> {
        let folder = inputs.source?.resolve(".")?;
        let stack = unit_around(&folder).unwrap_or(&folder);
        let root = repository_root(stack);
        let mut known = self.plans.iter().filter_map(|plan| Some(&plan.home.as_ref()?.repository));
        let repository = known.find(|it| it.root == root).map_or_else(|| Rc::new(Repository::new(root)), Rc::clone);
        Some(Home { repository, stack: stack.to_owned() })
    }
}

fn consider(inputs: Inputs<'_>, cause: &Cause, offers: Vec<Offer>, addresses: Vec<String>) -> (Considered, Vec<Fix>) {
    let left = why_left(&offers).map(|reason| inputs.secrets().prose(&reason));
    let place = cause.location.as_ref().map(|it| format!(" ({}:{})", it.file, it.line)).unwrap_or_default();
    let title = inputs.secrets().prose(&format!("{}{place}", cause.title));
    let (mut fixes, mut remedies) = (Vec::new(), Vec::new());
    for (index, offer) in offers.into_iter().enumerate() {
        fixes.push(offer.fix);
        remedies.extend(offer.remedies.into_iter().map(|mut offered| {
            offered.remedy.doubt = offered.remedy.doubt.map(|doubt| inputs.secrets().prose(&doubt));
            (index, offered)
        }));
    }
    let rule = if let Root::Rule { rule, .. } = &cause.root { Some(rule.id.clone()) } else { None };
    (Considered { title, rule, addresses, remedies, left }, fixes)
}

fn why_left(offers: &[Offer]) -> Option<String> {
    let patched: BTreeSet<_> = offers.iter().flat_map(|offer| &offer.remedies).map(|it| &it.block).collect();
    let mut obstacles = offers.iter().flat_map(|offer| &offer.obstacles).filter(|(block, _)| !patched.contains(block));
    match obstacles.next() {
        Some((block, reason)) => Some(format!("for `{block}`, {reason}.")),
        None if patched.is_empty() => Some(format!("there is only advice. {}", offers.first()?.fix.text)),
        None => None,
    }
}

impl Fixer<'_> {
    fn planned_changes(&self, triage: &Triage) -> HashMap<BlockId, BTreeSet<AttrPath>> {
        let (mut blocks, mut ids) = (HashMap::<_, BTreeSet<_>>::new(), foldhash::HashMap::default());
        for (change, resource) in self.inputs.plan.changes().filter(|(_, it)| it.mode == Mode::Managed) {
            let id = ids.entry(triage.first_instances[change.0]).or_insert_with(|| self.block_id(resource));
            let Some(paths) = id.map(|id| blocks.entry(id).or_default()) else { continue };
            let is_edited = resource.change.action == Action::Update || resource.change.action.is_replace();
            let leaves = self.finding(change).filter(|_| is_edited).into_iter().flat_map(|finding| &finding.leaves);
            for judged in leaves.filter(|judged| judged.verdict > Some(Verdict::Suspected)) {
                if !paths.contains(&judged.leaf.path) {
                    paths.insert(judged.leaf.path.clone());
                }
            }
        }
        blocks
    }
}
