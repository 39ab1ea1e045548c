//! What the plans of earlier merged pull requests say of a diff: whether it came back after an apply.
//!
//! No plan says that it was applied. An apply is witnessed when one of a plan's changes is gone, and a later state shows
//! its result. That apply may have been targeted, so this is never a proof.

use std::fmt;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::digest::{Key, Stamp, path_id, short};
use super::take::{KNOWN, is_tainted};
use super::{Act, Camera, Doubt, Entry, Judgement, Part, Snapshot};
use crate::plan::leaves::Leaf;
use crate::plan::path::AttrPath;
use crate::plan::pattern::PathPattern;
use crate::plan::{Action, Mode, Plan, ResourceChange};
use crate::redact::{SENSITIVE, Secrets};

/// A diff that skips every other plan may be an edit and its revert, until it is seen this often.
const TURNS_OF_A_FIGHT: usize = 3;

pub(crate) struct History {
    /// Oldest first.
    plans: Vec<Earlier>,
    key: Key,
}

struct Earlier {
    label: String,
    snapshot: Snapshot,
    /// An apply is witnessed between it and the next plan.
    was_applied: bool,
}

/// How long a diff has been coming back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Survival {
    /// The label of the first plan that has it.
    pub(crate) since: String,
    pub(crate) applies: usize,
    /// It is absent from some plans in between, as when two owners fight.
    pub(crate) takes_turns: bool,
}

impl fmt::Display for Survival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plans = if self.takes_turns { "every other plan" } else { "every plan" };
        let applies = if self.applies == 1 { "apply" } else { "applies" };
        write!(f, "in {plans} since {}; survived {} {applies}", self.since, self.applies)
    }
}

/// What one earlier plan has of a diff.
#[derive(Clone, Copy, PartialEq)]
enum Sighting {
    Same,
    Absent,
    Other,
}

impl History {
    /// `earlier` has the labels and fingerprints of one stack's plans before `plan`, oldest first.
    pub(crate) fn new(plan: &Plan, earlier: Vec<(String, Snapshot)>, key: Key) -> Self {
        let (labels, snapshots): (Vec<_>, Vec<_>) =
            earlier.into_iter().filter(|(_, it)| it.doubt != Some(Doubt::Errored)).unzip();
        let state = State::of(plan, &key);
        let applied: Vec<_> =
            (0..snapshots.len()).map(|at| state.witnesses(&snapshots[at], &snapshots[at + 1..])).collect();
        let plans = labels.into_iter().zip(snapshots).zip(applied);
        Self {
            plans: plans.map(|((label, snapshot), was_applied)| Earlier { label, snapshot, was_applied }).collect(),
            key,
        }
    }

    /// For a value of an update or a replacement. An unknown can hide an edit, so it never counts.
    pub(crate) fn survival(&self, resource: &ResourceChange, leaf: &Leaf) -> Option<Survival> {
        if !leaf.unknown.is_empty() || leaf.is_hidden() || resource.deposed.is_some() {
            return None;
        }
        let stamps = stamps(&leaf.path, &self.key);
        let diffs: Vec<_> = stamps.map(|stamp| stamp.diff(&leaf.before, &leaf.after)).collect();
        self.survived(resource, |entry| match entry.action {
            Act::Create | Act::Delete | Act::Forget => Sighting::Other,
            _ if diffs.iter().any(|diff| entry.find(*diff).is_some()) => Sighting::Same,
            _ if diffs.iter().all(|(path, ..)| entry.at(*path).is_empty()) => Sighting::Absent,
            _ => Sighting::Other,
        })
    }

    /// For a create that something undoes in turns. One that is in every plan may only have failed each time.
    pub(crate) fn recreation(&self, plan: &Plan, secrets: &Secrets, resource: &ResourceChange) -> Option<Survival> {
        if resource.change.action != Action::Create || self.plans.len() < TURNS_OF_A_FIGHT {
            return None;
        }
        let now = Camera::new(plan, secrets, None).resource(resource, Part::Change, &Judgement::default(), &|_| None);
        let values = now.prints.iter().find(|print| print.path == path_id(KNOWN))?.diff();
        let is_same = |entry: &Entry| entry.action == Act::Create && entry.find(values).is_some();
        self.survived(resource, |entry| if is_same(entry) { Sighting::Same } else { Sighting::Other })
            .filter(|it| it.takes_turns)
    }

    fn survived(&self, resource: &ResourceChange, sight: impl Fn(&Entry) -> Sighting) -> Option<Survival> {
        let sighting =
            |earlier: &Earlier| earlier.snapshot.change(old_address(resource)).map_or(Sighting::Absent, &sight);
        // Newest first, as far back as the diff goes with no other value and no two gaps in a row.
        let mut run = vec![Sighting::Same];
        for sighting in self.plans.iter().rev().map(sighting) {
            if sighting == Sighting::Other || sighting == Sighting::Absent && run.last() == Some(&Sighting::Absent) {
                break;
            }
            run.push(sighting);
        }
        run.pop_if(|oldest| *oldest == Sighting::Absent);
        if run.iter().filter(|it| **it == Sighting::Same).count() < TURNS_OF_A_FIGHT {
            run.truncate(run.iter().take_while(|it| **it == Sighting::Same).count());
        }
        let spanned = &self.plans[self.plans.len() + 1 - run.len()..];
        let applies = spanned.iter().filter(|earlier| earlier.was_applied).count();
        let since = spanned.first().filter(|_| applies > 0)?.label.clone();
        Some(Survival { since, applies, takes_turns: run.contains(&Sighting::Absent) })
    }
}

fn old_address(resource: &ResourceChange) -> &str {
    resource.previous_address.as_deref().unwrap_or(&resource.address)
}

/// An earlier plan may have held a value as public or as secret.
fn stamps<'k>(path: &AttrPath, key: &'k Key) -> impl Iterator<Item = Stamp<'k>> {
    [Stamp::secret(path, key), Stamp::public(path)].into_iter()
}

/// The state that the present plan starts from.
struct State<'s> {
    resources: HashMap<&'s str, &'s ResourceChange>,
    drift: HashMap<&'s str, &'s ResourceChange>,
    /// It lists every resource, so one that it lacks is gone.
    is_whole: bool,
    key: &'s Key,
}

impl<'s> State<'s> {
    fn of(plan: &'s Plan, key: &'s Key) -> Self {
        let by_address = |resources: &'s [ResourceChange]| {
            let current = resources.iter().filter(|it| it.mode == Mode::Managed && it.deposed.is_none());
            current.map(|resource| (old_address(resource), resource)).collect()
        };
        let is_whole = !(plan.partial || plan.errored || plan.from_text || plan.changes.is_empty());
        Self { resources: by_address(&plan.changes), drift: by_address(&plan.drift), is_whole, key }
    }

    /// Whether `plan` was applied, and not visibly in vain. `later` has the plans between it and this state.
    fn witnesses(&self, plan: &Snapshot, later: &[Snapshot]) -> bool {
        let changes = || plan.entries.iter().filter(|entry| entry.part == Part::Change);
        let failed = changes().any(|entry| match later.first() {
            Some(next) => next.change(&entry.address).is_some_and(|again| again.is_tainted),
            None => self.resources.get(&*entry.address).is_some_and(|it| is_tainted(it)),
        });
        !failed && changes().any(|entry| self.shows_result(entry, later))
    }

    fn shows_result(&self, entry: &Entry, later: &[Snapshot]) -> bool {
        let mut sightings = later.iter().filter_map(|plan| plan.change(&entry.address));
        let present = self.resources.get(&*entry.address);
        let exists_now = present.is_some_and(|it| it.change.action != Action::Create);
        match (entry.action, sightings.next()) {
            (Act::Create, Some(next)) => next.action != Act::Create,
            (Act::Create, None) => exists_now,
            (Act::Delete | Act::Forget, Some(next)) => next.action == Act::Create,
            // A masked address is in no plan, whether or not it was applied.
            (Act::Delete | Act::Forget, None) => self.is_whole && !exists_now && !entry.address.contains(SENSITIVE),
            _ => self.shows_a_value(entry, later),
        }
    }

    fn shows_a_value(&self, entry: &Entry, later: &[Snapshot]) -> bool {
        let later: Vec<_> = later.iter().filter_map(|plan| plan.change(&entry.address)).collect();
        let mut last_seen = HashMap::<u32, HashSet<u64>>::default();
        for print in entry.prints.iter().filter(|print| print.before != short(print.after)) {
            match later.iter().map(|next| next.at(print.path)).find(|prints| !prints.is_empty()) {
                Some(next) if next.binary_search_by_key(&short(print.after), |it| it.before).is_ok() => return true,
                Some(_) => {}
                None => last_seen.entry(print.path).or_default().extend([print.after]),
            }
        }
        // A value that the refresh brought in was written by hand, not by an apply.
        let sides = [&self.resources, &self.drift]
            .map(|it| it.get(&*entry.address).and_then(|it| it.change.before.parse().ok()));
        let [Some(live), last_applied] = &sides else { return false };
        let holds = |path: &AttrPath, value: &Value| {
            stamps(path, self.key)
                .any(|stamp| last_seen.get(&stamp.path_id).is_some_and(|it| it.contains(&stamp.of(value))))
        };
        let is_applied = |path: &AttrPath| last_applied.as_ref().is_none_or(|it| path.get(it) == path.get(live));
        !last_seen.is_empty()
            && PathPattern::everything().find(live).iter().any(|path| holds(path, path.get(live)) && is_applied(path))
    }
}
