//! The HCL to write, from the plan alone: just the lines that matter, inside their blocks.

use serde_json::Value;

use super::Fixer;
use super::hcl::literal;
use super::target::Target;
use crate::plan::leaves::Leaf;
use crate::plan::path::{AttrPath, Step};

pub(super) fn resource(target: &Target<'_>, body: &str) -> String {
    let address = &target.address;
    let block = literal::block(&format!("resource \"{}\" \"{}\"", address.resource_type, address.name), body);
    if address.module.is_empty() { block } else { format!("# {}\n{block}", target.name()) }
}

/// Puts each line inside the blocks and maps that its path leads through. The paths are in order.
pub(super) fn nested(lines: &[(&[Step], String)]) -> String {
    let groups = lines.chunk_by(|(one, _), (next, _)| one.len() > 1 && next.len() > 1 && same_parent(one, next));
    let parts = groups.map(|group| {
        let inside =
            |depth| nested(&group.iter().map(|(path, line)| (&path[depth..], line.clone())).collect::<Vec<_>>());
        match group[0].0 {
            [Step::Key(name), Step::Index(_), _, ..] => literal::block(&literal::key(name), &inside(2)),
            [Step::Key(name), Step::Key(_), ..] => literal::block(&format!("{} =", literal::key(name)), &inside(1)),
            _ => group[0].1.clone(),
        }
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn same_parent(one: &[Step], other: &[Step]) -> bool {
    match (one, other) {
        ([map, Step::Key(_), ..], [other_map, Step::Key(_), ..]) => map == other_map,
        _ => one.len() > 2 && other.len() > 2 && one[..2] == other[..2],
    }
}

/// The key that a path ends in, as it is written.
pub(super) fn last_key(path: &AttrPath) -> Option<String> {
    if let Step::Key(name) = path.0.last()? { Some(literal::key(name)) } else { None }
}

fn live_line(leaf: &Leaf) -> Option<(&[Step], String)> {
    let Step::Key(name) = leaf.path.0.last()? else { return None };
    let line = match (&leaf.before, &leaf.after) {
        (Value::Null, _) => format!("# Leave out {}.", literal::key(name)),
        (Value::Array(none), planned) if none.is_empty() && literal::are_blocks(planned) => {
            format!("# Leave out the {} block.", literal::key(name))
        }
        (live, planned) if literal::are_blocks(live) && planned.is_array() => literal::blocks(name, live),
        (live, _) => literal::argument(name, live),
    };
    Some((&leaf.path.0, line))
}

impl Fixer<'_> {
    /// The live values at the paths, unless they are secret or hold a real change.
    pub(super) fn live_values(&self, target: &Target<'_>, paths: &[AttrPath]) -> Option<String> {
        self.only_noise(target, paths).and_then(|()| self.public(target, paths)).ok()?;
        let leaves = self.leaves_at([target.noisy[0].change], paths).map(|judged| &judged.leaf);
        // A text plan leaves the unchanged elements out of a list.
        let is_whole = |leaf: &&Leaf| {
            !self.inputs.plan.from_text || !leaf.before.is_array() || leaf.after.as_array().is_none_or(Vec::is_empty)
        };
        let lines: Vec<_> =
            leaves.filter(|leaf| leaf.unknown.is_empty()).filter(is_whole).filter_map(live_line).collect();
        (!lines.is_empty()).then(|| nested(&lines))
    }
}
