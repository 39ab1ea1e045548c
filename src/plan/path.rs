//! Paths to values inside a resource, and sets of them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl Step {
    pub(crate) fn get<'v>(&self, value: &'v Value) -> &'v Value {
        match self {
            Self::Key(key) => &value[key],
            Self::Index(index) => &value[*index],
        }
    }

    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::String(key) => Some(Self::Key(key.clone())),
            other => Some(Self::Index(usize::try_from(other.as_u64()?).ok()?)),
        }
    }
}

/// Displays as `ignore_changes` spells it: `client_authentication[0].tls`, `tags["Key"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AttrPath(pub(crate) Vec<Step>);

impl AttrPath {
    pub(crate) fn attribute(name: &str) -> Self {
        Self(vec![Step::Key(name.to_owned())])
    }

    /// The top-level attribute or block that the path is in.
    pub(crate) fn root(&self) -> &str {
        match self.0.first() {
            Some(Step::Key(name)) => name,
            _ => "",
        }
    }

    pub(crate) fn keys(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None })
    }

    /// Blocks are lists, so a key straight after a key belongs to a map.
    pub(crate) fn is_map_entry(&self) -> bool {
        matches!(self.0[..], [.., Step::Key(_), Step::Key(_)])
    }

    pub(crate) fn child(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(crate) fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// The value at this path, or null.
    pub(crate) fn get<'v>(&self, value: &'v Value) -> &'v Value {
        self.0.iter().fold(value, |value, step| step.get(value))
    }
}

impl fmt::Display for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut previous = None;
        for step in &self.0 {
            // Blocks are lists, so a key straight after a key belongs to a map.
            match (previous, step) {
                (_, Step::Index(index)) => write!(f, "[{index}]")?,
                (None, Step::Key(key)) if is_identifier(key) => f.write_str(key)?,
                (Some(&Step::Index(_)), Step::Key(key)) if is_identifier(key) => write!(f, ".{key}")?,
                (_, Step::Key(key)) if is_identifier(key) => write!(f, r#"["{key}"]"#)?,
                (_, Step::Key(key)) => write!(f, "[{}]", Value::from(key.as_str()))?,
            }
            previous = Some(step);
        }
        Ok(())
    }
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// The parts of a value that are marked unknown or sensitive. The empty path marks the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub(crate) Vec<AttrPath>);

impl Mask {
    pub(crate) fn whole() -> Self {
        Self(vec![AttrPath::default()])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.iter().any(|path| path.0.is_empty())
    }

    /// Whether all of the value at `path` is marked.
    pub(crate) fn covers(&self, path: &AttrPath) -> bool {
        self.0.iter().any(|marked| path.starts_with(marked))
    }

    /// Whether any of the value at `path` is marked.
    pub(crate) fn touches(&self, path: &AttrPath) -> bool {
        self.0.iter().any(|marked| marked.overlaps(path))
    }

    /// The marks of the value at `path`, relative to it.
    pub(crate) fn under(&self, path: &AttrPath) -> Self {
        if self.covers(path) {
            return Self::whole();
        }
        let inner = self.0.iter().filter_map(|marked| marked.0.strip_prefix(path.0.as_slice()));
        Self(inner.map(|steps| AttrPath(steps.to_vec())).collect())
    }

    pub(crate) fn union(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self.0.sort();
        self.0.dedup();
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn paths_are_spelled_as_ignore_changes_takes_them() {
        let mask =
            Mask::deserialize(&json!({"auth": [{"tls": true}], "tags": {"a b": true, "Name": true}, "x": false}))
                .unwrap();
        let spelled: Vec<_> = mask.0.iter().map(ToString::to_string).collect();
        assert_eq!(spelled, ["auth[0].tls", r#"tags["Name"]"#, r#"tags["a b"]"#]);
    }

    #[test]
    fn a_mark_covers_everything_below_it() {
        let mask = Mask::deserialize(&json!({"a": true, "b": {"c": true}})).unwrap();
        assert!(mask.under(&AttrPath::attribute("a").child(Step::Index(3))).is_whole());
        assert_eq!(mask.under(&AttrPath::attribute("b")), Mask(vec![AttrPath::attribute("c")]));
        assert!(!mask.covers(&AttrPath::attribute("b")));
    }
}
