//! What unknown values will turn out to be, if all noise keeps its old value.

mod aws;
mod closest;
mod objects;
mod providers;

pub(super) use closest::closest;

use std::mem::discriminant;

use foldhash::HashSet;
use serde_json::Value;

use super::case::Case;
use super::context::Cx;
use crate::knowledge::TRAITS;
use crate::plan::leaves::Values;
use crate::plan::path::{AttrPath, Mask, Step};
use crate::plan::{ChangeId, Plan};
use crate::source::eval::{Budget, Data, Mark, Resemblance, Val};
use crate::source::graph::Place;
use crate::source::names::{self, Names};
use crate::verdict::{CauseId, Verdict};

pub(super) struct Memory {
    names: names::Memory,
    planned_names: names::Memory,
    accounts: aws::Accounts,
}

impl Memory {
    pub(super) fn for_plan(plan: &Plan) -> Self {
        let [names, planned_names] = [(); 2].map(|()| names::Memory::for_plan(plan));
        Self { names, planned_names, accounts: aws::Accounts::default() }
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.names.budget
    }
}

pub(super) struct Predictor<'p, 'e> {
    cx: &'p Cx<'e>,
}

impl<'p, 'e> Predictor<'p, 'e> {
    pub(super) fn new(cx: &'p Cx<'e>) -> Self {
        Self { cx }
    }

    pub(super) fn names(&self) -> Names<'_, 'e> {
        let Cx { plan, inputs, graph, memos, .. } = self.cx;
        Names { plan, source: inputs.source, graph, objects: self, memory: &memos.predictions.names }
    }

    /// Names as Terraform saw them while planning, with nothing predicted.
    pub(super) fn as_planned(&self) -> Names<'p, 'e> {
        let Cx { plan, inputs, graph, memos, .. } = self.cx;
        Names { plan, source: inputs.source, graph, objects: *plan, memory: &memos.predictions.planned_names }
    }

    /// What the configuration gives for a leaf, or `None` if it is not configured or nothing tells.
    pub(super) fn leaf(&self, case: &Case<'_, 'e>, path: &AttrPath) -> Option<Val> {
        let name = path.root();
        let known = case.arguments.borrow().get(name).cloned();
        let argument = known.unwrap_or_else(|| {
            let evaluated = self.argument(case.change, case.values, name);
            case.arguments.borrow_mut().insert(name.to_owned(), evaluated.clone());
            evaluated
        });
        Some(part(argument?, case.values, path)).filter(|value| !matches!(value.data, Data::Unset))
    }

    fn argument(&self, change: ChangeId, values: &Values, name: &str) -> Option<Val> {
        let place = self.cx.graph.place(change)?;
        let merged = TRAITS.merged(&self.cx.plan[change].resource_type).filter(|merged| merged.attribute == name);
        let value = match merged {
            Some(merged) => self.merged_with_defaults(change, values, merged)?,
            None if place.scope.call.module.summary && place.key.is_some() => self.summarised(place, name)?,
            None => self.names().written(place, name)?,
        };
        // Where the plan knows part of a map, the source must agree with it there, or it is stale.
        let path = AttrPath::attribute(name);
        let agrees = value.entries().is_none() || agrees(&value, path.get(&values.after), &values.unknown.under(&path));
        Some(if agrees { value } else { value.with(&[Mark::Guess]) })
    }

    /// A summary drops the keys between instances, so each instance of a block seems to read all of another's.
    /// Where that is many, one mark for each root is worked out once and shared.
    fn summarised(&self, place: &Place<'e>, name: &str) -> Option<Val> {
        const MOST_MARKS: usize = 32;
        let all = self.names().remembered(&place.scope, [&place.address, name].join(" "), || {
            let mut marks = self.names().written(place, name).iter().flat_map(Val::all_marks).collect::<Vec<_>>();
            let is_many = marks.len() > MOST_MARKS;
            let mut seen = HashSet::default();
            marks.retain(|mark| is_many && seen.insert((discriminant(mark), root_of(mark))));
            Val::unknown().with(&marks)
        });
        if all.own_marks().is_empty() { self.names().written(place, name) } else { Some(all) }
    }
}

/// What tells a mark from others of its kind, whichever instance it came through.
fn root_of(mark: &Mark) -> Option<(CauseId, Verdict)> {
    if let Mark::Noise { cause, verdict, .. } = *mark { Some((cause, verdict)) } else { None }
}

/// The part of an evaluated argument that the plan has at `path`.
fn part(argument: Val, values: &Values, path: &AttrPath) -> Val {
    let mut value = argument;
    for (depth, step) in path.0.iter().enumerate().skip(1) {
        value = match (step, value.items()) {
            (Step::Index(index), Some(items)) => {
                let here = AttrPath(path.0[..depth].to_vec());
                let order = align(items, here.get(&values.after), &values.unknown.under(&here));
                let item =
                    order.and_then(|order| order.get(*index).map(|at| items[*at].clone().with(value.own_marks())));
                item.unwrap_or_else(|| Val::unknown().derived_from([&value]))
            }
            // A key that the configuration drops is null.
            (Step::Key(key), _) if matches!(&value.data, Data::Map(entries) if !entries.contains_key(key)) => {
                Val::null().with(value.own_marks())
            }
            _ if value.is_null() => value,
            _ => Some(value.step(step))
                .filter(|inner| !inner.is_error())
                .unwrap_or_else(|| Val::unknown().derived_from([&value])),
        };
    }
    value
}

/// For each planned element, which written one it is. A set's elements are planned in an order of their own.
fn align(written: &[Val], planned: &Value, unknown: &Mask) -> Option<Vec<usize>> {
    const LONGEST_ALIGNED: usize = 128;
    let planned =
        planned.as_array().filter(|planned| planned.len() == written.len() && planned.len() <= LONGEST_ALIGNED)?;
    let mut order = Vec::new();
    for (index, element) in planned.iter().enumerate() {
        let unknown = unknown.under(&AttrPath(vec![Step::Index(index)]));
        let mut candidates = (index..written.len()).chain(0..index).filter(|at| !order.contains(at));
        order.push(candidates.find(|at| agrees(&written[*at], element, &unknown))?);
    }
    Some(order)
}

/// Whether the plain values that the plan knows are those that were evaluated.
fn agrees(written: &Val, planned: &Value, unknown: &Mask) -> bool {
    let is_assumed = |value: &Val| value.own_marks().iter().any(|mark| matches!(mark, Mark::Noise { .. }));
    written.entries().into_iter().flatten().all(|(name, value)| {
        value.text().is_none()
            || is_assumed(value)
            || unknown.touches(&AttrPath::attribute(name))
            || value.resembles(&planned[name]) != Resemblance::Different
    })
}
