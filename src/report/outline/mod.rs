//! What a report says, in order, for any format to lay out.

mod alerts;
mod causes;
mod others;
mod overview;
mod real;

use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::addresses::natural_order;
use super::entry::{Change, Entry, Group, Member, Row};
use super::phrase::Phrase;
use super::{Report, Resource, Stack};
use crate::threads;
use crate::verdict::Verdict;

/// More entries of real changes than this get an overview.
const MOST_ENTRIES_AT_A_GLANCE: usize = 12;

/// The sections, in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Caution,
    Warning,
    Stacks,
    Overview,
    Real,
    Destroys,
    Caused,
    Untraced,
    Earlier,
    Invocations,
    Drift,
    Outside,
    Suspected,
    Perpetual,
    Accepted,
    KeptDrift,
    Others,
    Note,
}

impl Kind {
    pub(super) fn heading(self) -> Option<&'static str> {
        match self {
            Self::Caution | Self::Warning | Self::Stacks | Self::Note => None,
            Self::Overview => Some("Overview"),
            Self::Real => Some("Real changes"),
            Self::Destroys => Some("Destroyed or replaced"),
            Self::Caused => Some("Changed by this pull request"),
            Self::Untraced => Some("Real changes that may or may not come from this pull request"),
            Self::Earlier => Some("Not from this pull request: pending before it, and merging may apply them"),
            Self::Invocations => Some("Actions that applying runs"),
            Self::Drift => Some("Drift: applying undoes what was changed outside Terraform"),
            Self::Outside => Some("Changed outside Terraform: applying records it in the state"),
            Self::KeptDrift => Some("Changed outside Terraform: applying does not undo it"),
            Self::Suspected => Some("Suspected noise: check that nobody intends it"),
            Self::Perpetual => Some("Perpetual diffs: proven noise"),
            Self::Accepted => Some("Accepted by the team's config"),
            Self::Others => Some("Also in the plan"),
        }
    }
}

pub(super) struct Section<'r> {
    pub(super) kind: Kind,
    pub(super) entries: Vec<Entry<'r>>,
}

/// The sections that are not empty.
pub(super) fn sections(report: &Report) -> Vec<Section<'_>> {
    // The table of stacks names the only one that changes.
    let named = report.plans.iter().filter(|plan| !plan.is_unchanged()).count() > 1;
    let members = members_of(report, named, |plan| &plan.resources);
    let really_changed: Vec<_> = members.iter().filter(|it| it.resource.verdict == Verdict::Real).copied().collect();
    let (mut real, mut causes) = threads::both(
        members.len() >= threads::MANY_ITEMS,
        || real::entries(report, really_changed.clone()),
        || causes::blame(report, &members),
    );
    let overview = if real.len() > MOST_ENTRIES_AT_A_GLANCE { overview::lines(&really_changed) } else { Vec::new() };
    let mut real = |kind| {
        let entries = real.extract_if(.., |entry| real::section(report, entry) == kind);
        (kind, entries.map(|entry| Entry::Change(entry, report)).collect())
    };
    let mut noise = |verdict| {
        let blamed = causes.extract_if(.., |blamed| blamed.verdict == verdict).map(Entry::Cause);
        blamed.chain(changes(report, &members, verdict)).collect()
    };
    let over_stacks = |of_plan| others::over_stacks(report, named, of_plan);
    let cautions = [alerts::broken_plans(report), alerts::losses(&members), alerts::hazards(report, &members)];
    filled([
        (Kind::Caution, lines(cautions.concat())),
        (Kind::Warning, lines([alerts::warnings(report), over_stacks(others::ignored_edits)].concat())),
        (Kind::Stacks, if report.plans.len() > 1 { rows(report) } else { Vec::new() }),
        (Kind::Overview, lines(overview)),
        real(Kind::Real),
        real(Kind::Destroys),
        real(Kind::Caused),
        real(Kind::Untraced),
        real(Kind::Earlier),
        (Kind::Invocations, lines(over_stacks(others::invocations))),
        (Kind::Drift, changes(report, &members, Verdict::Drift)),
        (Kind::Outside, changes(report, &members_of(report, named, |plan| &plan.outside_changes), Verdict::Drift)),
        (Kind::Suspected, noise(Verdict::Suspected)),
        (Kind::Perpetual, noise(Verdict::Perpetual)),
        (Kind::Accepted, noise(Verdict::Accepted)),
        (Kind::KeptDrift, lines(others::over_stacks(report, report.plans.len() > 1, others::kept_drift))),
        (Kind::Others, lines(over_stacks(others::rest))),
        (Kind::Note, lines(alerts::notes(report))),
    ])
}

/// The alerts about the run itself, after why its gate failed.
pub(super) fn alerts<'r>(report: &'r Report, failure: Option<&str>) -> Vec<Section<'r>> {
    let failure = failure.map(|reasons| Phrase::of(&format!("The gate failed on {reasons}.")));
    let cautions = failure.into_iter().chain(alerts::broken_plans(report));
    filled([(Kind::Caution, lines(cautions.collect())), (Kind::Warning, lines(alerts::warnings(report)))])
}

/// By stack, and then in the natural order of their addresses.
fn members_of(report: &Report, named: bool, list: fn(&Stack) -> &Vec<Resource>) -> Vec<Member<'_>> {
    let mut members = Vec::new();
    for plan in &report.plans {
        let start = members.len();
        members.extend(list(plan).iter().map(|resource| Member { stack: named.then_some(plan.label()), resource }));
        let sort =
            |part: &mut [Member<'_>]| part.sort_by(|a, b| natural_order(&a.resource.address, &b.resource.address));
        let (earlier, later) = members[start..].split_at_mut(list(plan).len() / 2);
        threads::both(later.len() >= threads::MANY_ITEMS, || sort(earlier), || sort(later));
        // This only merges the halves.
        sort(&mut members[start..]);
    }
    members
}

fn lines<'r>(phrases: Vec<Phrase>) -> Vec<Entry<'r>> {
    phrases.into_iter().map(Entry::Line).collect()
}

fn filled<'r>(sections: impl IntoIterator<Item = (Kind, Vec<Entry<'r>>)>) -> Vec<Section<'r>> {
    sections
        .into_iter()
        .filter(|(_, entries)| !entries.is_empty())
        .map(|(kind, entries)| Section { kind, entries })
        .collect()
}

/// The resources with this verdict, less the noise that is shown under its cause.
fn changes<'r>(report: &'r Report, members: &[Member<'r>], verdict: Verdict) -> Vec<Entry<'r>> {
    let is_wanted =
        |it: &&Member<'_>| it.resource.verdict == verdict && (!verdict.is_noise() || it.resource.causes.is_empty());
    Group::by_intent(members.iter().filter(is_wanted).copied())
        .into_iter()
        .map(|group| Entry::Change(Change::Alike(group), report))
        .collect()
}

/// The stacks that have nothing to show, on one line.
pub(super) fn unchanged(report: &Report) -> Option<Phrase> {
    let names: Vec<_> = report.plans.iter().filter(|plan| plan.is_unchanged()).map(Stack::label).collect();
    let list = Phrase::list(names.iter().map(|name| Phrase::default().code(super::escape::clip(name, 100))), 60);
    (report.plans.len() > 1 && !names.is_empty()).then(|| Phrase::of("Unchanged: ").then(&list))
}

/// Groups items by key, in the order in which the keys first appear.
pub(super) fn gather<K: Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let items = items.into_iter();
    // Growing would hash every key again, and a key can be a whole diff.
    let mut positions = HashMap::with_capacity_and_hasher(items.size_hint().0, Default::default());
    let mut groups = Vec::new();
    for (key, item) in items {
        let at = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(item);
    }
    groups
}

/// Each item once, in the order in which they first appear.
pub(super) fn distinct<T: Hash + Eq + Copy>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    items.into_iter().filter(|&item| seen.insert(item)).collect()
}

fn rows(report: &Report) -> Vec<Entry<'_>> {
    let mut plans: Vec<_> = report.plans.iter().filter(|plan| !plan.is_unchanged()).collect();
    plans.sort_by_key(|plan| {
        let counts = plan.counts;
        [
            !plan.errored && !plan.missing,
            counts.destroys + counts.replacements == 0,
            counts.real == 0,
            counts.hazardous == 0,
        ]
    });
    plans.into_iter().map(|plan| Entry::Row(Row::of(plan))).collect()
}
