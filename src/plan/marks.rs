//! Reads Terraform's form of a mask: the value's own shape, with `true` where it is marked.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::path::{AttrPath, Mask, Step};

/// A quick look, which a key can fool into saying yes.
pub(super) fn may_mark(marks: &str) -> bool {
    static TRUE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("true"));
    TRUE.find(marks.as_bytes()).is_some()
}

impl<'de> Deserialize<'de> for Mask {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut walk = Walk::default();
        (&mut walk).deserialize(deserializer)?;
        Ok(walk.marked.into_iter().collect())
    }
}

/// Most of the shape is unmarked, so only the paths that end in `true` are copied out.
#[derive(Default)]
struct Walk<'de> {
    path: Vec<BorrowedStep<'de>>,
    marked: Vec<AttrPath>,
}

enum BorrowedStep<'de> {
    Key(Key<'de>),
    Index(usize),
}

/// Transparent, since serde_json hands over a fraction as a map whose key can only be read as a string.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for &mut Walk<'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("marks")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, is_marked: bool) -> Result<(), E> {
        let steps = self.path.iter().map(|step| match step {
            BorrowedStep::Key(key) => Step::Key(key.0.to_string()),
            BorrowedStep::Index(index) => Step::Index(*index),
        });
        self.marked.extend(is_marked.then(|| AttrPath(steps.collect())));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0.. {
            self.path.push(BorrowedStep::Index(index));
            let item = items.next_element_seed(&mut *self)?;
            self.path.pop();
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key()? {
            self.path.push(BorrowedStep::Key(key));
            entries.next_value_seed(&mut *self)?;
            self.path.pop();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::plan::Raw;

    fn marked(json: &str) -> Vec<String> {
        serde_json::from_str::<Raw>(json).unwrap().mask().paths().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn paths_come_sorted_and_unescaped() {
        let marks = r#"{"z": [false, null, {"k": true}], "tags": {"a\u003cb": true}, "m": {}, "n": 1, "s": "true"}"#;
        assert_eq!(marked(marks), [r#"tags["a<b"]"#, "z[2].k"]);
    }

    #[test]
    fn no_kind_of_number_is_a_mark() {
        assert_eq!(marked(r#"{"a": -1, "b": 1.5, "c": 123456789012345678901234567890, "d": true}"#), ["d"]);
    }

    #[test]
    fn marks_that_cannot_be_read_mark_everything() {
        assert_eq!(marked(&format!("{}true{}", "[".repeat(200), "]".repeat(200))), [""]);
    }
}
