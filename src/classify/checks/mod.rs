//! The checks, and their order: the strongest evidence first, and the first answer wins.
//!
//! A check has no effects. It gives an opinion, or says why it has none.

mod acceptance;
mod certificates;
mod drift;
mod guesses;
mod incidental;
mod memory;
pub(super) mod neighbours;
mod origin;
pub(super) mod owners;
mod predicted;
mod recurrence;
pub(super) mod rivals;
mod roots;
mod rules;
#[cfg(test)]
mod tests;
mod triggers;
pub(super) mod volatile;
pub(super) mod whole;

use super::Tried;
use super::case::{Case, Subject};
use super::context::Cx;
use super::opinion::{Answer, Declined, Grade, Opinion};
use crate::knowledge::Match;
use crate::origin::Traces;
use crate::plan::leaves::Leaf;
use crate::verdict::Origin;

type Check = for<'e> fn(&Cx<'e>, &Case<'_, 'e>, &Subject<'_>) -> Outcome;
type Outcome = Result<Opinion, Declined>;

const KNOWN_LEAF: &[(&str, Check)] = &[
    ("a copy of another value", incidental::repeated),
    ("a rule that proves", rules::proving),
    ("null against empty", incidental::unless_ruled),
    ("another owner", rivals::contested),
    ("a fetched chain", certificates::fetched_chain),
    ("a hashed certificate", certificates::hashed),
    ("a value that is not read back", drift::not_read_back),
    ("dropped default tags", volatile::dropped_default),
    ("a volatile input", volatile::known_but_volatile),
    ("the baseline", recurrence::recurring),
    ("earlier plans", memory::survived),
    ("a rule that suspects", rules::suspecting),
    ("null against empty, beside a rule", incidental::unset_against_zero),
    ("spelling", rules::respelled),
    ("a moving clock", guesses::moving_clock),
    ("a second owner", owners::second_owner),
    ("the refresh", drift::reverted),
];

const UNKNOWN_LEAF: &[(&str, Check)] = &[
    ("a copy of another value", incidental::repeated),
    ("prediction", predicted::by_prediction),
    ("a rule that suspects", rules::suspecting),
    ("its known part", predicted::by_known_part),
    ("left to the provider", incidental::left_to_provider),
    ("a guess from the values", guesses::guess),
    ("an untraced unknown", |_, _, _| Ok(Answer::FollowsInDoubt.into())),
];

/// Flips between null and empty ride along with any update. Alone, they are the update.
const LONE_FLIP: &[(&str, Check)] = &[
    ("the baseline", recurrence::recurring),
    ("earlier plans", memory::survived),
    ("spelling", rules::respelled),
    ("nothing else", |_, _, _| Ok(Answer::Follows.into())),
];

pub(super) struct Weighed {
    pub(super) leaf: Leaf,
    pub(super) opinion: Opinion,
    pub(super) trail: Vec<Tried>,
}

/// For an update or a replacement.
pub(super) fn weigh_leaves<'e>(
    cx: &Cx<'e>,
    case: &Case<'_, 'e>,
    leaves: Vec<Leaf>,
    matches: &[Option<Match>],
    traces: Option<&Traces>,
) -> Vec<Weighed> {
    let weigh = |(leaf, found): (Leaf, &Option<Match>)| {
        let checks = if leaf.unknown.is_empty() { KNOWN_LEAF } else { UNKNOWN_LEAF };
        let mut trail = Vec::new();
        let opinion = first_answer(checks, cx, case, &Subject::new(&leaf, found.as_ref()), &mut trail);
        Weighed { leaf, opinion, trail }
    };
    let mut weighed: Vec<_> = leaves.into_iter().zip(matches).map(weigh).collect();

    let is_explained = weighed.iter().any(|it| it.opinion.verdict().is_some());
    for (at, Weighed { leaf, opinion, trail }) in weighed.iter_mut().enumerate() {
        if !is_explained && leaf.is_empty_flip() {
            *opinion = first_answer(LONE_FLIP, cx, case, &Subject::new(leaf, None), trail);
        }
        if let Some(trace) = traces.map(|traces| &traces.leaves[at]) {
            let (subject, was) = (Subject::new(leaf, matches[at].as_ref()), opinion.verdict());
            *opinion = origin::reconsider(cx, case, &subject, trace, std::mem::take(opinion));
            trail.extend(
                (cx.keeps_trails && opinion.verdict() != was).then(|| tried("its origin", &Ok(opinion.clone()))),
            );
        }
        if opinion.verdict().is_some() || (opinion.is_in_doubt() && !is_explained) {
            acceptance::apply(cx, case, Some(leaf), opinion);
        }
    }
    weighed
}

/// For any other action.
pub(super) fn weigh_whole<'e>(
    cx: &Cx<'e>,
    case: &Case<'_, 'e>,
    leaves: &[Leaf],
    traces: Option<&Traces>,
) -> (Opinion, Vec<Tried>) {
    if traces.is_some_and(|traces| traces.action.adds_volatility)
        && let Some(new) = leaves.iter().find_map(|leaf| origin::new_volatility(cx, case, leaf))
    {
        return (new, Vec::new());
    }
    let outcome = drift::recreation(cx, case);
    let mut trail = Vec::from_iter(cx.keeps_trails.then(|| tried("the refresh", &outcome)));
    let mut opinion = outcome.unwrap_or_default();
    if !opinion.is_noise() && traces.is_none_or(|traces| traces.action.origin() != Some(Origin::PullRequest)) {
        let remembered = memory::recreated(cx, case);
        trail.extend(cx.keeps_trails.then(|| tried("earlier plans", &remembered)));
        opinion = remembered.unwrap_or(opinion);
    }
    (accepted_if_noise(cx, case, opinion), trail)
}

/// No acceptance covers a real change to a whole resource.
fn accepted_if_noise<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, mut opinion: Opinion) -> Opinion {
    if opinion.is_noise() {
        acceptance::apply(cx, case, None, &mut opinion);
    }
    opinion
}

/// What no check explains is real.
fn first_answer<'e>(
    checks: &[(&'static str, Check)],
    cx: &Cx<'e>,
    case: &Case<'_, 'e>,
    subject: &Subject<'_>,
    trail: &mut Vec<Tried>,
) -> Opinion {
    for (name, check) in checks {
        let outcome = check(cx, case, subject);
        trail.extend(cx.keeps_trails.then(|| tried(name, &outcome)));
        if let Ok(opinion) = outcome {
            return opinion;
        }
    }
    Opinion { note: rules::hint(subject), ..Opinion::default() }
}

fn tried(check: &'static str, outcome: &Outcome) -> Tried {
    let opinion = match outcome {
        Ok(opinion) => opinion,
        Err(Declined { why, remedy }) => return Tried { check, outcome: (*why).into(), remedy: *remedy },
    };
    let answer = match opinion.answer {
        Answer::Follows => "It only follows the other values.",
        Answer::FollowsInDoubt => "It seems to follow the other values, but an edit is not ruled out.",
        Answer::Noise(Grade::Proven(_), _) => "It is proven to be noise.",
        Answer::Noise(Grade::Accepted, _) => "It is accepted as noise.",
        Answer::Noise(Grade::Suspected, _) => "It is suspected to be noise.",
        Answer::Drift => "It undoes a change outside Terraform.",
        Answer::NewNoise(_) | Answer::Real => "It is a real change.",
    };
    let seen = opinion.reasons().first().into_iter().flat_map(|reason| &reason.evidence).map(AsRef::as_ref);
    let words: Vec<&str> = [answer].into_iter().chain(opinion.note.as_deref()).chain(seen).collect();
    Tried { check, outcome: words.join(" ").into(), remedy: None }
}
