//! From the marks on an evaluated value to the causes of its noise.

use super::recurrence;
use crate::classify::case::Case;
use crate::classify::causes::CauseKey;
use crate::classify::context::Cx;
use crate::classify::opinion::{Answer, Grade, Opinion, Reason};
use crate::classify::proof::evaluated::{self, Compared};
use crate::classify::{Site, deferral};
use crate::knowledge::TRAITS;
use crate::plan::ChangeId;
use crate::plan::leaves::Leaf;
use crate::source::eval::{Mark, Reading};
use crate::verdict::{Hazard, Verdict};

pub(super) fn is_root(mark: &Mark) -> bool {
    !matches!(mark, Mark::Guess | Mark::Summarised | Mark::Policy | Mark::Sensitive | Mark::Read { .. })
}

pub(super) fn real_change(marks: &[Mark]) -> Option<ChangeId> {
    marks.iter().find_map(|mark| if let Mark::Changed { change } = mark { Some(*change) } else { None })
}

/// For a prediction that matches the old value.
pub(super) fn unchanged<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Leaf, marks: &[Mark], old: &Compared) -> Opinion {
    match evaluated::same(cx, old) {
        Ok(grade) => Opinion {
            clocks: old.readings().iter().filter_map(Reading::moments).collect(),
            ..noise(cx, case, leaf, marks, grade)
        },
        Err(declined) => Opinion::real(declined.why),
    }
}

/// Noise by the roots in `marks`: no surer than `grade`, nor than anything that went into the value.
pub(super) fn noise<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Leaf, marks: &[Mark], grade: Grade) -> Opinion {
    if let Some(why) = recurrence::newly_noisy(cx, case, leaf, marks) {
        return Opinion::real(why);
    }
    if marks.contains(&Mark::Abandoned) {
        return Opinion::real("Part of its expression lies past a limit, so a real change is not ruled out.");
    }
    let is_built = marks.iter().any(|mark| matches!(mark, Mark::VolatileLookup { .. })) && TRAITS.is_artefact(leaf);
    if is_built && recurrence::is_listed(cx, case, &leaf.path) != Some(true) {
        return Opinion::real("A program gives other code or another artefact: this is a deployment.");
    }
    let (site, grade) = (case.site(&leaf.path), grade.at_best(evaluated::ceiling(marks)));
    let mut reasons: Vec<_> = marks.iter().filter_map(|mark| reason(cx, *mark, &site)).collect();
    if reasons.is_empty() {
        reasons.extend(marks.iter().find_map(|mark| match *mark {
            Mark::Deferred { change } => Some(deferral::by_arguments(cx, change, &site)),
            Mark::Through { change } | Mark::Changed { change } => Some(deferral::by_pending(cx, change, &site)),
            _ => None,
        }));
    }
    let evidence = match grade.verdict() {
        Verdict::Perpetual if marks.contains(&Mark::Policy) => {
            "The policy, rendered from its planned statements, means the same as the old one."
        }
        Verdict::Perpetual => "Evaluated from the source, nothing in the value changes but the noise itself.",
        _ if marks.contains(&Mark::Summarised) => {
            "Traced through the plan alone; the source could prove or disprove it."
        }
        _ => "The new value could not be worked out for certain.",
    };
    let mut opinion = Opinion::from(Answer::Noise(grade, reasons.into_iter().map(|it| it.seeing(evidence)).collect()));
    let is_new_each_run = !leaf.unknown.is_empty() && marks.iter().any(|mark| matches!(mark, Mark::Volatile { .. }));
    let stale_copy = TRAITS.stale_copy(&case.resource.resource_type, &leaf.path);
    if is_new_each_run && stale_copy.is_some_and(|copy| !case.values.unknown.touches(&copy)) {
        opinion.hazards.push(Hazard::ApplyFails);
    }
    for mark in marks {
        if let Mark::Noise { change, .. } = *mark {
            let root = &cx.plan[change];
            opinion.note = Some(format!("It follows `{}`.", root.address));
            if root.change.action.is_replace() && TRAITS.disrupts_users.contains(root.resource_type.as_str()) {
                opinion.hazards.push(Hazard::Disruptive);
            }
        }
    }
    opinion
}

pub(super) fn reason(cx: &Cx<'_>, mark: Mark, site: &Site) -> Option<Reason> {
    let key = match mark {
        Mark::Deferred { change } => return deferral::by_depends_on(cx, change, site),
        Mark::Noise { cause, .. } => return Some(Reason::inherited(cause)),
        Mark::Volatile { function, call } => CauseKey::Volatile { function, call },
        Mark::VolatileLookup { lookup } => {
            let place = cx.graph.lookup_place(lookup)?;
            CauseKey::VolatileLookup { address: place.qualified(), block: place.block().and_then(|block| block.span) }
        }
        _ => return None,
    };
    Some(Reason::at(cx.causes.id(key), site.clone()))
}
