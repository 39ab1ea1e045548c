//! Compares three values: last applied, live and wanted.

use serde_json::Value;

use super::{Outcome, rivals, rules};
use crate::classify::case::{Case, Subject};
use crate::classify::context::Cx;
use crate::classify::fight::path_of;
use crate::classify::opinion::{Answer, Grade, Opinion, Reason, require};
use crate::classify::proof;
use crate::equivalence::empty::{is_empty, loosely};
use crate::knowledge::TypedRule;
use crate::plan::Action;
use crate::plan::leaves::Leaf;
use crate::plan::path::{AttrPath, Step};
use crate::source::eval::is_blank;

const NOT_CHANGED_OUTSIDE: &str = "The refresh found no change outside Terraform.";

/// Drift if the leaf only puts back what the last apply wrote, and otherwise real.
pub(super) fn reverted(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    let applied = case.last_applied().ok_or(NOT_CHANGED_OUTSIDE)?;
    let answer = if is_reverted(case, leaf, applied) { Answer::Drift } else { Answer::Real };
    Ok(Opinion { note: rules::hint(leaf), last_applied: changed_outside(cx, case, leaf), ..answer.into() })
}

/// What the last apply wrote there, if something else has changed it since.
pub(super) fn changed_outside(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf) -> Option<Value> {
    let applied = case.last_applied()?;
    let old = leaf.path.get(applied);
    let differs = !cx.plan.from_text && *old != leaf.before && loosely(old) != loosely(&leaf.before);
    (differs || is_reverted(case, leaf, applied)).then(|| old.clone())
}

pub(super) fn is_undoing(case: &Case<'_, '_>, leaf: &Leaf) -> bool {
    case.last_applied().is_some_and(|applied| is_reverted(case, leaf, applied))
}

fn is_reverted(case: &Case<'_, '_>, leaf: &Leaf, applied: &Value) -> bool {
    let is_undone = |path: &AttrPath| {
        let [old, live, wanted] = [applied, &case.values.before, &case.values.after].map(|side| path.get(side));
        // A list whose order alone was changed is undone only by that very order.
        !case.values.unknown.touches(path)
            && old != live
            && (old == wanted || loosely(old) == loosely(wanted) && loosely(old) != loosely(live))
    };
    // A position in a set means nothing, so the whole set is compared too.
    let set = leaf.path.0.iter().position(|step| matches!(step, Step::Index(_)));
    is_undone(&leaf.path) || set.is_some_and(|at| is_undone(&AttrPath(leaf.path.0[..at].to_vec())))
}

/// A resource that was deleted outside Terraform and is created again as it was.
pub(super) fn recreation<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>) -> Outcome {
    require(case.resource.change.action == Action::Create, "Only an update, a replacement or a create can be noise.")?;
    let was_deleted = case.refresh.is_some_and(|refresh| refresh.change.action == Action::Delete);
    let applied = was_deleted.then(|| case.last_applied()).flatten().ok_or("The refresh did not find it deleted.")?;
    require(case.values.after.is_object(), "It has no arguments.")?;
    if !is_as_it_was(case, &AttrPath::default(), applied, &case.values.after) {
        return Ok(Opinion::real("It was deleted outside Terraform, and is created again with other arguments."));
    }
    let drift = || Opinion::from(Answer::Drift).noting("It was deleted outside Terraform.");
    Ok(rivals::removed_by_parent(cx, case).or_else(|| expired(cx, case)).unwrap_or_else(drift))
}

/// What the code leaves to the provider is unknown again, at any depth.
fn is_as_it_was(case: &Case<'_, '_>, path: &AttrPath, applied: &Value, wanted: &Value) -> bool {
    let inside = |step: Step| is_as_it_was(case, &path.child(step.clone()), step.get(applied), step.get(wanted));
    match (applied, wanted) {
        _ if !path.0.is_empty() && !case.values.unknown.touches(path) && loosely(wanted) == loosely(applied) => true,
        (Value::Object(old), Value::Object(new)) => {
            old.keys().filter(|key| !new.contains_key(*key)).chain(new.keys()).cloned().map(Step::Key).all(inside)
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..new.len()).map(Step::Index).all(inside),
        _ if case.values.unknown.touches(path) => !case.sets(path),
        _ => wanted.is_null() && is_blank(applied),
    }
}

/// One of its own arguments has the service delete it.
fn expired(cx: &Cx<'_>, case: &Case<'_, '_>) -> Option<Opinion> {
    cx.inputs.knowledge.rules_for(&case.resource.resource_type).iter().find_map(|TypedRule { rule, .. }| {
        let path = path_of(rule.relation.expires.as_ref()?);
        let evidence = format!("It is gone since the last apply, and `{path}` has the service delete it.");
        let reason = Reason::at(cx.causes.of_rule(rule), case.site(&path)).seeing(evidence);
        (!is_empty(path.get(&case.values.after)))
            .then(|| Opinion::noise(Grade::Suspected, reason).risking(&rule.hazards))
    })
}

pub(super) fn not_read_back(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    const NO_RULE: &str = "No rule says that the provider fails to read it back.";
    let found = leaf.found.ok_or(NO_RULE)?;
    let witness = &found.rule.relation.unread.as_ref().ok_or(NO_RULE)?.unless_changed;
    let grade = proof::not_read_back(cx, case, leaf, &found.rule, witness)?;
    let evidence =
        format!("The last apply wrote the same value, and `{witness}` shows that nothing has changed since.");
    Ok(rules::opinion(cx, case, found, grade, Some(evidence)))
}
