//! What can be found out about a change without looking at any other, and so on another thread.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;

use super::Evidence;
use crate::knowledge::{Knowledge, Match, Subject};
use crate::plan::leaves::{Leaf, Values};
use crate::plan::{Action, Plan};
use crate::source::provider_version;

/// Changes are handed over in batches, and few wait at once, so that little of a plan is ever held parsed.
const BATCH: usize = 32;
const BATCHES_AHEAD: usize = 6;

type Batch = Vec<(usize, Option<Prepared>)>;

pub(super) struct Prepared {
    pub(super) values: Values,
    pub(super) leaves: Vec<Leaf>,
    /// One for each leaf of an update or a replacement.
    pub(super) matches: Vec<Option<Match>>,
}

#[derive(Clone, Copy)]
pub(super) struct Preparer<'e> {
    plan: &'e Plan<'e>,
    knowledge: &'e Knowledge,
    provider_versions: Option<&'e BTreeMap<String, semver::Version>>,
}

impl<'e> Preparer<'e> {
    pub(super) fn new(evidence: Evidence<'e>) -> Self {
        let provider_versions = evidence.source.map(|source| &source.provider_versions);
        Self { plan: evidence.plan, knowledge: evidence.knowledge, provider_versions }
    }

    /// Prepares the changes on another thread, in order.
    pub(super) fn start<'s>(self, scope: &'s Scope<'s, '_>, changes: &'s [usize]) -> Queue
    where
        'e: 's,
    {
        let ((hand_over, ready), (give_back, spent)) = (mpsc::sync_channel(BATCHES_AHEAD), mpsc::channel());
        let work = move |batch: &[usize]| {
            spent.try_iter().for_each(drop);
            hand_over.send(batch.iter().map(|change| (*change, self.prepare(*change))).collect())
        };
        scope.spawn(move || changes.chunks(BATCH).try_for_each(work).is_ok());
        Queue { ready, give_back }
    }

    /// `None` if the values nest too deeply.
    pub(super) fn prepare(self, change: usize) -> Option<Prepared> {
        let planned = &self.plan.changes[change].change;
        let values = Values::of(planned).ok()?;
        let leaves = values.leaves();
        let has_two_sides = matches!(planned.action, Action::Update | Action::Replace { .. });
        let matches = if has_two_sides { self.explain(change, &values, &leaves) } else { Vec::new() };
        Some(Prepared { values, leaves, matches })
    }

    pub(super) fn explain(self, change: usize, values: &Values, leaves: &[Leaf]) -> Vec<Option<Match>> {
        let resource = &self.plan.changes[change];
        self.knowledge.explain(&Subject {
            resource_type: &resource.resource_type,
            provider_version: self
                .provider_versions
                .and_then(|locked| provider_version(locked, &resource.provider_name)),
            values,
            leaves,
            from_text: self.plan.from_text,
        })
    }
}

pub(super) struct Queue {
    ready: Receiver<Batch>,
    give_back: Sender<Batch>,
}

impl Queue {
    pub(super) fn for_each(self, mut judge: impl FnMut(usize, Option<&mut Prepared>)) {
        let mut next = self.ready.recv().ok();
        while let Some(mut batch) = next {
            batch.iter_mut().for_each(|(change, prepared)| judge(*change, prepared.as_mut()));
            // Freeing a batch takes a while, so it is left to the thread that is ahead.
            next = self.ready.try_recv().ok();
            if next.is_some() {
                _ = self.give_back.send(batch);
            } else {
                drop(batch);
                next = self.ready.recv().ok();
            }
        }
    }
}
