//! Judges an unknown by what its expression evaluates to.

use super::{Outcome, incidental, roots};
use crate::classify::case::{Case, Subject};
use crate::classify::context::Cx;
use crate::classify::opinion::{Answer, Declined, Grade, Opinion, require};
use crate::classify::predict::closest;
use crate::classify::proof::evaluated::{self, Compared};
use crate::equivalence::same_policy;
use crate::plan::leaves::Leaf;
use crate::source::eval::{Mark, Resemblance, Val};
use crate::verdict::Verdict;

pub(super) const NO_SOURCE: Declined = Declined {
    why: "Its expression could not be followed to a root.",
    remedy: Some("Give the source that was planned, with its modules: `--source`."),
};

pub(super) fn by_prediction<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    let predicted = leaf.predicted(cx, case).ok_or("No expression for it is known.")?;
    let compared = Compared::of(cx, case, predicted, &leaf.before);
    let marks = compared.marks();
    let is_traced = marks.iter().any(roots::is_root);
    let is_plain = !is_traced && !marks.contains(&Mark::Summarised);
    if is_plain && predicted.is_null() {
        return Ok(incidental::unset(cx, case, leaf));
    }
    let mut resemblance = compared.resemblance();
    if resemblance == Resemblance::Different && !predicted.is_concrete() && may_mean_the_same(cx, case, leaf, predicted)
    {
        resemblance = Resemblance::Unsure;
    }
    let opinion = match (resemblance, roots::real_change(marks)) {
        (Resemblance::Different, _) => match evaluated::equivalent(cx, case, leaf, predicted) {
            Ok(grade) if is_traced => roots::noise(cx, case, leaf, marks, grade),
            _ => differing(cx, case, leaf, predicted),
        },
        (Resemblance::Unsure, Some(change)) => {
            Opinion::real(format!("It follows a real change to `{}`.", cx.plan[change].address))
        }
        _ if known_part_differs(leaf) => Answer::Real.into(),
        // The provider made it unknown. An argument that is written out would have been known.
        (Resemblance::Same, _) if is_plain && !case.sets(&leaf.path) => Answer::Follows.into(),
        _ if !is_traced => return Err(NO_SOURCE),
        (Resemblance::Same, _) => roots::unchanged(cx, case, leaf, marks, &compared),
        (Resemblance::Unsure, None) => roots::noise(cx, case, leaf, marks, Grade::Suspected),
    };
    Ok(Opinion { secret: marks.contains(&Mark::Sensitive), ..opinion })
}

/// Whether some filling of a prediction's holes is the old value, by a rule or as a policy.
fn may_mean_the_same(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf, predicted: &Val) -> bool {
    let nearest = closest(predicted, &leaf.before);
    match nearest.as_str().zip(leaf.before.as_str()) {
        Some((new, old)) if predicted.own_marks().contains(&Mark::Policy) => same_policy(new, old) != Some(false),
        _ => evaluated::proving_rule(cx, case, leaf, nearest).is_some(),
    }
}

/// Drift if it is what the last apply wrote, but for noise.
fn differing(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf, predicted: &Val) -> Opinion {
    let applied = case.last_applied().map(|applied| leaf.path.get(applied)).filter(|applied| **applied != leaf.before);
    let is_restored = applied.is_some_and(|applied| {
        evaluated::same(cx, &Compared::of(cx, case, predicted, applied))
            .is_ok_and(|it| it.verdict() == Verdict::Perpetual)
    });
    let answer = if is_restored { Answer::Drift } else { Answer::Real };
    Opinion { predicted: Some(predicted.sketch()), last_applied: applied.cloned(), ..answer.into() }
}

pub(super) fn by_known_part(_: &Cx<'_>, _: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    require(known_part_differs(leaf), "Nothing that the plan knows of it differs.")?;
    Ok(Answer::Real.into())
}

fn known_part_differs(leaf: &Leaf) -> bool {
    !leaf.unknown.is_whole()
        && Val::planned(&leaf.after, &leaf.unknown).resembles(&leaf.before) == Resemblance::Different
}
