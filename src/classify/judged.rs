//! The findings of a plan's pending changes, each made once, in any order.

use std::cell::{Cell, OnceCell};

use super::Finding;
use crate::plan::{ChangeId, Plan};

/// Three lists in step. A finding is large, so it is made in the place where it stays.
#[derive(Default)]
pub(super) struct Judged {
    pub(super) pending: Vec<ChangeId>,
    is_begun: Vec<Cell<bool>>,
    findings: Vec<OnceCell<Finding>>,
}

impl Judged {
    pub(super) fn for_plan(plan: &Plan) -> Self {
        let pending: Vec<_> = plan.changes().filter(|(_, it)| it.is_pending()).map(|(change, _)| change).collect();
        Self {
            is_begun: vec![Cell::new(false); pending.len()],
            findings: vec![OnceCell::new(); pending.len()],
            pending,
        }
    }

    pub(super) fn is_begun(&self, change: ChangeId) -> bool {
        self.pending.binary_search(&change).is_ok_and(|at| self.is_begun[at].get())
    }

    /// `None` while the change is being judged, which ends a circle of references.
    pub(super) fn get_or_judge(&self, change: ChangeId, judge: impl FnOnce() -> Finding) -> Option<&Finding> {
        let at = self.pending.binary_search(&change).ok()?;
        if self.is_begun[at].replace(true) {
            self.findings[at].get()
        } else {
            Some(self.findings[at].get_or_init(judge))
        }
    }

    pub(super) fn into_findings(self) -> Vec<Finding> {
        let or_real = |(finding, change): (OnceCell<Finding>, ChangeId)| {
            finding.into_inner().unwrap_or_else(|| Finding { change, ..Finding::default() })
        };
        self.findings.into_iter().zip(self.pending).map(or_real).collect()
    }
}
