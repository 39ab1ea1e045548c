//! JSON documents: layout, key order, escapes and the spelling of numbers.

use serde_json::Value;

/// Reads an object or an array, with its numbers as they are spelled. Refuses a repeated key, since services differ
/// on which one wins.
pub(super) fn parse_verbatim(text: &str) -> Option<Value> {
    let text = Some(text).filter(|text| text.trim_start().starts_with(['{', '[']))?;
    crate::json::parse(text).ok().filter(|parsed| !parsed.repeats_a_key).map(|parsed| parsed.value)
}

/// Also gives each number one spelling.
pub(crate) fn parse(text: &str) -> Option<Value> {
    let mut document = parse_verbatim(text)?;
    for scalar in super::scalars(&mut document) {
        let respelled = scalar.as_number().and_then(|number| super::number::canonical(number.as_str())?.parse().ok());
        if let Some(number) = respelled {
            *scalar = Value::Number(number);
        }
    }
    Some(document)
}
