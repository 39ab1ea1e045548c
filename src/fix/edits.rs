//! The general edits that rules name, for the values of one block.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::Value;

use super::follow::{Follower, function};
use super::hcl::{Instance, Operation};
use super::repository::relative;
use super::target::Target;
use super::{Fixer, Obstacle, Remedy};
use crate::classify::Inputs;
use crate::knowledge::TRAITS;
use crate::plan::address::Address;
use crate::plan::path::{AttrPath, Step};
use crate::plan::{ChangeId, Plan};
use crate::source::eval::Val;
use crate::source::graph::{self, Graph};
use crate::source::names::{Memory, Names, Objects};
use crate::source::syntax::Expr;

const MOST_EVALUATION_STEPS: usize = 100_000;

impl<'s> Fixer<'s> {
    /// Writes the live values in the block, or else `upstream`, where they are written. For an expression whose case
    /// alone is wrong, the last way is to have Terraform lower it.
    pub(super) fn mirror(
        &self,
        target: &Target<'_>,
        paths: &[AttrPath],
        upstream: impl FnOnce() -> Result<Remedy, Obstacle>,
    ) -> Result<Remedy, Obstacle> {
        self.here_or_upstream(target, self.write_live(target, paths), upstream).or_else(|obstacle| {
            let operations = paths.iter().map(|path| self.lowering(target, path)).collect::<Option<_>>();
            let lowered = operations.and_then(|operations| self.in_block(target, operations).ok()).ok_or(obstacle)?;
            Ok(lowered.doubted(self.setting_behind(target, paths)))
        })
    }

    pub(super) fn drop_key(
        &self,
        target: &Target<'_>,
        paths: &[AttrPath],
        upstream: impl FnOnce() -> Result<Remedy, Obstacle>,
    ) -> Result<Remedy, Obstacle> {
        // What is left of an entry is the provider's default for it.
        let merged = TRAITS.merged(&target.resource.resource_type);
        let default = |path: &AttrPath| {
            let merged = merged.filter(|merged| merged.own == path.root())?;
            Some(AttrPath([&[Step::Key(merged.attribute.clone())], &path.0[1..]].concat()))
        };
        let both: Vec<_> = paths.iter().cloned().chain(paths.iter().filter_map(default)).collect();
        let here = self.at_each(target, paths, |path, values| Operation::Remove { path, values });
        Ok(self.here_or_upstream(target, here, upstream)?.doubted(self.setting_behind(target, &both)))
    }

    /// A rule's own value, which the next plan shows as a change.
    pub(super) fn set(&self, target: &Target<'_>, paths: &[AttrPath], value: &Value) -> Result<Remedy, Obstacle> {
        let rewrite = |route: AttrPath, values: Instance| {
            let planned = route.get(&values.0.after).clone();
            Operation::Rewrite { route, live: value.clone(), planned }
        };
        let is_everywhere = target.noisy.len() == target.instances.len();
        is_everywhere.then_some(()).ok_or(Obstacle::Shared)?;
        Ok(self.at_each(target, paths, rewrite)?.safe_only_if(false))
    }

    fn here_or_upstream(
        &self,
        target: &Target<'_>,
        here: Result<Remedy, Obstacle>,
        upstream: impl FnOnce() -> Result<Remedy, Obstacle>,
    ) -> Result<Remedy, Obstacle> {
        let obstacle = match here {
            Err(obstacle) if self.home.is_some() && self.fully_planned(target).is_ok() => obstacle,
            settled => return settled,
        };
        // A plan of some targets does not show who else reads the value.
        (!self.inputs.plan.partial).then_some(()).ok_or_else(|| obstacle.clone())?;
        upstream()
            .map_err(|found| if matches!(found, Obstacle::Silent | Obstacle::Computed) { obstacle } else { found })
    }

    fn in_block(&self, target: &Target<'_>, operations: Vec<Operation>) -> Result<Remedy, Obstacle> {
        let block = self.editable(target)?;
        self.fully_planned(target)?;
        Ok(Remedy::new(vec![block.edit(operations)?]))
    }

    pub(super) fn at_each(
        &self,
        target: &Target<'_>,
        paths: &[AttrPath],
        operation: impl Fn(AttrPath, Instance) -> Operation,
    ) -> Result<Remedy, Obstacle> {
        self.editable(target)?;
        self.alike_everywhere(target, paths, |_, _| true)?;
        self.in_block(target, paths.iter().map(|path| operation(path.clone(), instance(target))).collect())
    }

    fn write_live(&self, target: &Target<'_>, paths: &[AttrPath]) -> Result<Remedy, Obstacle> {
        self.editable(target).and_then(|_| self.fully_planned(target))?;
        self.public(target, paths)?;
        self.alike_everywhere(target, paths, |own, first| {
            (&own.leaf.before, &own.leaf.after, &own.leaf.sensitive)
                == (&first.leaf.before, &first.leaf.after, &first.leaf.sensitive)
        })?;
        // What the provider fills in by itself cannot be written.
        let own = self.leaves_at([target.noisy[0].change], paths).filter(|judged| judged.verdict.is_some());
        let operations = own.map(|judged| {
            let operation = Operation::Mirror { path: judged.leaf.path.clone(), values: instance(target) };
            if judged.leaf.unknown.is_empty() { Ok(operation) } else { Err(Obstacle::Computed) }
        });
        self.in_block(target, operations.collect::<Result<_, _>>()?)
    }

    fn lowering(&self, target: &Target<'_>, path: &AttrPath) -> Option<Operation> {
        fn lowered(value: &Value) -> Option<Value> {
            match value {
                Value::Array(items) => items.iter().map(|item| lowered(item).filter(Value::is_string)).collect(),
                other => Some(other.as_str()?.to_lowercase().into()),
            }
        }
        let is_mended = |change: &ChangeId| {
            let change = &self.inputs.plan[*change].change;
            let sides = change.before.parse().ok().zip(change.after.parse().ok());
            sides.is_some_and(|(before, after)| lowered(path.get(&after)).as_ref() == Some(path.get(&before)))
        };
        let is_list = path.get(&target.values().after).is_array();
        let around = if is_list { ["[for item in ", " : lower(item)]"] } else { ["lower(", ")"] };
        let wrap = || Operation::Wrap { path: path.clone(), values: instance(target), around };
        target.instances.iter().all(is_mended).then(wrap)
    }

    /// Replaces look-ups with the live values.
    pub(super) fn pin(
        &'s self,
        graph: &Graph<'s>,
        target: &Target<'_>,
        paths: &[AttrPath],
    ) -> Result<Remedy, Obstacle> {
        self.editable(target)?;
        self.public(target, paths)?;
        self.alike_everywhere(target, paths, |own, first| own.leaf.before == first.leaf.before)?;
        let operations = paths.iter().map(|path| self.pin_at(graph, target, path).ok_or(Obstacle::Computed));
        Ok(self.in_block(target, operations.collect::<Result<_, _>>()?)?.safe_only_if(false))
    }

    /// Of a `concat()`, only the part that is looked up.
    fn pin_at(&'s self, graph: &Graph<'s>, target: &Target<'_>, path: &AttrPath) -> Option<Operation> {
        let live = path.get(&target.values().before);
        let written = self.inputs.source?.block(&target.address)?.value(path.root()).filter(|_| path.0.len() == 1)?;
        let arguments = match written {
            Expr::Call(call) if function(call) == "concat" => &call.arguments,
            _ => return Some(Operation::Pin { route: path.clone(), value: live.clone() }),
        };
        let own_items = |part| self.evaluate(graph, target.noisy[0].change, part)?.0.to_json()?.as_array().cloned();
        let parts: Vec<_> = arguments.iter().map(own_items).collect();
        let part = parts.iter().position(Option::is_none)?;
        let items = |parts: &[Option<Vec<Value>>]| Some(parts.iter().cloned().collect::<Option<Vec<_>>>()?.concat());
        let own = live
            .as_array()?
            .strip_prefix(&items(&parts[..part])?[..])?
            .strip_suffix(&items(&parts[part + 1..])?[..])?;
        Some(Operation::Pin { route: path.child(Step::Index(part)), value: own.into() })
    }

    /// From variables, locals and files alone. It also gives the paths of the files that were read.
    pub(super) fn evaluate(
        &'s self,
        graph: &Graph<'s>,
        change: ChangeId,
        expr: &Expr,
    ) -> Option<(Val, BTreeSet<String>)> {
        let (Inputs { plan, source, .. }, memory) = (self.inputs, Memory::new(MOST_EVALUATION_STEPS));
        let names = Names { plan, source, graph, objects: &NoObjects(plan), memory: &memory };
        let value = names.at(graph.place(change)?, |evaluator| evaluator.eval(expr));
        Some((value, memory.into_files_read()))
    }

    /// Why an edit of the code at these paths may not suit other plans of the same folder.
    pub(super) fn setting_behind(&self, target: &Target<'_>, paths: &[AttrPath]) -> Option<String> {
        let home = self.home?;
        let addresses = target.instances.iter().filter_map(|it| Address::parse(&self.inputs.plan[*it].address));
        let mut calls = BTreeSet::new();
        let mut distinct = addresses.filter(|it| calls.insert(it.calls().map(str::to_owned).collect::<Vec<_>>()));
        let setting = distinct.find_map(|address| {
            let follower = Follower::new(self);
            let setting = paths.iter().find_map(|path| follower.ingredients(follower.path(&address, path)).setting);
            setting.or(follower.is_cut_short().then(String::new))
        })?;
        if setting.is_empty() {
            return Some("the value could not be followed to all that it depends on".to_owned());
        }
        let name = setting.strip_prefix("var.").unwrap_or_default();
        let assigning = self.variable_files().iter().filter(|(_, assignments)| assignments.sets(name));
        let files: Vec<_> = assigning.map(|(file, _)| format!("`{}`", relative(&file.path, &home.stack))).collect();
        let examples = if files.is_empty() { String::new() } else { format!(" (see {})", files.join(", ")) };
        Some(format!("the value depends on `{setting}`, which other plans of this code may set otherwise{examples}"))
    }
}

/// Leaves what is looked up unknown, which tells it from what is written.
struct NoObjects<'p>(&'p Plan);

impl Objects for NoObjects<'_> {
    fn object(&self, _: graph::Instance) -> Option<Val> {
        None
    }

    fn variable(&self, name: &str) -> Option<Val> {
        self.0.variable(name)
    }
}

fn instance(target: &Target<'_>) -> Instance {
    Instance(Rc::clone(target.values()))
}
