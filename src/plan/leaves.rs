//! Splits a change into the values that differ.

use foldhash::HashSet;
use serde_json::Value;

use super::path::{AttrPath, Marks, Mask, Step};
use super::{Change, HIDDEN_AFTER, HIDDEN_BEFORE};
use crate::equivalence::empty::is_empty;

/// One change, parsed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values {
    pub(crate) before: Value,
    /// Null, or absent, wherever `unknown` marks it.
    pub(crate) after: Value,
    pub(crate) unknown: Mask,
    pub(crate) before_sensitive: Mask,
    pub(crate) after_sensitive: Mask,
    pub(crate) replace_paths: Vec<AttrPath>,
}

/// A value that differs. Maps and objects are split by key, and lists of objects by position while the elements
/// stay in place. Any other list is one leaf, since a set's elements have no address.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Leaf {
    pub(crate) path: AttrPath,
    pub(crate) before: Value,
    pub(crate) after: Value,
    /// The parts of `after` that are known only after apply.
    pub(crate) unknown: Mask,
    /// The parts that either side marks sensitive.
    pub(crate) sensitive: Mask,
    pub(crate) forces_replacement: bool,
}

impl Leaf {
    /// Whether it is known to go from one kind of nothing to another.
    pub(crate) fn is_empty_flip(&self) -> bool {
        self.unknown.is_empty() && is_empty(&self.before) && is_empty(&self.after)
    }

    /// Whether a text plan hides either side.
    pub(crate) fn is_hidden(&self) -> bool {
        self.before == HIDDEN_BEFORE || self.after == HIDDEN_AFTER
    }
}

impl Values {
    pub(crate) fn of(change: &Change) -> serde_json::Result<Self> {
        Ok(Self {
            before: change.before.parse()?,
            after: change.after.parse()?,
            unknown: change.after_unknown.mask(),
            before_sensitive: change.before_sensitive.mask(),
            after_sensitive: change.after_sensitive.mask(),
            replace_paths: change.replace_paths.clone(),
        })
    }

    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.whole().split(&mut AttrPath::default(), &mut leaves);
        let forced: Mask = self.replace_paths.iter().cloned().collect();
        leaves.iter_mut().for_each(|leaf| leaf.forces_replacement = forced.touches(&leaf.path));
        leaves
    }

    /// The leaf at `path`, whether or not it differs.
    pub(crate) fn leaf(&self, path: &AttrPath) -> Leaf {
        let part = path.0.iter().fold(self.whole(), Part::child);
        Leaf { forces_replacement: self.forces_replacement(path), ..part.leaf(path) }
    }

    pub(crate) fn forces_replacement(&self, path: &AttrPath) -> bool {
        self.replace_paths.iter().any(|forced| forced.overlaps(path))
    }

    fn whole(&self) -> Part<'_> {
        let sensitive = [self.before_sensitive.root(), self.after_sensitive.root()];
        Part { before: &self.before, after: &self.after, unknown: self.unknown.root(), sensitive }
    }
}

/// A change at one path.
#[derive(Clone, Copy)]
struct Part<'v> {
    before: &'v Value,
    after: &'v Value,
    unknown: Marks<'v>,
    sensitive: [Marks<'v>; 2],
}

impl Part<'_> {
    fn child(self, step: &Step) -> Self {
        Self {
            before: step.get(self.before),
            after: step.get(self.after),
            unknown: self.unknown.child(step),
            sensitive: self.sensitive.map(|marks| marks.child(step)),
        }
    }

    fn leaf(self, path: &AttrPath) -> Leaf {
        Leaf {
            path: path.clone(),
            before: self.before.clone(),
            after: self.after.clone(),
            unknown: self.unknown.to_mask(),
            sensitive: self.sensitive[0].to_mask().union(self.sensitive[1].to_mask()),
            forces_replacement: false,
        }
    }

    fn split(self, path: &mut AttrPath, leaves: &mut Vec<Leaf>) {
        let found = leaves.len();
        // The keys of a sensitive map are as secret as its values.
        let is_secret = !path.0.is_empty() && self.sensitive.iter().any(|marks| marks.is_whole());
        for step in if is_secret || self.unknown.is_whole() { Vec::new() } else { self.steps() } {
            let child = self.child(&step);
            path.0.push(step);
            child.split(path, leaves);
            path.0.pop();
        }
        if leaves.len() == found && (!self.unknown.is_empty() || self.before != self.after) {
            leaves.push(self.leaf(path));
        }
    }

    /// The children that may differ; none if the value is a leaf.
    fn steps(self) -> Vec<Step> {
        let unknown = self.unknown.steps();
        let mut steps: Vec<_> = match (self.before, self.after) {
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                let unknown = unknown.filter(|step| matches!(step, Step::Key(_)));
                changed_keys(self.before, self.after)
                    .into_iter()
                    .cloned()
                    .map(Step::Key)
                    .chain(unknown.cloned())
                    .collect()
            }
            (Value::Array(old), Value::Array(new)) if stay_in_place(old, new) => {
                let unknown = unknown.filter(|step| matches!(step, Step::Index(at) if *at < old.len()));
                (0..old.len()).filter(|at| old[*at] != new[*at]).map(Step::Index).chain(unknown.cloned()).collect()
            }
            _ => Vec::new(),
        };
        steps.sort();
        steps.dedup();
        steps
    }
}

/// Maps are sorted, so one pass pairs their entries. An absent entry is null.
fn changed_keys<'v>(before: &'v Value, after: &'v Value) -> Vec<&'v String> {
    let entries = |side: &'v Value| side.as_object().into_iter().flatten();
    let (mut changed, mut later) = (Vec::new(), entries(after).peekable());
    let if_set = |(key, value): (&'v String, &Value)| (!value.is_null()).then_some(key);
    for (key, old) in entries(before) {
        changed.extend(std::iter::from_fn(|| later.next_if(|(other, _)| *other < key)).filter_map(if_set));
        let new = later.next_if(|(other, _)| *other == key).map_or(&Value::Null, |(_, new)| new);
        changed.extend((old != new).then_some(key));
    }
    changed.extend(later.filter_map(if_set));
    changed
}

fn stay_in_place(old: &[Value], new: &[Value]) -> bool {
    if old.len() != new.len() || !old.iter().chain(new).all(Value::is_object) {
        return false;
    }
    let displaced: HashSet<_> =
        old.iter().zip(new).filter(|(was, now)| old.len() > 1 && was != now).map(|(was, _)| was).collect();
    displaced.is_empty() || !new.iter().any(|now| displaced.contains(now))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Raw;
    use serde::Deserialize;
    use serde_json::json;

    fn paths(before: Value, after: Value, unknown: Value) -> Vec<String> {
        let values = Values { before, after, unknown: Mask::deserialize(&unknown).unwrap(), ..Values::default() };
        values.leaves().iter().map(|leaf| leaf.path.to_string()).collect()
    }

    #[test]
    fn an_unknown_that_neither_side_lists_is_a_leaf() {
        assert_eq!(paths(json!({"a": 1}), json!({"a": 1}), json!({"tags": {"k": true}})), [r#"tags["k"]"#]);
    }

    #[test]
    fn keys_that_only_one_side_has_are_leaves_unless_null() {
        let (before, after) = (json!({"b": 1, "d": 1, "e": null, "f": 1}), json!({"a": 1, "c": null, "d": 1, "g": 1}));
        assert_eq!(paths(before, after, json!({})), ["a", "b", "f", "g"]);
    }

    #[test]
    fn a_key_that_only_gains_a_null_still_shows() {
        assert_eq!(paths(json!({"m": {}}), json!({"m": {"k": null}}), json!({})), ["m"]);
    }

    #[test]
    fn an_object_that_looks_like_the_parsers_own_number_is_no_number() {
        let before = json!({"env": {"$serde_json::private::Number": "1"}});
        let change = Change { before: Raw::owned(&before), after: Raw::owned(&json!({"env": 1})), ..Change::default() };
        assert_eq!(Values::of(&change).unwrap().leaves().len(), 1);
    }

    #[test]
    fn blocks_split_by_position_unless_they_move() {
        let before = json!({"rule": [{"port": 1}, {"port": 2}]});
        assert_eq!(paths(before.clone(), json!({"rule": [{"port": 1}, {"port": 3}]}), json!({})), ["rule[1].port"]);
        assert_eq!(paths(before, json!({"rule": [{"port": 2}, {"port": 3}]}), json!({})), ["rule"]);
    }
}
