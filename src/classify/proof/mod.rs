//! The only code that can make a `Proof`, and so call anything `perpetual`.
//!
//! Each function checks its own premises. `docs/verdicts.md` lists them with what they assume.

pub(super) mod certificates;
pub(super) mod clocks;
pub(super) mod evaluated;

use super::Finding;
use super::case::{Case, Subject};
use super::context::Cx;
use super::fight::Fight;
use super::opinion::{Declined, Grade, require};
use crate::baseline::Diff;
use crate::equivalence::empty::is_empty;
use crate::knowledge::{Match, Rule, Strength};
use crate::plan::leaves::Leaf;
use crate::verdict::Verdict;

#[derive(Clone, Copy, Debug)]
pub(super) struct Proof(Basis);

/// What a proof rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The two values mean the same to the service.
    SameMeaning,
    /// The provider lost a value that the service still has.
    NotReadBack,
    /// It only undoes what another resource wrote.
    Rival,
    /// The files hold the certificates whose hashes are stored.
    SameCertificates,
    /// Only the last certificate of a fetched chain is new.
    Renewal,
    /// An apply wrote the value, and the same diff came straight back.
    SurvivedApply,
    /// Its expression gives the old value, but for noise.
    Evaluated,
    /// Only proven noise pulls its trigger.
    Triggered,
}

impl Proof {
    pub(super) fn basis(self) -> Basis {
        self.0
    }
}

type Attempt = Result<Grade, Declined>;

/// Every proof passes here. A team's rule is its word, and a text plan hides what a proof would have to see.
fn grant(cx: &Cx<'_>, basis: Basis, rule: Option<&Rule>) -> Grade {
    match rule {
        Some(rule) if rule.is_teams => Grade::Accepted,
        _ if cx.plan.from_text => Grade::Suspected,
        _ if matches!(basis, Basis::Evaluated | Basis::Triggered) && !cx.source_agrees() => Grade::Suspected,
        _ => Grade::Proven(Proof(basis)),
    }
}

pub(super) fn same_meaning(cx: &Cx<'_>, found: &Match) -> Attempt {
    require(found.strength == Strength::Proven, "The rule that matches it cannot prove it from the values.")?;
    Ok(grant(cx, Basis::SameMeaning, Some(&found.rule)))
}

/// `witness` is an attribute that any real change outside Terraform would alter.
pub(super) fn not_read_back(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf, rule: &Rule, witness: &str) -> Attempt {
    let applied = case.last_applied().ok_or("The refresh does not show what the last apply wrote.")?;
    require(is_empty(&leaf.before), "The provider did read a value.")?;
    require(*leaf.path.get(applied) == leaf.after, "The last apply wrote another value.")?;
    let is_untouched = !applied[witness].is_null() && applied[witness] == case.values.before[witness];
    require(is_untouched, "It may have been changed outside Terraform.")?;
    Ok(grant(cx, Basis::NotReadBack, Some(rule)))
}

pub(super) fn rival(cx: &Cx<'_>, rule: &Rule, fight: &Fight) -> Attempt {
    let applied = fight.last_apply.ok_or("Another resource writes to it, but the refresh saw no such write.")?;
    require(fight.is_all_theirs, "It changes more than what the other resource wrote.")?;
    require(applied.is_wanted, "The code no longer wants what the last apply wrote.")?;
    require(!applied.held_removed, "What it removes was there at the last apply.")?;
    Ok(grant(cx, Basis::Rival, Some(rule)))
}

pub(super) fn survived_apply(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>, diff: &Diff) -> Attempt {
    const OUT_OF_DATE: &str = "The baseline has the same diff, but it is out of date: record it after each apply.";
    require(diff.found(&leaf.before) && diff.wanted(&leaf.after), "The baseline has another diff.")?;
    require(
        diff.written,
        "The baseline has the same diff, but may hold work that was never applied; `record --applied` settles that.",
    )?;
    require(
        diff.is_of(&case.values.before),
        "The baseline has the same diff, but for an object that was replaced since.",
    )?;
    // The state must still be as that apply left it.
    let stored = case.last_applied().map(|applied| leaf.path.get(applied)).filter(|stored| **stored != leaf.before);
    require(stored.map_or(!diff.drifted, |stored| *stored == leaf.after), OUT_OF_DATE)?;
    require(clocks::is_baseline_current(cx), OUT_OF_DATE)?;
    Ok(grant(cx, Basis::SurvivedApply, leaf.found.map(|found| &*found.rule)))
}

/// `pulling` is every change that pulls one of the triggers.
pub(super) fn triggered(cx: &Cx<'_>, pulling: &[&Finding]) -> Attempt {
    let worst = pulling.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Real);
    require(worst.is_noise(), "A real change pulls its trigger.")?;
    Ok(grant(cx, Basis::Triggered, None).at_best(worst))
}
