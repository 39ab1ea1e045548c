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
        && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_' || c == b'-')
}

/// The parts of a value that are marked unknown or sensitive. The empty path marks the whole.
///
/// The paths are sorted, so those below any one path are neighbours, and a binary search finds them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Mask(Vec<AttrPath>);

impl FromIterator<AttrPath> for Mask {
    fn from_iter<I: IntoIterator<Item = AttrPath>>(paths: I) -> Self {
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort();
        paths.dedup();
        Self(paths)
    }
}

impl Mask {
    pub(crate) fn whole() -> Self {
        Self(vec![AttrPath::default()])
    }

    pub(crate) fn paths(&self) -> &[AttrPath] {
        &self.0
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&AttrPath) -> bool) {
        self.0.retain(keep);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.first().is_some_and(|path| path.0.is_empty())
    }

    /// The marked paths that are `path` or lead into it, outermost first.
    pub(crate) fn around(&self, path: &AttrPath) -> impl Iterator<Item = &AttrPath> {
        let find = |length| self.0.binary_search_by(|marked| marked.0[..].cmp(&path.0[..length])).ok();
        let lengths = if self.0.is_empty() { 0 } else { path.0.len() + 1 };
        (0..lengths).filter_map(find).map(|at| &self.0[at])
    }

    pub(crate) fn root(&self) -> Marks<'_> {
        Marks { paths: &self.0, depth: 0 }
    }

    pub(crate) fn at(&self, path: &AttrPath) -> Marks<'_> {
        path.0.iter().fold(self.root(), Marks::child)
    }

    /// Whether all of the value at `path` is marked.
    pub(crate) fn covers(&self, path: &AttrPath) -> bool {
        self.at(path).is_whole()
    }

    /// Whether any of the value at `path` is marked.
    pub(crate) fn touches(&self, path: &AttrPath) -> bool {
        !self.at(path).is_empty()
    }

    /// The marks of the value at `path`, relative to it.
    pub(crate) fn under(&self, path: &AttrPath) -> Self {
        self.at(path).to_mask()
    }

    pub(crate) fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => self,
            (true, _) => other,
            _ => self.0.into_iter().chain(other.0).collect(),
        }
    }
}

/// A mask as seen from one part of the value, for walking down it with no copies.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks<'m> {
    /// Those that lead into the part. The first may end above it.
    paths: &'m [AttrPath],
    depth: usize,
}

impl<'m> Marks<'m> {
    pub(crate) fn is_empty(self) -> bool {
        self.paths.is_empty()
    }

    pub(crate) fn is_whole(self) -> bool {
        self.paths.first().is_some_and(|path| path.0.len() <= self.depth)
    }

    pub(crate) fn child(self, step: &Step) -> Self {
        let paths = if self.is_empty() || self.is_whole() { self.paths } else { self.through(step) };
        Self { paths, depth: self.depth + 1 }
    }

    fn through(self, step: &Step) -> &'m [AttrPath] {
        let paths = &self.paths[self.paths.partition_point(|path| path.0[self.depth] < *step)..];
        &paths[..paths.partition_point(|path| path.0[self.depth] == *step)]
    }

    /// The step to each mark below a part that is not marked whole.
    pub(crate) fn steps(self) -> impl Iterator<Item = &'m Step> {
        self.paths.iter().filter_map(move |path| path.0.get(self.depth))
    }

    pub(crate) fn to_mask(self) -> Mask {
        if self.is_whole() {
            return Mask::whole();
        }
        Mask(self.paths.iter().map(|path| AttrPath(path.0[self.depth..].to_vec())).collect())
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

    proptest::proptest! {
        #[test]
        fn searching_a_mask_agrees_with_reading_all_of_it(marked in proptest::collection::vec("[ab01]{0,3}", 0..6), at in "[ab01]{0,3}") {
            let step = |c: char| c.to_digit(10).map_or(Step::Key(c.into()), |index| Step::Index(index as usize));
            let path = |text: &String| AttrPath(text.chars().map(step).collect());
            let mask: Mask = marked.iter().map(path).collect();
            assert_eq!(mask.covers(&path(&at)), marked.iter().any(|it| at.starts_with(it)));
            assert_eq!(mask.touches(&path(&at)), marked.iter().any(|it| at.starts_with(it) || it.starts_with(&at)));
            let below = marked.iter().filter_map(|it| it.strip_prefix(&at)).map(|rest| path(&rest.to_owned())).collect();
            assert_eq!(mask.under(&path(&at)), if mask.covers(&path(&at)) { Mask::whole() } else { below });
        }
    }
}
