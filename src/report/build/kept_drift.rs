//! What was changed outside Terraform, and stays so after the apply.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use crate::classify::Finding;
use crate::equivalence::empty::{Empty, is_empty};
use crate::equivalence::json;
use crate::plan::leaves::{Leaf, Values};
use crate::plan::{Action, Mode, Plan};
use crate::redact::Secrets;
use crate::report::KeptDrift;
use crate::report::diff::common_start;
use crate::{schema, threads};

pub(super) fn find(plan: &Plan, findings: &[Finding], secrets: &Secrets) -> Vec<KeptDrift> {
    // All that a refresh-only plan finds is reported as its changes.
    if plan.drift.is_empty() || plan.changes.is_empty() {
        return Vec::new();
    }
    let pending: HashMap<_, _> = findings.iter().map(|it| (&plan[it.change].address, it)).collect();
    let drifted = plan.drift.iter().filter(|it| it.mode == Mode::Managed && it.change.action == Action::Update);
    let drifted = drifted.filter(|it| !only_reads_nulls_as_empty(it.change.before.text(), it.change.after.text()));
    let kept = threads::map(Vec::from_iter(drifted), |resource| {
        let finding = pending.get(&resource.address);
        if finding.is_some_and(|it| plan[it.change].change.action != Action::Update) {
            return None;
        }
        let applied: BTreeSet<_> = finding.iter().flat_map(|it| &it.leaves).map(|it| it.leaf.path.root()).collect();
        let leaves = Values::of(&resource.change).ok()?.leaves();
        let edits =
            leaves.iter().filter(|leaf| !applied.contains(leaf.path.root()) && is_edit(&resource.resource_type, leaf));
        let attributes: BTreeSet<_> = edits.map(|leaf| secrets.prose(leaf.path.root())).collect();
        let address = secrets.address(&resource.address);
        (!attributes.is_empty()).then(|| KeptDrift { address, attributes: attributes.into_iter().collect() })
    });
    kept.into_iter().flatten().collect()
}

/// Most of what a refresh records is this, and the texts show it without being parsed.
fn only_reads_nulls_as_empty(before: &str, after: &str) -> bool {
    let (mut before, mut after) = (before.as_bytes(), after.as_bytes());
    loop {
        let same = common_start(before, after);
        match (before[same..].strip_prefix(b"null"), after[same..].split_at_checked(2)) {
            (Some(rest), Some((b"{}" | b"[]", later))) if before[..same].ends_with(b"\":") => {
                (before, after) = (rest, later)
            }
            _ => return before == after,
        }
    }
}

/// A refresh also fills in defaults, respells values and reads what only the service sets.
fn is_edit(resource_type: &str, leaf: &Leaf) -> bool {
    let meaning = |side: &Value| {
        let mut meaning = side.as_str().and_then(json::parse).unwrap_or_else(|| side.clone());
        (!Empty::ALL.prune(&mut meaning)).then_some(meaning)
    };
    let is_first_read = is_empty(&leaf.before) && !leaf.path.is_map_entry();
    let is_the_services = || schema::facts(resource_type, &leaf.path).is_some_and(|facts| facts.is_read_only(None));
    !is_first_read
        && leaf.path.root() != "tags_all"
        && meaning(&leaf.before) != meaning(&leaf.after)
        && !is_the_services()
}

#[cfg(test)]
mod tests {
    use super::only_reads_nulls_as_empty;

    #[test]
    fn any_other_difference_needs_a_closer_look() {
        let before = r#"{"arn":"arn:aws:sqs","ids":null,"name":"null","tags":null}"#;
        let read = r#"{"arn":"arn:aws:sqs","ids":[],"name":"null","tags":{}}"#;
        assert!(only_reads_nulls_as_empty(before, read));
        for (old, new) in [("sqs", "sns"), ("[]", "[1]"), ("\"null", "\"{}"), ("{}}", "{},\"z\":1}")] {
            assert!(!only_reads_nulls_as_empty(before, &read.replace(old, new)), "{new}");
        }
    }
}
