//! What the plan's `configuration` says of an argument whose value is not known.

use foldhash::HashMap;
use serde_json::Value;

use crate::plan::address::Address;
use crate::plan::configuration::ModuleConfig;
use crate::plan::{Plan, Raw};

/// Each resource block's expressions, by the module calls that lead to it and its address there.
pub(super) struct Arguments<'p>(HashMap<(Vec<&'p str>, &'p str), &'p Raw>);

impl<'p> Arguments<'p> {
    pub(super) fn of(plan: &'p Plan) -> Self {
        let mut blocks = HashMap::default();
        let mut modules: Vec<(Vec<&str>, &ModuleConfig)> = vec![(Vec::new(), &plan.configuration.root_module)];
        while let Some((calls, module)) = modules.pop() {
            blocks.extend(module.resources.iter().map(|it| ((calls.clone(), it.address.as_str()), &it.expressions)));
            modules
                .extend(module.module_calls.iter().map(|(name, call)| ([&calls[..], &[name]].concat(), &call.module)));
        }
        Self(blocks)
    }

    /// The arguments that the instance's block sets.
    pub(super) fn set_on(&self, address: &str) -> Value {
        let expressions = |address: Address| self.0.get(&(address.calls().collect(), &*address.block()))?.parse().ok();
        Address::parse(address).and_then(expressions).unwrap_or_default()
    }
}

/// What an argument refers to, or `…` for one that only calls functions. `None` if it is not set.
pub(super) fn references(argument: &Value) -> Option<String> {
    let all: Vec<_> = argument
        .as_object()?
        .get("references")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    // Each reference is followed by its own prefixes.
    let is_prefix =
        |longer: &&str, next: &&str| longer.strip_prefix(next).is_some_and(|rest| rest.starts_with(['.', '[']));
    let longest: Vec<_> = all.chunk_by(is_prefix).map(|prefixes| prefixes[0]).collect();
    Some(if longest.is_empty() { "…".to_owned() } else { longest.join(", ") })
}
