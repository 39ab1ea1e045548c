//! What the values alone suggest where no expression can be followed. A guess is never more than a suspicion.

use jiff::Timestamp;

use super::neighbours::{self, MOST_NEIGHBOURS};
use super::{Outcome, predicted, recurrence, roots};
use crate::classify::case::{Case, Subject};
use crate::classify::context::Cx;
use crate::classify::opinion::{Grade, Opinion, require};
use crate::plan::leaves::Leaf;
use crate::plan::{Action, ChangeId};
use crate::source::eval::Mark;
use crate::source::syntax::Expr;

/// A clock read while preparing a plan is at most this much older than the plan.
const PREPARATION_SECONDS: i64 = 60 * 60;
pub(super) const SOME_VOLATILE_INPUT: Mark = Mark::Volatile { function: None, call: None };

/// The first date and time in a text, what comes before it, and what follows it and any `Z`.
fn split_at_clock(text: &str) -> Option<[&str; 3]> {
    const SHAPE: &[u8] = b"0000-00-00T00:00:00";
    let fits = |(byte, shape): (&u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b'T' => b"T ".contains(byte),
        _ => byte == shape,
    };
    let start = text.as_bytes().windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))?;
    let (clock, rest) = text[start..].split_at(SHAPE.len());
    Some([&text[..start], clock, rest.strip_prefix('Z').unwrap_or(rest)])
}

fn without_clocks(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some([before, _, rest]) = split_at_clock(text) {
        (kept, text) = (kept + before, rest);
    }
    kept + text
}

/// For an unknown whose root could not be traced.
pub(super) fn guess<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    let is_configured = case.sets(&leaf.path);
    let is_bystander = case.is_replaced() && !leaf.forces_replacement && !case.values.replace_paths.is_empty();
    require(is_configured || !is_bystander, "Of the many unknowns in a replacement, nearly all are the provider's.")?;

    let old = leaf.before.to_string();
    let argument = case.place.and_then(|place| place.block()?.value(leaf.path.root()));
    let is_bare_call = matches!(argument, Some(Expr::Summary(references)) if references.is_empty());
    let marks = if is_bare_call || (split_at_clock(&old).is_some() && (is_configured || cx.plan.from_text)) {
        vec![SOME_VOLATILE_INPUT]
    } else if let Some(marks) = old_value_in(cx, case, &old) {
        marks
    } else if let Some(change) = nearest_read(cx, case, leaf, is_configured) {
        vec![Mark::Deferred { change }]
    } else {
        // Unknown against unknown proves nothing: it can hide an edit.
        require(is_configured && recurrence::is_listed(cx, case, &leaf.path) == Some(true), predicted::NO_SOURCE)?;
        return Ok(Opinion::noise(Grade::Suspected, recurrence::reason(cx, case, leaf)));
    };
    if let [Mark::Changed { change }] = marks[..] {
        return Ok(Opinion::real(format!("It seems to follow a real change to `{}`.", cx.plan[change].address)));
    }
    Ok(roots::noise(cx, case, leaf, &marks, Grade::Suspected))
}

/// The leaf holds a value that a replacement nearby is about to recompute.
fn old_value_in<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, old: &str) -> Option<Vec<Mark>> {
    let replaced = case.place?.scope.outwards().flat_map(|scope| neighbours::replaced_in(cx, scope)).copied();
    let others = replaced.filter(|change| *change != case.change).take(MOST_NEIGHBOURS);
    let root = others.filter(|it| neighbours::holds_value_of(cx, old, *it)).find_map(|change| cx.finding(change))?;
    let change = root.change;
    if !root.verdict.is_noise() {
        return Some(vec![Mark::Changed { change }]);
    }
    Some(root.causes.iter().map(|cause| Mark::Noise { cause: *cause, verdict: root.verdict, change }).collect())
}

/// A deferred read in the leaf's own module, or else as near to it as can be found.
fn nearest_read<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Leaf, is_configured: bool) -> Option<ChangeId> {
    let may_be_configured =
        cx.plan.from_text && (case.resource.change.action == Action::Update || leaf.forces_replacement);
    let scope = &case.place.filter(|_| is_configured || may_be_configured)?.scope;
    let near = scope.outwards().map(|scope| neighbours::reads_under(cx, scope)).find(|reads| !reads.is_empty())?;
    // A read that gives a document is the likelier source of one.
    let is_document = leaf.before.as_str().is_some_and(|text| text.starts_with('{'));
    let gives_document = |change: &&ChangeId| cx.plan[**change].change.after_unknown.text().contains("\"json\"");
    near.iter().find(|change| is_document && gives_document(change)).or(near.first()).copied()
}

/// A known leaf in which only a clock moves, to the time of this plan: a wrapper such as Terragrunt passed it in.
pub(super) fn moving_clock<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    const NO_CLOCK: &str = "More than a time of day differs.";
    let (before, after) = leaf.before.as_str().zip(leaf.after.as_str()).ok_or(NO_CLOCK)?;
    require(before.len() == after.len() && after.contains(':'), NO_CLOCK)?;
    let [_, time, _] = split_at_clock(after).ok_or(NO_CLOCK)?;
    require(without_clocks(before) == without_clocks(after), NO_CLOCK)?;
    let seconds = |time: &str| time.parse().ok().map(Timestamp::as_second);
    let is_now = match &cx.plan.timestamp {
        Some(planned) => seconds(planned)
            .zip(seconds(&format!("{time}Z")))
            .is_some_and(|(planned, read)| (0..=PREPARATION_SECONDS).contains(&(planned - read))),
        // People choose round times.
        None => cx.plan.from_text && !time.ends_with(":00"),
    };
    require(is_now, "The new time is not that of this plan.")?;
    Ok(roots::noise(cx, case, leaf, &[SOME_VOLATILE_INPUT], Grade::Suspected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_dates_with_times_are_clocks() {
        assert_eq!(split_at_clock("é 2026-03-04 05:06:07Zé"), Some(["é ", "2026-03-04 05:06:07", "é"]));
        assert_eq!(without_clocks("a2026-03-04T05:06:07Zb2026-03-04T05:06:07c"), "abc");
        for text in ["2026-03-04T05:06", "2026-03-04_05:06:07", "v026-03-04T05:06:07"] {
            assert_eq!(without_clocks(text), text);
        }
    }
}
