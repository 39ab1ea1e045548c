//! A JSON value as its file spells it.

use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json;

/// The name under which serde_json hands over a value's text, once it has checked it.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// What `&RawValue` gives. That checks the text a second time, and most of a plan is read this way.
#[derive(Clone, Copy)]
pub(crate) struct Verbatim<'a>(pub(crate) &'a str);

/// Absent reads as null.
impl Default for Verbatim<'_> {
    fn default() -> Self {
        Self("null")
    }
}

impl Verbatim<'_> {
    /// Fails on nesting deeper than 128 levels.
    pub(crate) fn parse(self) -> serde_json::Result<Value> {
        json::parse(self.0).map(|parsed| parsed.value)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Verbatim<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_VALUE, Text).map(Self)
    }
}

struct Text;

impl<'de> Visitor<'de> for Text {
    type Value = &'de str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut wrapper: M) -> Result<&'de str, M::Error> {
        wrapper.next_entry()?.map(|(IgnoredAny, text)| text).ok_or_else(|| Error::custom("no text"))
    }

    /// The name is not part of serde_json's promise, and a version that does not know it comes here.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<&'de str, D::Error> {
        <&RawValue>::deserialize(value).map(RawValue::get)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_and_refuses_what_a_raw_value_does() {
        for json in
            [r#" {"a" : [1.50, "\"}"]} "#, "null", "1e999", r#"{"a":}"#, "[1,]", "\"\u{1}\"", r#""\x""#, "[1", ""]
        {
            let reader = || serde_json::Deserializer::from_str(json);
            let expected = <&RawValue>::deserialize(&mut reader()).ok().map(RawValue::get);
            assert_eq!(Verbatim::deserialize(&mut reader()).ok().map(|it| it.0), expected);
            assert_eq!(reader().deserialize_newtype_struct("another name", Text).ok(), expected);
        }
    }
}
