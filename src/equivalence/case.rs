//! Letter case. Only ASCII is folded, since services disagree about the rest.

use serde_json::{Map, Value};

pub(crate) fn canonical(text: &str) -> Option<String> {
    Some(text.to_ascii_lowercase())
}

/// Folds the keys of every map in `value`, except a map in which two would collide.
pub(crate) fn fold_keys(value: &mut Value) {
    super::children(value).for_each(fold_keys);
    if let Value::Object(map) = value {
        let folded: Map<_, _> = map.iter().map(|(key, child)| (key.to_ascii_lowercase(), child.clone())).collect();
        if folded.len() == map.len() {
            *map = folded;
        }
    }
}
