//! Values that change only because their resource does.

use serde_json::Value;

use super::Outcome;
use crate::classify::case::{Case, Configured, Subject};
use crate::classify::context::Cx;
use crate::classify::opinion::{Answer, Opinion, require};
use crate::classify::prepare::Preparer;
use crate::equivalence::empty::is_empty;
use crate::knowledge::{Merged, TRAITS};
use crate::plan::leaves::Leaf;
use crate::plan::path::{AttrPath, Step};
use crate::source::eval::is_blank;

/// A computed attribute that shows what another leaf already does.
pub(super) fn repeated(_: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    let resource_type = &case.resource.resource_type;
    let is_copy = if leaf.unknown.is_empty() {
        TRAITS.merged(resource_type).is_some_and(|merged| repeats_tag(case, leaf, merged))
    } else {
        TRAITS.copied_from(resource_type, leaf.path.root()).is_some()
    };
    require(is_copy, "It repeats no other attribute.")?;
    Ok(Answer::Follows.into())
}

/// A tag's change shows both among a resource's own tags and among all of them.
fn repeats_tag(case: &Case<'_, '_>, leaf: &Leaf, merged: &Merged) -> bool {
    let sides = |name: &str| {
        let sides = [&case.values.before, &case.values.after];
        sides.map(|side| leaf.path.0.iter().skip(1).fold(&side[name], |value, step| step.get(value)))
    };
    if leaf.path.root() == merged.attribute {
        return sides(&merged.own) == [&leaf.before, &leaf.after];
    }
    // Where a default has a new value, the refresh takes the old one for the resource's own.
    let [old, new] = sides(&merged.attribute);
    leaf.path.root() == merged.own && leaf.after.is_null() && *old == leaf.before && new.is_string() && new != old
}

pub(super) fn unless_ruled(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    require(leaf.found.is_none(), "A rule knows this diff, and is asked first.")?;
    unset_against_zero(cx, case, leaf)
}

/// Providers store "not set" as null in one place and as a zero value in another.
pub(super) fn unset_against_zero(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Subject<'_>) -> Outcome {
    require(!leaf.forces_replacement, "It forces the replacement.")?;
    require(!case.is_untyped(), "No schema converts this resource's values.")?;
    require(!leaf.path.is_map_entry(), "An entry of a map is there or not: an empty tag is still a tag.")?;
    // A replacement is planned from the configuration alone, without what the service filled in.
    let is_forgotten = case.is_replaced()
        && ((is_blank(&leaf.before) && leaf.after.is_null())
            || (is_empty(&leaf.after) && !case.sets(&leaf.path) && is_providers_own(cx, case, leaf)));
    if is_forgotten {
        return Ok(Answer::Follows.into());
    }
    let is_empty_flip = is_empty(&leaf.before) && is_empty(&leaf.after);
    let is_filled_in = leaf.before.is_null() && is_blank(&leaf.after) && leaf.path.0.len() > 1;
    require(is_empty_flip || is_filled_in, "At least one side holds a value.")?;
    match (case.configured(&leaf.path), is_empty_flip) {
        (Configured::Yes, false) => Err("The code sets this value.".into()),
        (Configured::Yes, true) | (Configured::Unsure, false) => Ok(Answer::FollowsInDoubt.into()),
        _ => Ok(Answer::Follows.into()),
    }
}

/// An unknown that the code does not set.
pub(super) fn left_to_provider<'e>(cx: &Cx<'e>, case: &Case<'_, 'e>, leaf: &Subject<'_>) -> Outcome {
    require(leaf.predicted(cx, case).is_none(), "The code sets it.")?;
    let is_left = match case.configured(&leaf.path) {
        Configured::No => true,
        Configured::Unsure => is_providers_own(cx, case, leaf),
        // The code sets it in another of several blocks.
        Configured::Yes => case.has_source(),
    };
    require(is_left, super::predicted::NO_SOURCE)?;
    Ok(unset(cx, case, leaf))
}

/// An unknown that the code leaves unset. An update keeps what an argument once gave it, but a replacement does not.
pub(super) fn unset(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf) -> Opinion {
    if case.is_replaced() && !loses_nothing(cx, case, &leaf.path, &leaf.before) {
        return Opinion::from(Answer::FollowsInDoubt).noting("It may be an argument that was deleted from the code.");
    }
    Answer::Follows.into()
}

/// Whether all of an old value is blank, or the provider's own.
fn loses_nothing(cx: &Cx<'_>, case: &Case<'_, '_>, path: &AttrPath, old: &Value) -> bool {
    let inside = |step, old| loses_nothing(cx, case, &path.child(step), old);
    is_blank(old)
        || is_generated_name(case, path, old)
        || Preparer::new(cx.inputs).is_providers_own(case.change, case.values, path)
        || match old {
            Value::Array(items) => items.iter().enumerate().all(|(at, item)| inside(Step::Index(at), item)),
            Value::Object(entries) => entries.iter().all(|(key, item)| inside(Step::Key(key.clone()), item)),
            _ => false,
        }
}

/// A `name` that the provider made from a `name_prefix`, which stays. Providers refuse code that sets both.
fn is_generated_name(case: &Case<'_, '_>, path: &AttrPath, old: &Value) -> bool {
    let sibling = format!("{}_prefix", path.root());
    let [was, stays] = [&case.values.before, &case.values.after].map(|side| side[&sibling].as_str());
    let prefix = stays.filter(|prefix| path.0.len() == 1 && !prefix.is_empty() && was == stays);
    prefix.zip(old.as_str()).is_some_and(|(prefix, name)| name.starts_with(prefix))
}

fn is_providers_own(cx: &Cx<'_>, case: &Case<'_, '_>, leaf: &Leaf) -> bool {
    Preparer::new(cx.inputs).is_providers_own(case.change, case.values, &leaf.path)
}
