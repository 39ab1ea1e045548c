//! Positions in a plan's lists, typed so that one cannot be taken for another.

use std::ops::Index;

use super::{Plan, ResourceChange, StateResource};

/// One of a plan's `changes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChangeId(pub(crate) usize);

/// One of a plan's `lookups`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LookupId(pub(crate) usize);

impl Plan {
    pub(crate) fn changes(&self) -> impl Iterator<Item = (ChangeId, &ResourceChange)> {
        self.changes.iter().enumerate().map(|(at, resource)| (ChangeId(at), resource))
    }

    pub(crate) fn lookups(&self) -> impl Iterator<Item = (LookupId, &StateResource)> {
        self.lookups.iter().enumerate().map(|(at, lookup)| (LookupId(at), lookup))
    }
}

impl Index<ChangeId> for Plan {
    type Output = ResourceChange;

    fn index(&self, change: ChangeId) -> &Self::Output {
        &self.changes[change.0]
    }
}

impl Index<LookupId> for Plan {
    type Output = StateResource;

    fn index(&self, lookup: LookupId) -> &Self::Output {
        &self.lookups[lookup.0]
    }
}
