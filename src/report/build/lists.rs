//! Puts a list back together where splitting it by position has paired members that are not the same.

use foldhash::HashSet;
use serde_json::Value;

use crate::classify::JudgedLeaf;
use crate::plan::Change;
use crate::plan::leaves::Values;
use crate::plan::path::{AttrPath, Step};
use crate::report::diff::members::{IDENTIFYING_KEYS, identity};
use crate::verdict::Verdict;

/// Only real values are joined, so that no verdict is lost.
pub(super) fn rejoin(leaves: Vec<JudgedLeaf>, change: &Change) -> Vec<JudgedLeaf> {
    let mut renamed: Vec<_> = leaves.iter().filter_map(|judged| list_named_by(&judged.leaf.path)).collect();
    let Some(Ok(values)) = (!renamed.is_empty()).then(|| Values::of(change)) else { return leaves };
    renamed.sort();
    renamed.dedup();
    renamed.retain(|list| has_shifted(list.get(&values.before), list.get(&values.after)));
    let outermost = |judged: &JudgedLeaf| {
        let steps = &judged.leaf.path.0;
        (1..steps.len()).find_map(|depth| renamed.binary_search_by(|list| list.0[..].cmp(&steps[..depth])).ok())
    };
    let mut joined = Vec::new();
    for inside in
        crate::report::outline::gather(leaves.into_iter().enumerate().map(|(at, it)| (outermost(&it).ok_or(at), it)))
    {
        let is_plain = |it: &JudgedLeaf| it.verdict.is_none_or(|it| it == Verdict::Real) && it.predicted.is_none();
        match outermost(&inside[0]).filter(|_| inside.iter().all(is_plain)) {
            Some(list) => {
                let most_serious = inside.into_iter().max_by_key(|it| it.verdict).unwrap_or_default();
                let leaf = values.leaf(&renamed[list]);
                joined.push(JudgedLeaf { leaf, last_applied: None, ..most_serious });
            }
            None => joined.extend(inside),
        }
    }
    joined
}

/// The list, where `path` is the name of one of its members.
fn list_named_by(path: &AttrPath) -> Option<AttrPath> {
    match &path.0[..] {
        [list @ .., Step::Index(_), Step::Key(key)] if IDENTIFYING_KEYS.contains(&key.as_str()) => {
            Some(AttrPath(list.to_vec()))
        }
        _ => None,
    }
}

/// Whether a member's name is now at another position.
fn has_shifted(before: &Value, after: &Value) -> bool {
    let [old, new] =
        [before, after].map(|side| side.as_array().into_iter().flatten().map(identity).collect::<Vec<_>>());
    let names: HashSet<_> = old.iter().flatten().collect();
    old.iter().zip(&new).any(|(was, now)| was != now && now.as_ref().is_some_and(|name| names.contains(name)))
}
