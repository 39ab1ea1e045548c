//! Both halves of a fight: undoing what another resource wrote, and writing it again.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Outcome, drift};
use crate::classify::case::{Case, Subject};
use crate::classify::context::Cx;
use crate::classify::fight::{self, Fight, path_of, points_at};
use crate::classify::opinion::{Answer, Declined, Grade, Opinion, Reason};
use crate::classify::proof;
use crate::knowledge::{Owns, Rival, Rule, TypedRule, at};
use crate::plan::ChangeId;
use crate::plan::leaves::Leaf;
use crate::plan::path::AttrPath;
use crate::verdict::Hazard;

/// The plan's resource types.
#[derive(Default)]
pub(in crate::classify) struct Memory(OnceCell<BTreeSet<String>>);

pub(super) fn contested(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    let mut declined = Declined::from("No other resource in the plan is known to write to it.");
    for TypedRule { rule, .. } in cx.inputs.knowledge.rules_for(&case.resource.resource_type).iter() {
        match fight::over(cx, case, rule, &leaf.path).map(|fight| weigh(cx, case, leaf, rule, &fight)) {
            Some(Ok(opinion)) => return Ok(opinion),
            Some(Err(why)) => declined = why,
            None => {}
        }
    }
    Err(declined)
}

fn weigh(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf, rule: &Arc<Rule>, fight: &Fight) -> Outcome {
    let rival = &cx.plan[fight.rival].address;
    let is_edited = fight.last_apply.is_some_and(|applied| !applied.is_live && !applied.is_wanted);
    if is_edited || !fight.is_all_theirs {
        let answer = if fight.last_apply.is_some_and(|it| it.is_wanted) { Answer::Drift } else { Answer::Real };
        let opinion = Opinion { last_applied: drift::changed_outside(cx, case, leaf), ..answer.into() };
        return Ok(opinion.noting(format!("It also undoes what `{rival}` wrote.")));
    }
    let recurs = || {
        let diff = cx.inputs.baseline.and_then(|it| it.diffs(case.resource)?.get(&leaf.path.to_string()));
        diff.is_some_and(|diff| diff.wanted(&leaf.after))
    };
    let grade = match proof::rival(cx, rule, fight) {
        Ok(grade) => grade,
        // Without the refresh's word, a new count looks just like an autoscaler's.
        Err(declined) if fight.owns_anything && !recurs() => return Err(declined),
        Err(_) => Grade::Suspected,
    };
    let reason = Reason { other: Some(fight.rival), ..Reason::at(cx.causes.of_rule(rule), case.site(&fight.path)) };
    let evidence = format!("`{}` undoes what `{rival}` wrote.", case.resource.address);
    Ok(Opinion::noise(grade, reason.seeing(evidence)).risking(&rule.hazards))
}

/// The resource is created again because its parent removed it.
pub(super) fn removed_by_parent(cx: &Cx<'_>, case: &Case<'_, '_>) -> Option<Opinion> {
    let types =
        cx.memos.types.0.get_or_init(|| cx.plan.changes.iter().map(|it| it.resource_type.to_string()).collect());
    types.iter().find_map(|kind| {
        cx.inputs.knowledge.rules_for(kind).iter().find_map(|TypedRule { rule, .. }| {
            let parent = rule.relation.rivals.iter().find_map(|rival| parent(cx, case, kind, rival))?;
            let reason = Reason::at(cx.causes.of_rule(rule), case.site(&AttrPath::default()));
            let evidence =
                format!("`{}` is created again after `{}` removed it.", case.resource.address, cx.plan[parent].address);
            let reason = Reason { other: Some(parent), ..reason.seeing(evidence) };
            // This half restores what the other took away.
            let (cuts, others): (Vec<_>, Vec<_>) = rule.hazards.iter().partition(|it| **it == Hazard::Disruptive);
            let note = (!cuts.is_empty()).then(|| "What it allows is cut off now, until this is applied.".to_owned());
            Some(Opinion { note, ..Opinion::noise(Grade::Suspected, reason).risking(&others) })
        })
    })
}

/// The resource of type `kind` to which this one is such a rival.
fn parent(cx: &Cx<'_>, case: &Case<'_, '_>, kind: &str, rival: &Rival) -> Option<ChangeId> {
    if rival.owns == Owns::Anything || !rival.types.contains(&case.resource.resource_type) {
        return None;
    }
    let (own, attribute) = (&case.values.after, path_of(&rival.attribute));
    // A parent that does not set the attribute leaves it alone.
    let sets = |change| cx.graph.place(change).and_then(|it| it.block()).is_some_and(|it| it.sets(attribute.root()));
    let parents = fight::surviving(cx, kind, &rival.link[0], at(own, &rival.link[1]));
    parents.iter().find(|(change, values)| points_at(rival, own, values) && sets(*change)).map(|(change, _)| *change)
}
