//! Sets what we evaluate against the values that the plan knows.

use foldhash::HashSet;
use serde_json::Value;

use super::eval::{Mark, Resemblance, Val};
use super::graph::Place;
use super::names::Names;
use crate::plan::path::AttrPath;
use crate::plan::{Change, Mode};

/// The first value that the source gives otherwise than the plan: then either it is stale, or we misread it.
///
/// Providers respell and keep values, so only outputs and the types that `keeps_values` are compared. One instance
/// speaks for its block. `names` must take objects from the plan.
pub(crate) fn disagreement(names: Names<'_, '_>, keeps_values: impl Fn(&str) -> bool) -> Option<String> {
    let (plan, root) = (names.plan, names.graph.root());
    if plan.from_text || plan.partial || plan.errored || root.call.module.summary {
        return None;
    }
    let output = plan.outputs.iter().find(|(name, change)| {
        let Some(block) = root.block(&format!("output.{name}")).filter(|block| !block.sets("type")) else {
            return false;
        };
        differs(&names.evaluate(root, block, "value"), change, &AttrPath::default())
    });
    if let Some((name, _)) = output {
        return Some(format!("output.{name}"));
    }
    let mut seen = HashSet::default();
    names.graph.placed().find_map(|(change, place)| {
        let resource = &plan[change];
        let is_compared =
            resource.mode == Mode::Managed && resource.deposed.is_none() && keeps_values(&resource.resource_type);
        let block = place.block().filter(|block| is_compared && block.span.is_some() && seen.insert(block.span))?;
        let is_wrong = |name: &&String| differing_argument(names, place, &resource.change, name);
        let ignores_any = block.nested("lifecycle").any(|lifecycle| lifecycle.sets("ignore_changes"));
        let name = block.attributes.iter().map(|attribute| &attribute.name).filter(|_| !ignores_any).find(is_wrong)?;
        Some(format!("{}.{name}", place.qualified()))
    })
}

fn differing_argument<'e>(names: Names<'_, 'e>, place: &Place<'e>, change: &Change, name: &str) -> bool {
    names.written(place, name).is_some_and(|value| differs(&value, change, &AttrPath::attribute(name)))
}

fn differs(evaluated: &Val, change: &Change, path: &AttrPath) -> bool {
    let is_sure = !evaluated.all_marks().iter().any(|mark| matches!(mark, Mark::Guess | Mark::Summarised));
    let (after, unknown) = (change.after.parse().unwrap_or_default(), change.after_unknown.mask());
    // A meta-argument has no planned value, and an object that goes has none at all.
    let is_known = |planned: &Value, path: &AttrPath| !planned.is_null() && !unknown.touches(path);
    let planned = path.get(&after);
    if is_known(planned, path) {
        return is_sure && evaluated.resembles(planned) == Resemblance::Different;
    }
    evaluated.entries().into_iter().flatten().any(|(key, item)| {
        let path = path.child(crate::plan::path::Step::Key(key.clone()));
        is_sure && is_known(&planned[key], &path) && item.resembles(&planned[key]) == Resemblance::Different
    })
}
