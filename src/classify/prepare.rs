//! What can be found out about a change without looking at any other, and so on another thread.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Inputs;
use crate::knowledge::{Knowledge, Match, Subject, TRAITS};
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::AttrPath;
use crate::plan::{Action, ChangeId, Plan, ResourceChange};
use crate::source::provider_version;

pub(super) struct Prepared {
    pub(super) values: Values,
    pub(super) leaves: Vec<Leaf>,
    /// One for each leaf of an update or a replacement.
    pub(super) matches: Vec<Option<Match>>,
    /// What the last apply wrote, where the checks are likely to ask.
    pub(super) last_applied: Option<Value>,
}

#[derive(Clone, Copy)]
pub(super) struct Preparer<'e> {
    plan: &'e Plan,
    knowledge: &'e Knowledge,
    provider_versions: Option<&'e BTreeMap<String, semver::Version>>,
}

impl<'e> Preparer<'e> {
    pub(super) fn new(inputs: Inputs<'e>) -> Self {
        let provider_versions = inputs.source.map(|source| &source.provider_versions);
        Self { plan: inputs.plan, knowledge: inputs.knowledge, provider_versions }
    }

    /// `None` if the values nest too deeply.
    pub(super) fn prepare(self, change: ChangeId, refresh: Option<&ResourceChange>) -> Option<Prepared> {
        let planned = &self.plan[change].change;
        let values = Values::of(planned).ok()?;
        let leaves = values.leaves();
        let has_two_sides = matches!(planned.action, Action::Update | Action::Replace { .. });
        let matches = if has_two_sides { self.explain(change, &values, &leaves) } else { Vec::new() };
        let is_open = |(leaf, found): (&Leaf, &Option<Match>)| {
            leaf.unknown.is_empty() && found.is_none() && !leaf.is_empty_flip()
        };
        let asked_for = refresh.filter(|_| leaves.iter().zip(&matches).any(is_open));
        let last_applied = asked_for.and_then(|refresh| refresh.change.before.parse().ok());
        Some(Prepared { values, leaves, matches, last_applied })
    }

    pub(super) fn explain(self, change: ChangeId, values: &Values, leaves: &[Leaf]) -> Vec<Option<Match>> {
        self.knowledge.explain(&self.subject(change, values, leaves))
    }

    /// Whether users cannot set the value at `path`, or a replacement gets the old one again.
    pub(super) fn is_providers_own(self, change: ChangeId, values: &Values, path: &AttrPath) -> bool {
        TRAITS.computed.contains(path.root())
            || self.knowledge.is_providers_own(&self.subject(change, values, &[]), path)
    }

    pub(super) fn essence(
        self,
        change: ChangeId,
        values: &Values,
        path: &AttrPath,
        sides: [&Value; 2],
    ) -> Option<[Value; 2]> {
        self.knowledge.essence(&self.subject(change, values, &[]), path, sides)
    }

    fn subject<'s>(self, change: ChangeId, values: &'s Values, leaves: &'s [Leaf]) -> Subject<'s>
    where
        'e: 's,
    {
        let resource = &self.plan[change];
        Subject {
            resource_type: &resource.resource_type,
            provider_version: self
                .provider_versions
                .and_then(|locked| provider_version(locked, &resource.provider_name)),
            values,
            leaves,
            from_text: self.plan.from_text,
        }
    }
}
