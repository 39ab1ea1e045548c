//! Noise that the plan knows in full, though its input is new in every run.

use std::cell::OnceCell;

use super::guesses::SOME_VOLATILE_INPUT;
use super::{Outcome, roots};
use crate::classify::case::{Case, Subject};
use crate::classify::context::Cx;
use crate::classify::opinion::{Answer, Grade, require};
use crate::classify::proof::evaluated::Compared;
use crate::knowledge::{Strength, TRAITS};
use crate::plan::leaves::Leaf;
use crate::plan::path::Step;
use crate::source::eval::{Mark, Resemblance, Val};
use crate::verdict::Hazard;

/// Whether the plan can have such noise at all. Most cannot, which saves evaluating every known leaf.
#[derive(Default)]
pub(in crate::classify) struct Memory(OnceCell<bool>);

/// `plantimestamp()`, an external program's answer, and whatever copies them.
pub(super) fn known_but_volatile<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    const STABLE: &str = "Nothing that is new in every run goes into it.";
    require(*cx.memos.volatility.0.get_or_init(|| may_have_any(cx)), STABLE)?;
    let predicted = leaf.predicted(cx, case).ok_or(STABLE)?;
    let mut marks = predicted.all_marks();
    marks.retain(|mark| !makes_unknown(mark));
    let is_direct = marks.iter().any(|mark| matches!(mark, Mark::Volatile { .. } | Mark::VolatileLookup { .. }));
    let is_copy = marks.iter().any(|mark| matches!(mark, Mark::Noise { .. }));
    require(is_direct || is_copy, STABLE)?;
    require(roots::real_change(&marks).is_none(), "A real change goes into it too.")?;

    let is_looked_up = marks.iter().any(|mark| matches!(mark, Mark::VolatileLookup { .. }));
    let is_ruled = leaf.found.is_some_and(|found| found.strength > Strength::Hint);
    require(!(is_looked_up && is_ruled), "A rule knows this very case.")?;
    // With the noise at its old value, a copy is what it was. If that is also what it will be, we miss something.
    let tells_sides_apart = || Compared::of(cx, case, predicted, &leaf.after).resemblance() == Resemblance::Different;
    require(is_direct || tells_sides_apart(), "The noise that it copies does not account for its change.")?;

    let old = Compared::of(cx, case, predicted, &leaf.before);
    match old.resemblance() {
        Resemblance::Same if is_copy || gives_planned_value(cx, case, predicted, leaf) => {
            Ok(roots::unchanged(cx, case, leaf, &marks, &old))
        }
        Resemblance::Unsure if is_direct => Ok(roots::noise(cx, case, leaf, &marks, Grade::Suspected)),
        _ if is_direct => Ok(Answer::Real.into()),
        _ => Err("More changes in it than the noise that it copies.".into()),
    }
}

/// Of the volatile functions, only `plantimestamp()` has a value while planning.
fn makes_unknown(mark: &Mark) -> bool {
    matches!(mark, Mark::Volatile { function, .. } if *function != Some("plantimestamp"))
}

fn may_have_any(cx: &Cx<'_>) -> bool {
    TRAITS.volatile_lookups.keys().any(|kind| !cx.graph.lookups_of(kind).is_empty())
        || cx.inputs.source.is_some_and(|it| it.calls_any(&["plantimestamp", "templatefile", "templatestring"]))
}

/// `plantimestamp()` is the plan's own time, so any other time there did not come from this source.
fn gives_planned_value(cx: &Cx<'_>, case: &Case<'_, '_>, predicted: &Val, leaf: &Leaf) -> bool {
    let new = Compared::of(cx, case, predicted, &leaf.after);
    let planned_at = cx.plan.timestamp.as_ref().and_then(|time| time.parse().ok());
    new.resemblance() != Resemblance::Different
        && planned_at.is_none_or(|time| new.readings().iter().all(|reading| reading.tells(time)))
}

/// One unknown among a provider's default tags hides them all, so the plan claims to remove them.
pub(super) fn dropped_default<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    const NOT_DROPPED: &str = "It is not a default tag that the plan removes.";
    let merged = TRAITS.merged(&case.resource.resource_type).filter(|_| leaf.after.is_null()).ok_or(NOT_DROPPED)?;
    let [Step::Key(attribute), Step::Key(key)] = &leaf.path.0[..] else { return Err(NOT_DROPPED.into()) };
    let (before, after) = (&case.values.before, &case.values.after);
    require(*attribute == merged.own || *attribute == merged.attribute, NOT_DROPPED)?;
    require(after[&merged.attribute][key].is_null() && before[&merged.attribute][key] == leaf.before, NOT_DROPPED)?;

    let defaults = cx.predictor().defaults(case.change, merged);
    let mut marks = defaults.all_marks();
    if !defaults.is_concrete() && marks == [Mark::Summarised] && after[&merged.attribute] == after[&merged.own] {
        marks.push(SOME_VOLATILE_INPUT);
    }
    require(marks.iter().any(makes_unknown), "Nothing volatile makes the provider's defaults unknown.")?;
    let default = defaults.get(&key.as_str().into());
    require(!default.is_error(), "The provider's defaults no longer have it.")?;
    let old = Compared::of(cx, case, &default, &leaf.before);
    let mut opinion = match old.resemblance() {
        Resemblance::Same => roots::unchanged(cx, case, leaf, &marks, &old),
        Resemblance::Unsure => roots::noise(cx, case, leaf, &marks, Grade::Suspected),
        Resemblance::Different => return Err("The provider's defaults give it another value.".into()),
    };
    // At apply the defaults are known, and the provider's plan no longer matches this one.
    opinion.hazards.extend(opinion.is_noise().then_some(Hazard::ApplyFails));
    Ok(opinion)
}
