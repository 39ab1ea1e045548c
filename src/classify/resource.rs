//! A resource's verdict: the most serious of its leaves', and of whatever its leaves do not show.

use super::case::Case;
use super::checks::{self, Weighed};
use super::context::Cx;
use super::opinion::{Answer, Opinion};
use super::prepare::Prepared;
use super::{Finding, JudgedLeaf, display};
use crate::knowledge::TRAITS;
use crate::origin::{Trace, Traces};
use crate::plan::path::Mask;
use crate::plan::{Action, ChangeId};
use crate::verdict::{Hazard, Verdict};

pub(super) fn judge(cx: &Cx<'_>, change: ChangeId, prepared: Option<&mut Prepared>) -> Finding {
    let resource = &cx.plan[change];
    let mut finding = Finding {
        change,
        routine_replacement: TRAITS.routine.contains(resource.resource_type.as_str()),
        location: cx.graph.place(change).and_then(|place| cx.locate(place.block()?.span)),
        ..Finding::default()
    };
    let Some(Prepared { values, leaves, matches, last_applied }) = prepared else {
        finding.notes.push("Its values nest too deeply to be compared.".to_owned());
        return finding;
    };
    let (case, leaves) = (Case::new(cx, change, values).knowing(last_applied.take()), std::mem::take(leaves));
    let traces = cx.origins.as_ref().map(|origins| match origins {
        Ok(origins) => origins.traces(change, values, &leaves),
        Err(why) => Traces::uniform(Trace::gap(*why), &leaves),
    });
    if matches!(resource.change.action, Action::Update | Action::Replace { .. }) {
        let weighed = checks::weigh_leaves(cx, &case, leaves, matches, traces.as_ref());
        let overall = checks::whole::objections(cx, &case, &weighed, traces.as_ref());
        conclude(&mut finding, &case, &weighed, &overall);
        finding.leaves = weighed.into_iter().map(judged).collect();
        let serious = finding.leaves.iter_mut().filter(|judged| judged.verdict >= Some(Verdict::Drift));
        serious.for_each(|judged| display::distil(cx, &case, judged));
    } else {
        let (whole, trail) = checks::weigh_whole(cx, &case, &leaves, traces.as_ref());
        let verdict = whole.verdict();
        conclude(&mut finding, &case, &[], &[whole]);
        finding.leaves = leaves.into_iter().map(|leaf| JudgedLeaf { leaf, verdict, ..JudgedLeaf::default() }).collect();
        finding.trail = trail;
        finding.leaves.iter_mut().for_each(|judged| display::foretell(cx, &case, judged));
    }
    if let Some(traces) = traces {
        record_origins(&mut finding, &traces);
    }
    finding
}

fn record_origins(finding: &mut Finding, traces: &Traces) {
    for (judged, trace) in finding.leaves.iter_mut().zip(&traces.leaves) {
        (judged.origin, judged.edits) = (trace.origin(), trace.edits());
    }
    let whole = traces.whole();
    (finding.origin, finding.edits) = (whole.origin(), whole.edits());
    finding.origin_gap = whole.why_unknown().map(str::to_owned);
}

fn conclude(finding: &mut Finding, case: &Case<'_, '_>, leaves: &[Weighed], overall: &[Opinion]) {
    let all = || leaves.iter().map(|it| &it.opinion).chain(overall);
    finding.verdict = all().filter_map(Opinion::verdict).max().unwrap_or(Verdict::Real);
    if all().any(Opinion::is_in_doubt) {
        finding.verdict = finding.verdict.max(Verdict::Suspected);
    }
    finding.reasons = all().flat_map(Opinion::reasons).cloned().collect();
    finding.reasons.shrink_to_fit();
    let mut seen = foldhash::HashSet::default();
    finding.causes = finding.reasons.iter().map(|reason| reason.cause).filter(|cause| seen.insert(*cause)).collect();
    finding.notes = overall.iter().filter_map(|opinion| opinion.note.clone()).collect();
    finding.new_noise = all().any(|opinion| matches!(opinion.answer, Answer::NewNoise(_)));
    finding.clocks = all().flat_map(|opinion| opinion.clocks.iter().cloned()).collect();
    finding.acceptances = all().flat_map(|opinion| opinion.acceptances.iter().copied()).collect();

    let forcing = leaves.iter().filter(|it| it.leaf.forces_replacement).map(|it| &it.opinion);
    let forcing: Vec<_> = forcing.chain(overall).filter(|opinion| opinion.verdict().is_some()).collect();
    let is_forced_by_noise = !forcing.is_empty() && forcing.iter().all(|opinion| opinion.is_noise());
    let mut risks: Vec<_> =
        all().flat_map(|it| it.hazards.iter().map(|hazard| (*hazard, it.waived.contains(hazard)))).collect();
    if case.is_replaced() && (finding.verdict.is_noise() || is_forced_by_noise) {
        let is_waived = is_forced_by_noise && forcing.iter().all(|opinion| opinion.waived.contains(&Hazard::Replaces));
        risks.push((Hazard::Replaces, is_waived));
    }
    // A hazard is waived only if it is for every value that brings it.
    finding.hazards = risks.iter().filter(|(_, is_waived)| !is_waived).map(|(hazard, _)| *hazard).collect();
    finding.waived = risks.into_iter().map(|(hazard, _)| hazard).filter(|it| !finding.hazards.contains(it)).collect();
}

fn judged(Weighed { mut leaf, opinion, trail }: Weighed) -> JudgedLeaf {
    if opinion.secret {
        leaf.sensitive = Mask::whole();
    }
    JudgedLeaf {
        leaf,
        verdict: opinion.verdict(),
        basis: opinion.basis(),
        cause: opinion.reasons().first().map(|reason| reason.cause),
        predicted: opinion.predicted.filter(|_| !opinion.secret),
        last_applied: opinion.last_applied,
        note: opinion.note,
        trail,
        ..JudgedLeaf::default()
    }
}
