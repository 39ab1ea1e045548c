//! Lists whose order means nothing.

use serde_json::Value;

pub(crate) fn sort(value: &mut Value) {
    if let Value::Array(items) = value {
        items.sort_by_cached_key(Value::to_string);
    }
}

/// Repeats mean nothing either.
pub(crate) fn sort_set(value: &mut Value) {
    sort(value);
    if let Value::Array(items) = value {
        items.dedup();
    }
}

pub(crate) fn sort_deep(value: &mut Value) {
    super::children(value).for_each(sort_deep);
    sort(value);
}

/// Elements with the same key keep their order, since the last of them may win.
pub(crate) fn sort_by(value: &mut Value, key: &str) {
    if let Value::Array(items) = value {
        items.sort_by_cached_key(|item| item[key].to_string());
    }
}

/// A list of one against its element, at any depth.
pub(crate) fn unwrap_singletons(value: &mut Value) {
    super::children(value).for_each(unwrap_singletons);
    if let Some([only]) = value.as_array_mut().map(Vec::as_mut_slice) {
        *value = only.take();
    }
}
