//! Builds values from JSON text.
//!
//! serde_json's own builder adds an object's entries one by one, which is slow, and takes an object whose first key is
//! one of its private names for something else, such as a number.

use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

/// A map of more is built faster at once.
const FEW_ENTRIES: usize = 6;

pub(crate) struct Parsed {
    pub(crate) value: Value,
    /// The value has the last of them.
    pub(crate) repeats_a_key: bool,
}

/// Fails on nesting deeper than 128 levels.
pub(crate) fn parse(text: &str) -> serde_json::Result<Parsed> {
    parse_only(text, &|_| true)
}

/// For text that may be a document.
pub(crate) fn value(text: &str) -> Option<Value> {
    parse(text).ok().map(|parsed| parsed.value)
}

/// If the text is an object, only its entries with a wanted key.
pub(crate) fn parse_only(text: &str, is_wanted: &dyn Fn(&str) -> bool) -> serde_json::Result<Parsed> {
    let is_wanted = text.starts_with('{').then_some(is_wanted);
    let mut builder =
        Builder { is_wanted, entries: Vec::with_capacity(16), repeats_a_key: false, has_read_digits: false };
    let mut reader = Deserializer::from_str(text);
    let value = builder.deserialize(&mut reader)?;
    reader.end().map(|()| Parsed { value, repeats_a_key: builder.repeats_a_key })
}

struct Builder<'w> {
    /// The outermost object takes it.
    is_wanted: Option<&'w dyn Fn(&str) -> bool>,
    /// Of the objects that are open.
    entries: Vec<(String, Value)>,
    repeats_a_key: bool,
    has_read_digits: bool,
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// The methods of a visitor that take a scalar as it is.
macro_rules! visit_scalars {
    ($($visit:ident($kind:ty)),*) => {$(
        fn $visit<E>(self, scalar: $kind) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}
pub(crate) use visit_scalars;

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    visit_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// serde_json hands over any other number as a map around its digits, which are the only string that it owns.
    fn visit_string<E: Error>(self, digits: String) -> Result<Value, E> {
        self.has_read_digits = true;
        digits.parse().map(Value::Number).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            list.push(item);
        }
        Ok(Value::Array(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (is_wanted, start) = (self.is_wanted.take(), self.entries.len());
        while let Some(key) = entries.next_key::<String>()? {
            if is_wanted.is_some_and(|is_wanted| !is_wanted(&key)) {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = entries.next_value_seed(&mut *self)?;
            if std::mem::take(&mut self.has_read_digits) {
                return Ok(value);
            }
            self.entries.push((key, value));
        }
        let (count, mut object) = (self.entries.len() - start, Map::new());
        match self.entries.drain(start..) {
            few if count <= FEW_ENTRIES => object.extend(few),
            many => object = many.collect(),
        }
        self.repeats_a_key |= object.len() < count;
        Ok(Value::Object(object))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_parses_to_what_serde_json_does() {
        let deep = |levels| format!(r#"{{"a": {}{}}}"#, "[".repeat(levels), "]".repeat(levels));
        let numbers = r#"[1.50, -0, -1, 1e999, 18446744073709551616, {"a": 0.1, "b": "0.1", "c": "\u0031"}]"#;
        let others = [r#"{"b": 1.50, "a": {"c": []}, "b": 2}"#, "{}", "[{}]", r#"{"a": "\ud800"}"#, "0.5", "1 2", ""];
        let many = r#"{"g": 1, "f": 2, "e": 3, "d": {"x": 1}, "c": 5, "g": 6, "a": 7}"#;
        for json in others.into_iter().chain([numbers, many, &deep(126), &deep(127)]) {
            assert_eq!(parse(json).ok().map(|it| it.value), serde_json::from_str(json).ok(), "{json}");
        }
    }

    #[test]
    fn an_object_stays_one_whatever_its_key() {
        for key in ["$serde_json::private::Number", "$serde_json::private::RawValue"] {
            let list = json!([{key: "1"}, {key: 1.5}]);
            assert_eq!(parse(&list.to_string()).unwrap().value, list);
        }
    }

    #[test]
    fn only_the_outermost_object_is_filtered() {
        let only_a = |json| parse_only(json, &|key| key == "a").unwrap().value;
        assert_eq!(only_a(r#"{"a": {"b": 1}, "b": 2}"#), json!({"a": {"b": 1}}));
        assert_eq!(only_a(r#"[{"b": 1}]"#), json!([{"b": 1}]));
        assert_eq!(only_a("1.5"), json!(1.5));
    }

    #[test]
    fn a_repeated_key_is_noticed_at_any_depth() {
        assert!(parse(r#"[{"a": {"b": 1, "c": 1, "\u0062": 1}}]"#).unwrap().repeats_a_key);
        assert!(!parse(r#"{"a": {"a": 1}}"#).unwrap().repeats_a_key);
    }
}
