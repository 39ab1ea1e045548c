//! Root causes: one for each root, however many resources it reaches.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::context::Cx;
use super::opinion::Reason;
use super::{Cause, ChainLink, Finding, Root, Site};
use crate::config::{Blame, CauseKind};
use crate::knowledge::Rule;
use crate::plan::ChangeId;
use crate::plan::address::qualified;
use crate::snapshot::History;
use crate::source::Location;
use crate::source::syntax::Span;
use crate::verdict::CauseId;

const MOST_EVIDENCE_LINES: usize = 5;
const DATA_SOURCE_DOCS: &str = "https://developer.hashicorp.com/terraform/language/data-sources";

/// What makes two reasons one cause. Addresses have no instance keys.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum CauseKey {
    Rule(ById),
    Volatile { function: Option<&'static str>, call: Option<Span> },
    VolatileLookup { address: String, block: Option<Span> },
    DependsOn { calls: Vec<String>, block: String, argument: Option<Span> },
    Pending { address: String, block: Option<Span> },
    DeferredRead { address: String },
    Spelling(&'static str),
    Recurring,
    NotInCode,
    TwoOwners { rival: String },
    NothingKnownDiffers,
    Remembered,
    Accepted { acceptance: usize, reason: String },
}

impl CauseKey {
    /// What an acceptance can name it by.
    pub(super) fn blame(&self) -> Option<Blame<'_>> {
        Some(Blame::Kind(match self {
            Self::Rule(ById(rule)) => return Some(Blame::Rule(&rule.id)),
            Self::Volatile { .. } => CauseKind::VolatileFunction,
            Self::VolatileLookup { .. } => CauseKind::VolatileData,
            Self::DependsOn { .. } => CauseKind::DependsOn,
            Self::Pending { .. } | Self::DeferredRead { .. } => CauseKind::PendingChange,
            Self::Spelling(_) => CauseKind::Spelling,
            Self::Recurring
            | Self::NotInCode
            | Self::TwoOwners { .. }
            | Self::NothingKnownDiffers
            | Self::Remembered => CauseKind::Recurring,
            Self::Accepted { .. } => return None,
        }))
    }
}

#[derive(Clone)]
pub(super) struct ById(pub(super) Arc<Rule>);

impl PartialEq for ById {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ById {}

impl Hash for ById {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

/// Numbers keys, so that an evaluated value can carry one. Having a number does not make a key a cause.
#[derive(Default)]
pub(super) struct CauseKeys {
    keys: RefCell<Vec<CauseKey>>,
    ids: RefCell<HashMap<CauseKey, CauseId>>,
}

impl CauseKeys {
    pub(super) fn id(&self, key: CauseKey) -> CauseId {
        *self.ids.borrow_mut().entry(key).or_insert_with_key(|key| {
            let mut keys = self.keys.borrow_mut();
            keys.push(key.clone());
            CauseId(keys.len() - 1)
        })
    }

    pub(super) fn of_rule(&self, rule: &Arc<Rule>) -> CauseId {
        self.id(CauseKey::Rule(ById(Arc::clone(rule))))
    }

    pub(super) fn key(&self, cause: CauseId) -> CauseKey {
        self.keys.borrow()[cause.0].clone()
    }

    pub(super) fn is_volatile(&self, cause: CauseId) -> bool {
        matches!(self.keys.borrow()[cause.0], CauseKey::Volatile { .. } | CauseKey::VolatileLookup { .. })
    }
}

/// The causes that the findings give as reasons, in order of first use. The findings are renumbered to match.
pub(super) fn build(cx: &Cx<'_>, findings: &mut [Finding]) -> Vec<Cause> {
    let keys = cx.causes.keys.take();
    let mut numbers = HashMap::default();
    let mut groups = Vec::<(&CauseKey, Vec<Reason>)>::new();
    for finding in findings.iter_mut() {
        for reason in std::mem::take(&mut finding.reasons) {
            let number = *numbers.entry(reason.cause).or_insert_with(|| {
                groups.push((&keys[reason.cause.0], Vec::new()));
                CauseId(groups.len() - 1)
            });
            groups[number.0].1.push(reason);
        }
        let of_leaves = finding.leaves.iter_mut().filter_map(|leaf| leaf.cause.as_mut());
        finding.causes.iter_mut().chain(of_leaves).for_each(|cause| *cause = numbers[cause]);
    }
    let mut causes: Vec<_> = groups.iter_mut().map(|(key, reasons)| describe(cx, key, reasons)).collect();
    for (number, (key, reasons)) in groups.iter().enumerate() {
        if matches!(key, CauseKey::DependsOn { .. } | CauseKey::Pending { .. })
            && let Some(behind) = reasons.iter().find_map(|reason| reason.other)
        {
            let links = chain_behind(cx, findings, &causes, CauseId(number), behind);
            causes[number].chain.extend(links);
        }
    }
    if let Some(history) = cx.inputs.history {
        date(cx, history, findings, &mut causes);
    }
    causes
}

fn date(cx: &Cx<'_>, history: &History, findings: &[Finding], causes: &mut [Cause]) {
    for finding in findings {
        for (cause, leaf) in finding.leaves.iter().filter_map(|judged| Some((judged.cause?, &judged.leaf))) {
            let applies = history.survival(&cx.plan[finding.change], leaf).map(|survival| survival.applies);
            causes[cause.0].survived_applies = causes[cause.0].survived_applies.max(applies);
        }
    }
}

/// Takes the sites out of the reasons.
fn describe(cx: &Cx<'_>, key: &CauseKey, reasons: &mut [Reason]) -> Cause {
    let evidence = evidence(reasons);
    let mut sites: Vec<_> = reasons.iter_mut().filter_map(|reason| reason.site.take()).collect();
    let at_first_site = || locate_site(cx, sites.first()?);
    let cause = match key {
        CauseKey::Rule(ById(rule)) => {
            let rival = reasons.iter().find_map(|reason| reason.other).map(|it| cx.plan[it].address.to_string());
            let root = Root::Rule { rule: Arc::clone(rule), rival };
            Cause { links: rule.links.clone(), ..Cause::new(root, &rule.title, &rule.explanation) }.at(at_first_site())
        }
        CauseKey::Volatile { function: None, .. } => Cause::new(
            Root::Volatile { function: None },
            "A value seems to be generated anew in every plan",
            "The values look like the work of `timestamp()`, `uuid()` or a similar input, which is new in every run. \
             Nothing that was given shows the expression, so an edit is not ruled out.",
        ),
        CauseKey::Volatile { function: Some(function), call } => Cause::new(
            Root::Volatile { function: Some(function) },
            format!("`{function}()` gives a new value in every plan"),
            "Terraform calls the function again in each run, so whatever holds its result never settles.",
        )
        .starting_chain(format!("`{function}()`"), cx.locate(*call))
        .linking(format!("https://developer.hashicorp.com/terraform/language/functions/{function}")),
        CauseKey::VolatileLookup { address, block } => Cause::new(
            Root::VolatileLookup { address: address.clone() },
            format!("`{address}` returns a new value"),
            "The data source is read again in each run, and can answer differently each time. A plan does not show \
             why its answer changed, so an edit to what it reads is not ruled out.",
        )
        .starting_chain(format!("`{address}`"), cx.locate(*block)),
        CauseKey::DependsOn { calls, block, argument } => Cause::new(
            Root::DependsOn { calls: calls.clone(), block: block.clone() },
            format!("`depends_on` in `{}` defers data sources", qualified(calls.iter().map(String::as_str), block)),
            "While anything that a `depends_on` names has a pending change, Terraform puts off reading the data \
             sources behind it, and all that is built from them shows as unknown.",
        )
        .starting_chain("data sources deferred by `depends_on`".to_owned(), cx.locate(*argument))
        .linking(DATA_SOURCE_DOCS),
        CauseKey::Pending { address, block } => Cause::new(
            Root::Pending { address: address.clone() },
            format!("Unknown while `{address}` has a pending change"),
            "While a resource has a pending change, Terraform treats its computed attributes, and the data sources \
             that refer to it, as unknown, even where the change leaves them alone.",
        )
        .at(cx.locate(*block)),
        CauseKey::DeferredRead { address } => Cause::new(
            Root::Pending { address: address.clone() },
            format!("`{address}` is read only at apply"),
            "Terraform puts off a read while something that the data source depends on has a pending change, often \
             through a module's `depends_on`. All that is built from it shows as unknown.",
        )
        .linking(DATA_SOURCE_DOCS),
        CauseKey::Spelling(way) => Cause::new(
            Root::Spelling,
            format!("Only the spelling differs: {way}"),
            "Services often store a value in a spelling of their own, which then differs from the configuration for \
             ever. No rule says that these two spellings mean the same here, so check that they do.",
        )
        .at(at_first_site()),
        CauseKey::Recurring => Cause::new(
            Root::Recurring,
            "It came straight back after the last apply",
            "The baseline, planned straight after the last apply, already had this diff, so this change did not cause \
             it.",
        )
        .at(at_first_site()),
        CauseKey::NotInCode => Cause::new(
            Root::Recurring,
            "It removes a value that the code does not set",
            "Services fill in values of their own, which Terraform then plans to remove for ever. But an earlier merge \
             may also have deleted the argument, and not been applied yet.",
        )
        .at(at_first_site()),
        CauseKey::Remembered => Cause::new(
            Root::Recurring,
            "It came back after earlier applies",
            "The plans of earlier pull requests had this same diff, and their other changes have been applied since. \
             Unless those applies left it out, as `-target` does, applying does not end it.",
        )
        .at(at_first_site()),
        CauseKey::TwoOwners { rival } => Cause::new(
            Root::TwoOwners { rival: rival.clone() },
            "Two resources manage the same object",
            "Each wants the object to be otherwise, so every apply undoes the one before it, and the plans take turns.",
        )
        .at(at_first_site()),
        CauseKey::NothingKnownDiffers => Cause::new(
            Root::NothingKnownDiffers,
            "An update in which nothing known differs",
            "No value changes, but for any that the provider works out. It may see a difference that the plan \
             does not show, such as one in a file or a write-only argument, or it may plan this in every run.",
        )
        .at(at_first_site()),
        CauseKey::Accepted { reason, .. } => Cause::new(Root::Accepted, "Accepted in the triage config", reason),
    };
    sites.sort_by(|one, other| (one.change, &one.path).cmp(&(other.change, &other.path)));
    sites.dedup();
    let kind = if let Some(Blame::Kind(kind)) = key.blame() { Some(kind) } else { None };
    Cause { sites, kind, evidence, ..cause }
}

/// What was seen where the cause shows directly comes first.
fn evidence(reasons: &[Reason]) -> Vec<String> {
    let with_site = |has_one| reasons.iter().filter(move |reason| reason.site.is_some() == has_one);
    let mut seen = HashSet::default();
    let lines = with_site(true).chain(with_site(false)).flat_map(|reason| &reason.evidence);
    lines.filter(|line| seen.insert(*line)).take(MOST_EVIDENCE_LINES).map(ToString::to_string).collect()
}

/// Where a site's argument is written, or else its block.
fn locate_site(cx: &Cx<'_>, site: &Site) -> Option<Location> {
    let block = cx.graph.place(site.change)?.block()?;
    let name = site.path.root();
    let argument = block.attribute(name).and_then(|it| it.span).or_else(|| block.nested(name).next()?.span);
    cx.locate(argument.or(block.span))
}

/// From the pending change behind a cause on to that change's own root.
fn chain_behind(cx: &Cx<'_>, findings: &[Finding], causes: &[Cause], own: CauseId, behind: ChangeId) -> Vec<ChainLink> {
    let Ok(at) = findings.binary_search_by_key(&behind, |finding| finding.change) else { return Vec::new() };
    let (finding, address) = (&findings[at], &cx.plan[behind].address);
    let link = |label| ChainLink { label, location: finding.location.clone() };
    if !finding.verdict.is_noise() {
        return vec![link(format!("a real change to `{address}`"))];
    }
    let mut links = vec![link(format!("`{address}`"))];
    match finding.causes.iter().find(|root| **root != own).map(|root| &causes[root.0]) {
        Some(root) if root.chain.is_empty() => {
            links.push(ChainLink { label: root.title.clone(), location: root.location.clone() });
        }
        Some(root) => links.extend(root.chain.iter().cloned()),
        None => {}
    }
    links
}

impl Cause {
    fn new(root: Root, title: impl Into<String>, explanation: impl Into<String>) -> Self {
        Self {
            root,
            kind: None,
            survived_applies: None,
            title: title.into(),
            explanation: explanation.into(),
            evidence: Vec::new(),
            chain: Vec::new(),
            location: None,
            links: Vec::new(),
            sites: Vec::new(),
            fixes: Vec::new(),
        }
    }

    fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    fn starting_chain(self, label: String, location: Option<Location>) -> Self {
        Self { chain: vec![ChainLink { label, location: location.clone() }], location, ..self }
    }

    fn linking(self, link: impl Into<String>) -> Self {
        Self { links: vec![link.into()], ..self }
    }
}
