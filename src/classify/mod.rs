//! Evidence to verdicts and causes. A change is real until something shows otherwise.

mod case;
mod causes;
mod checks;
mod context;
mod deferral;
mod display;
mod fight;
mod finding;
mod judged;
mod opinion;
mod predict;
mod prepare;
mod proof;
mod queue;
mod resource;

pub(crate) use finding::*;
pub(crate) use proof::Basis;

use std::sync::OnceLock;
use std::thread;

use crate::baseline::Baseline;
use crate::config::Config;
use crate::files::Overlay;
use crate::knowledge::Knowledge;
use crate::origin::{Base, Origins};
use crate::plan::Plan;
use crate::redact::Secrets;
use crate::snapshot::History;
use crate::source::Source;
use context::Cx;
use prepare::Preparer;
use queue::Queue;

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'e> {
    pub(crate) plan: &'e Plan,
    pub(crate) source: Option<&'e Source>,
    pub(crate) baseline: Option<&'e Baseline>,
    /// The work tree as the base commit has it.
    pub(crate) base: Option<&'e Overlay>,
    pub(crate) history: Option<&'e History>,
    pub(crate) knowledge: &'e Knowledge,
    pub(crate) config: &'e Config,
    pub(crate) secrets: &'e OnceLock<Secrets>,
}

impl<'e> Inputs<'e> {
    /// With no evidence but the plan.
    pub(crate) fn of(
        plan: &'e Plan,
        knowledge: &'e Knowledge,
        config: &'e Config,
        secrets: &'e OnceLock<Secrets>,
    ) -> Self {
        Self { plan, source: None, baseline: None, base: None, history: None, knowledge, config, secrets }
    }

    pub(crate) fn secrets(&self) -> &'e Secrets {
        self.secrets.get_or_init(|| Secrets::of(self.plan, self.config))
    }
}

pub(crate) fn triage(inputs: Inputs<'_>) -> Triage {
    classify(inputs, false)
}

/// Like `triage`, and each finding keeps the trail of the checks that were tried.
pub(crate) fn trace(inputs: Inputs<'_>) -> Triage {
    classify(inputs, true)
}

fn classify(inputs: Inputs<'_>, keeps_trails: bool) -> Triage {
    let base = inputs.base.map(|overlay| Base::read(inputs.source, overlay));
    let mut cx = Cx::new(inputs, base.as_ref(), keeps_trails, None);
    let mut findings = judge_all(&mut cx);
    // Which values are clocks is known only now, and the newest of them dates the last apply.
    if let Some(last_apply) = proof::clocks::later_apply(&cx, &findings) {
        cx = Cx::new(inputs, base.as_ref(), keeps_trails, Some(last_apply));
        findings = judge_all(&mut cx);
    }

    let mut warnings = Vec::from_iter(inputs.source.and_then(Source::warning));
    warnings.extend(cx.budget().exceeded().map(|limit| format!("Evaluation reached {limit}, so less is proven.")));
    let disagreement = cx
        .found_disagreement()
        .map(|at| format!("The source does not give the planned value of `{at}`, so it proves nothing."));
    Triage {
        alerts: inputs.source.and_then(Source::alert).into_iter().chain(disagreement).collect(),
        warnings,
        causes: causes::build(&cx, &mut findings),
        first_instances: cx.graph.first_instances(),
        acceptances_used: findings.iter().flat_map(|finding| &finding.acceptances).copied().collect(),
        findings,
        has_base: base.is_some(),
        ignored_edits: cx.origins.iter().flatten().flat_map(Origins::ignored_edits).collect(),
    }
}

fn judge_all(cx: &mut Cx<'_>) -> Vec<Finding> {
    let (preparer, pending) = (Preparer::new(cx.inputs), &cx.judged.pending);
    let (plan, refreshes) = (cx.plan, &cx.refreshes);
    let prepare = |change| preparer.prepare(change, refreshes.of(&plan[change]));
    thread::scope(|scope| {
        let queue = Queue::start(scope, &prepare, pending);
        queue.for_each(|change, prepared| _ = cx.judged.get_or_judge(change, || resource::judge(cx, change, prepared)));
    });
    std::mem::take(&mut cx.judged).into_findings()
}
