//! What the judging of one plan shares.
//!
//! Judging a resource can need the predicted value of an unknown, and predicting one can need another resource's
//! verdict, so findings are made on demand and remembered.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::causes::CauseKeys;
use super::judged::Judged;
use super::predict::{self, Predictor};
use super::prepare::Preparer;
use super::{Finding, Inputs, checks, fight, resource};
use crate::baseline::Arguments;
use crate::knowledge::TRAITS;
use crate::origin::{Base, Origins};
use crate::plan::{ChangeId, Plan, ResourceChange};
use crate::source::eval::Budget;
use crate::source::graph::Graph;
use crate::source::syntax::Span;
use crate::source::{Location, agreement};

pub(super) struct Cx<'e> {
    pub(super) inputs: Inputs<'e>,
    pub(super) plan: &'e Plan,
    pub(super) graph: Rc<Graph<'e>>,
    /// With a base: what finds origins, or why nothing can.
    pub(super) origins: Option<Result<Origins<'e>, &'static str>>,
    pub(super) causes: CauseKeys,
    pub(super) memos: Memos,
    pub(super) keeps_trails: bool,
    /// In seconds since 1970, where the plan's clocks disagree on it.
    pub(super) last_apply: Option<i64>,
    pub(super) judged: Judged,
    pub(super) refreshes: Refreshes<'e>,
    /// The addresses that invoke an action.
    invoking: HashSet<&'e str>,
    arguments: OnceCell<Arguments>,
    disagreement: OnceCell<Option<String>>,
}

/// The refresh's records of the resources that changed outside Terraform, by address.
pub(super) struct Refreshes<'e>(HashMap<&'e str, &'e ResourceChange>);

impl<'e> Refreshes<'e> {
    pub(super) fn of(&self, resource: &ResourceChange) -> Option<&'e ResourceChange> {
        let addresses = [Some(resource.address.as_str()), resource.previous_address.as_deref()];
        addresses.into_iter().flatten().find_map(|address| self.0.get(address).copied())
    }
}

/// Indexes and results that are worked out on first use. Each is opaque outside its own module.
pub(super) struct Memos {
    pub(super) predictions: predict::Memory,
    pub(super) fights: fight::Memory,
    pub(super) neighbours: checks::neighbours::Memory,
    pub(super) owners: checks::owners::Memory,
    pub(super) types: checks::rivals::Memory,
    pub(super) volatility: checks::volatile::Memory,
}

impl<'e> Cx<'e> {
    pub(super) fn new(
        inputs: Inputs<'e>,
        base: Option<&'e Result<Base<'e>, &'static str>>,
        keeps_trails: bool,
        last_apply: Option<i64>,
    ) -> Self {
        let plan = inputs.plan;
        let graph = Rc::new(Graph::new(plan, inputs.source));
        let refreshes = plan.drift.iter().filter(|it| it.deposed.is_none()).map(|it| (it.address.as_str(), it));
        Self {
            inputs,
            plan,
            origins: base.map(|base| Ok(Origins::new(plan, base.as_ref().map_err(|why| *why)?, Rc::clone(&graph)))),
            graph,
            causes: CauseKeys::default(),
            memos: Memos {
                predictions: predict::Memory::for_plan(plan),
                fights: Default::default(),
                neighbours: Default::default(),
                owners: Default::default(),
                types: Default::default(),
                volatility: Default::default(),
            },
            keeps_trails,
            last_apply,
            judged: Judged::for_plan(plan),
            refreshes: Refreshes(refreshes.collect()),
            invoking: plan.invocations.iter().filter_map(|it| it.trigger.as_deref()).collect(),
            arguments: OnceCell::new(),
            disagreement: OnceCell::new(),
        }
    }

    /// The finding for a pending change, or `None` if it depends on itself or lies too many changes away.
    pub(super) fn finding(&self, change: ChangeId) -> Option<&Finding> {
        let judge = || resource::judge(self, change, Preparer::new(self.inputs).prepare(change, None).as_mut());
        let finding = || self.judged.get_or_judge(change, judge);
        if self.judged.is_begun(change) { finding() } else { self.budget().deeper(finding)? }
    }

    pub(super) fn predictor(&self) -> Predictor<'_, 'e> {
        Predictor::new(self)
    }

    /// Whether the source gives the values that the plan knows. It is checked when a proof first rests on it.
    pub(super) fn source_agrees(&self) -> bool {
        let keeps_values = |kind: &str| TRAITS.routine.contains(kind);
        self.disagreement.get_or_init(|| agreement::disagreement(self.predictor().as_planned(), keeps_values)).is_none()
    }

    pub(super) fn found_disagreement(&self) -> Option<&String> {
        self.disagreement.get()?.as_ref()
    }

    pub(super) fn budget(&self) -> &Budget {
        self.memos.predictions.budget()
    }

    pub(super) fn locate(&self, span: Option<Span>) -> Option<Location> {
        Some(self.inputs.source?.locate(span?))
    }

    pub(super) fn triggers_action(&self, resource: &ResourceChange) -> bool {
        self.invoking.contains(resource.address.as_str())
    }

    /// The baseline's arguments and this plan's, where both are known.
    pub(super) fn arguments_then_and_now(&self) -> Option<[&Arguments; 2]> {
        let baseline = self.inputs.baseline.filter(|_| !self.plan.from_text)?;
        let now = self.arguments.get_or_init(|| Arguments::of(self.plan, self.inputs.secrets()));
        Some([&baseline.arguments, now])
    }
}
