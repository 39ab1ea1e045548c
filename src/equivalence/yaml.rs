//! YAML documents: layout, key order, quoting and ordinary comments.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::json::visit_scalars;

/// The scanner's work on each token grows with the brackets that are open around it.
const MOST_OPEN_BRACKETS: usize = 512;
/// How many times its own size aliases may make a document.
const MOST_EXPANSION: usize = 8;

/// Reads one mapping or sequence. Refuses tags, merge keys, repeated or non-string keys, comments that a program
/// reads, and numbers whose spelling would be lost (`1.10`).
pub(crate) fn parse(text: &str) -> Option<Value> {
    if let Some(document) = super::json::parse_verbatim(text) {
        return Some(document);
    }
    let mut words = text.split(|c: char| c.is_whitespace() || ",[]{}".contains(c));
    if text.lines().any(is_directive)
        || words.any(|word| word.starts_with("!!") || word.starts_with("!<") || word == "!" || is_lossy(word))
    {
        return None;
    }
    read_within_limits(text, true)
}

/// Reads a mapping or sequence that is only to be shown, so that what other readers would make of it does not matter.
pub(crate) fn parse_loosely(text: &str) -> Option<Value> {
    read_within_limits(text, false)
}

fn read_within_limits(source: &str, is_exact: bool) -> Option<Value> {
    if may_nest_too_deeply(source) {
        return None;
    }
    let room = &Cell::new(MOST_EXPANSION * source.len().max(4096));
    let document = Node { source, is_exact, room }.deserialize(yaml_serde::Deserializer::from_str(source)).ok()?;
    (document.is_object() || document.is_array()).then_some(document)
}

/// A closing bracket after a quote, a comment or a tag may be mere text, so it is taken to close nothing before it.
fn may_nest_too_deeply(text: &str) -> bool {
    let (mut open, mut closable) = (0, 0);
    text.bytes().any(|byte| {
        match byte {
            b'[' | b'{' => (open, closable) = (open + 1, closable + 1),
            b']' | b'}' if closable > 0 => (open, closable) = (open - 1, closable - 1),
            b'"' | b'\'' | b'#' | b'!' => closable = 0,
            _ => {}
        }
        open > MOST_OPEN_BRACKETS
    })
}

/// Such as `#cloud-config`, `#!/bin/sh`, `#@ load(...)`, `## template: jinja` and `%YAML 1.1`.
fn is_directive(line: &str) -> bool {
    let is_tight = |comment: &str| comment.starts_with(|c: char| c.is_alphabetic() || c == '!' || c == '@');
    line.strip_prefix('#').is_some_and(is_tight) || line.starts_with("## template") || line.starts_with('%')
}

fn is_lossy(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['+', '-']);
    let is_other_base = ["0x", "0o", "0b"].iter().any(|base| unsigned.starts_with(base));
    let is_integer = word.parse::<i64>().is_ok_and(|integer| integer.to_string() == word);
    let is_numeric = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    is_other_base || is_numeric && !is_integer && word.parse::<f64>().is_ok_and(|float| format!("{float:?}") != word)
}

/// Whether YAML 1.1, which many services still read, takes this for something else when it is not quoted.
fn is_ambiguous(text: &str) -> bool {
    let is_date_or_number = text.trim_start_matches(['+', '-', '.', '_']).starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_hexdigit() || "_:-+.,TtZXxOoPp ".contains(c))
        && text.matches('.').count() < 2;
    is_date_or_number
        || ["y", "n", "yes", "no", "on", "off", "<<", "="].iter().any(|word| text.eq_ignore_ascii_case(word))
}

#[derive(Clone, Copy)]
struct Node<'s> {
    source: &'s str,
    is_exact: bool,
    /// What is left of the size that the document may have, counting nodes and the bytes of strings.
    room: &'s Cell<usize>,
}

impl Node<'_> {
    fn take_room<E: Error>(self, size: usize) -> Result<(), E> {
        self.room.set(self.room.get().checked_sub(size).ok_or_else(|| E::custom("aliases make it too large"))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.take_room(1)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("YAML without tags")
    }

    visit_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64));

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.take_room(text.len()).map(|()| text.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<Value, E> {
        serde_json::Number::from_f64(float).map(Value::Number).ok_or_else(|| E::custom("not finite"))
    }

    /// Text borrowed from the source shows whether it was quoted.
    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Value, E> {
        let end = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr()).wrapping_add(text.len());
        let is_quoted = self.source.get(end..).is_some_and(|rest| rest.starts_with(['"', '\'']));
        if self.is_exact && !is_quoted && is_ambiguous(text) {
            return self.visit_str(&format!("\0unquoted {text}"));
        }
        self.visit_str(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, value)) = entries.next_entry_seed(self, self)? {
            let Value::String(key) = key else { return Err(Error::custom("key is not a string")) };
            // Readers differ on whether a merge overrides the keys above it.
            if key == "\0unquoted <<" {
                return Err(Error::custom("merge key"));
            }
            if map.insert(key, value).is_some() {
                return Err(Error::custom("repeated key"));
            }
        }
        Ok(map.into())
    }
}
