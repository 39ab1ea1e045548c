//! Ways in which two values can mean the same. Each is unsafe somewhere, so only a rule makes one a proof.
//!
//! A `canonical` function gives one spelling to all values of a meaning, and a `same` function relates two spellings.
//! Both refuse what they do not fully understand.

pub(crate) mod arn;
pub(crate) mod case;
pub(crate) mod cidr;
pub(crate) mod digest;
pub(crate) mod dns;
pub(crate) mod duration;
pub(crate) mod empty;
pub(crate) mod json;
pub(crate) mod number;
pub(crate) mod order;
pub(crate) mod pem;
mod policy;
pub(crate) mod quantity;
pub(crate) mod self_link;
#[cfg(test)]
mod tests;
pub(crate) mod timestamp;
pub(crate) mod version;
pub(crate) mod whitespace;
pub(crate) mod xml;
pub(crate) mod yaml;

pub(crate) use policy::same_policy;
use serde_json::Value;

/// The elements of a list or the values of a map.
pub(crate) fn children(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    let (items, map) = match value {
        Value::Array(items) => (&mut items[..], None),
        Value::Object(map) => (&mut [][..], Some(map)),
        _ => (&mut [][..], None),
    };
    items.iter_mut().chain(map.into_iter().flat_map(serde_json::Map::values_mut))
}

/// Everything in `value`, at any depth, that is neither list nor map.
pub(crate) fn scalars(value: &mut Value) -> Vec<&mut Value> {
    fn gather<'v>(value: &'v mut Value, found: &mut Vec<&'v mut Value>) {
        if value.is_array() || value.is_object() {
            children(value).for_each(|child| gather(child, found));
        } else {
            found.push(value);
        }
    }
    let mut found = Vec::new();
    gather(value, &mut found);
    found
}

/// A string, number or boolean as text.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
