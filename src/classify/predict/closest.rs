//! The closest that a partly unknown value can come to the old one.
//!
//! If even that is a change, the value certainly changes. A wrong pairing errs towards a change.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::source::eval::{Data, Mark, Resemblance, Val};

/// Pairing is quadratic, so longer lists are paired by position.
const LONGEST_PAIRED_LIST: usize = 256;

/// `predicted`, with each hole filled by the old value that stands where it does.
pub(in crate::classify) fn closest(predicted: &Val, old: &Value) -> Value {
    if predicted.is_concrete() {
        return predicted.sketch();
    }
    if let Some(inner) = predicted.document() {
        let old = old.as_str().and_then(crate::json::value).unwrap_or_default();
        return closest(&inner, &old).to_string().into();
    }
    match (predicted.entries(), predicted.items()) {
        (Some(entries), _) => entries.iter().map(|(key, item)| (key, closest(item, &old[key]))).collect(),
        (_, Some(items)) => closest_list(items, old.as_array().map_or(std::slice::from_ref(old), Vec::as_slice)),
        _ if !old.is_null() && predicted.resembles(old) != Resemblance::Different => old.clone(),
        _ => predicted.sketch(),
    }
}

fn closest_list(items: &[Val], olds: &[Value]) -> Value {
    if items.len().max(olds.len()) > LONGEST_PAIRED_LIST {
        return items
            .iter()
            .enumerate()
            .map(|(at, item)| closest(item, olds.get(at).unwrap_or(&Value::Null)))
            .collect();
    }
    let mut unclaimed: Vec<_> = olds.iter().map(|old| (old, scalars(old))).collect();
    let mut partners = vec![olds.first().unwrap_or(&Value::Null); items.len()];
    // What is known in full claims its partner first, and a bare hole last.
    let mut order: Vec<_> = (0..items.len()).filter(|at| !is_any_statements(&items[*at])).collect();
    order.sort_by_key(|at| (!items[*at].is_concrete(), matches!(items[*at].data, Data::Unknown)));
    for at in order {
        let own = scalars(&items[at].sketch());
        let distance = |(old, theirs): &(&Value, BTreeSet<String>)| {
            (items[at].resembles(old) == Resemblance::Different, own.symmetric_difference(theirs).count())
        };
        if let Some(nearest) = (0..unclaimed.len()).min_by_key(|candidate| distance(&unclaimed[*candidate])) {
            partners[at] = unclaimed.remove(nearest).0;
        }
    }
    let paired = items.iter().zip(partners).filter(|(item, _)| !is_any_statements(item));
    let rest = unclaimed.into_iter().map(|(old, _)| old.clone()).filter(|_| items.iter().any(is_any_statements));
    paired.map(|(item, old)| closest(item, old)).chain(rest).collect()
}

/// A whole policy document that is merged in, and not known.
fn is_any_statements(item: &Val) -> bool {
    matches!(item.data, Data::Unknown) && item.own_marks().contains(&Mark::Policy)
}

fn scalars(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(entries) => entries.values().flat_map(scalars).collect(),
        scalar => [scalar.to_string()].into(),
    }
}
