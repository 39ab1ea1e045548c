//! Reads the output of `terraform show -json`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::configuration::Configuration;
use super::entries::{self, Entry, Whole};
use super::marks::may_mark;
use super::{
    Action, Change, FailedCheck, Invocation, Mode, Plan, Raw, ResourceChange, StateResource, Verbatim, address, size,
};

/// Members that say nothing of what applying would do. HCP Terraform adds the last three.
const DESCRIPTIVE: [&str; 6] = [
    "format_version",
    "relevant_attributes",
    "proposed_unknown",
    "plan_format_version",
    "provider_format_version",
    "provider_schemas",
];

/// Of a module whose address is copied into each of its resources.
const LONGEST_PREFIX: usize = 512;

/// A JSON object that may be a plan.
#[derive(Default)]
pub(crate) struct Document<'a> {
    terraform_version: Option<String>,
    timestamp: Option<String>,
    errored: Option<bool>,
    complete: Option<bool>,
    applyable: Option<bool>,
    planned_values: Option<Verbatim<'a>>,
    pub(super) resource_changes: Option<Vec<Entry<ResourceChange>>>,
    resource_drift: Option<Vec<Entry<ResourceChange>>>,
    action_invocations: Option<Vec<Entry<ActionInvocation>>>,
    output_changes: Option<BTreeMap<String, Entry<Change>>>,
    checks: Option<Vec<Check>>,
    variables: Option<BTreeMap<String, Variable>>,
    pub(super) prior_state: Option<State<'a>>,
    configuration: Option<Configuration>,
    defers: bool,
    /// The names of the members that hold something and are not known.
    unknown: Vec<String>,
}

/// Not derived, since serde collects unknown members only by parsing all the others in full.
impl<'de> Deserialize<'de> for Document<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Document<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plan")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut members: M) -> Result<Self, M::Error> {
        entries::add(entries::ENTRIES_FOR_A_PLAN)?;
        let mut seen = HashSet::new();
        while let Some(Entry(name)) = members.next_key::<Entry<String>>()? {
            match name.as_str() {
                "terraform_version" => self.terraform_version = members.next_value()?,
                "timestamp" => self.timestamp = members.next_value()?,
                "errored" => self.errored = members.next_value()?,
                "complete" => self.complete = members.next_value()?,
                "applyable" => self.applyable = members.next_value()?,
                "planned_values" => self.planned_values = members.next_value()?,
                "resource_changes" => self.resource_changes = members.next_value()?,
                "resource_drift" => self.resource_drift = members.next_value()?,
                "action_invocations" => self.action_invocations = members.next_value()?,
                "output_changes" => self.output_changes = members.next_value()?,
                "checks" => self.checks = members.next_value::<Whole<_>>()?.0,
                "variables" => self.variables = members.next_value::<Whole<_>>()?.0,
                "prior_state" => self.prior_state = members.next_value()?,
                "configuration" => self.configuration = members.next_value::<Whole<_>>()?.0,
                "deferred_changes" | "deferred_action_invocations" => {
                    self.defers |= has_content(members.next_value()?);
                }
                known if DESCRIPTIVE.contains(&known) => _ = members.next_value::<IgnoredAny>()?,
                _ => self.unknown.extend(has_content(members.next_value()?).then(|| name.clone())),
            }
            if !seen.insert(name) {
                return Err(Error::custom("a repeated member"));
            }
        }
        Ok(self)
    }
}

fn has_content(member: Verbatim<'_>) -> bool {
    let is_void = |void: &&str| member.0.chars().filter(|c| !c.is_whitespace()).eq(void.chars());
    !["null", "false", "0", "\"\"", "[]", "{}"].iter().any(is_void)
}

impl<'a> Document<'a> {
    /// `None` for JSON that is something else, such as a state.
    pub(crate) fn into_plan(self) -> Option<Plan> {
        if self.planned_values.is_none() && self.resource_changes.is_none() && self.errored.is_none() {
            return None;
        }
        let errored = self.errored == Some(true);
        let lost_changes = !errored && self.has_lost_its_changes();
        let mut changes = entries::listed(self.resource_changes);
        changes.retain(|resource| !opens_ephemeral(resource));
        let unknown = self.unknown.iter().map(|name| format!("(unknown part of the plan: {name})"));
        changes.extend(unknown.map(ResourceChange::stand_in));
        let mut plan = Plan {
            terraform_version: self.terraform_version,
            timestamp: self.timestamp,
            errored,
            partial: (self.complete == Some(false) || self.defers) && !errored,
            changes,
            drift: entries::listed(self.resource_drift),
            invocations: self.action_invocations.into_iter().flatten().map(|it| it.0.into()).collect(),
            outputs: self.output_changes.into_iter().flatten().map(|(name, change)| (name, change.0)).collect(),
            failed_checks: self.checks.into_iter().flatten().flat_map(Check::failures).collect(),
            variables: self.variables.into_iter().flatten().map(|(name, variable)| (name, variable.value)).collect(),
            configuration: self.configuration.unwrap_or_default(),
            ..Plan::default()
        };
        if lost_changes {
            plan.fail("The plan lists no `resource_changes`, but the rest of it is not that of an empty plan.");
        }
        if let Some(values) = self.prior_state.and_then(|state| state.values) {
            values.root_module.collect_into(&mut plan);
        }
        Some(plan)
    }

    /// Terraform lists each planned resource among the changes, if only as a `no-op`. A filter that takes those out
    /// leaves an empty list, and planned values that equal the prior ones.
    fn has_lost_its_changes(&self) -> bool {
        if self.resource_changes.as_ref().is_some_and(|changes| !changes.is_empty()) {
            return false;
        }
        let changes_an_output = self.output_changes.iter().flatten().any(|(_, it)| it.0.action != Action::NoOp);
        let does_something_else = changes_an_output
            || self.defers
            || !self.unknown.is_empty()
            || self.resource_drift.as_ref().is_some_and(|drift| !drift.is_empty())
            || self.action_invocations.as_ref().is_some_and(|invocations| !invocations.is_empty());
        if self.applyable == Some(true) && !does_something_else {
            return true;
        }
        let Some(planned) = self.planned_values else { return self.resource_changes.is_none() };
        let Ok(planned) = serde_json::from_str::<StateValues<'_>>(planned.0) else { return true };
        let prior = self.prior_state.as_ref().and_then(|state| state.values.as_ref());
        let planned = planned.root_module.managed();
        let is_planned = |prior: BTreeMap<_, _>| {
            prior.keys().eq(planned.keys())
                && prior.values().zip(planned.values()).all(|(old, new)| is_same(*old, *new))
        };
        !planned.is_empty()
            && (self.resource_changes.is_none() || !prior.is_some_and(|prior| is_planned(prior.root_module.managed())))
    }
}

fn is_same(old: Verbatim<'_>, new: Verbatim<'_>) -> bool {
    let parse = |side: Verbatim<'_>| size::holds_at_most(side.0, size::MOST_VALUES).then(|| side.parse().ok())?;
    old.0 == new.0 || parse(old).is_some_and(|old| Some(old) == parse(new))
}

/// OpenTofu lists the ephemeral resources that it will open, which changes nothing.
fn opens_ephemeral(resource: &ResourceChange) -> bool {
    matches!(&resource.change.action, Action::Other(action) if action == "open")
        && address::modules(&resource.address).is_some_and(|(_, block)| block.starts_with("ephemeral."))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ActionInvocation {
    address: String,
    lifecycle_action_trigger: Option<Trigger>,
    config_values: Raw,
    config_sensitive: Raw,
    config_unknown: Raw,
}

#[derive(Deserialize)]
struct Trigger {
    triggering_resource_address: Option<String>,
}

impl From<ActionInvocation> for Invocation {
    fn from(read: ActionInvocation) -> Self {
        let config = Change {
            action: Action::Create,
            after: read.config_values,
            after_sensitive: read.config_sensitive,
            after_unknown: read.config_unknown,
            ..Change::default()
        };
        let trigger = read.lifecycle_action_trigger.and_then(|trigger| trigger.triggering_resource_address);
        Self { address: read.address, trigger, config }
    }
}

#[derive(Deserialize)]
struct Variable {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct Check {
    #[serde(default)]
    address: CheckAddress,
    #[serde(default)]
    status: String,
    #[serde(default)]
    instances: Vec<Check>,
    #[serde(default)]
    problems: Vec<Problem>,
}

#[derive(Default, Deserialize)]
struct CheckAddress {
    #[serde(default)]
    to_display: String,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(default)]
    message: String,
}

impl Check {
    fn failures(self) -> Vec<FailedCheck> {
        let failed: Vec<_> = self.instances.into_iter().flat_map(Self::failures).collect();
        if !failed.is_empty() || !matches!(self.status.as_str(), "fail" | "error") {
            return failed;
        }
        let messages = self.problems.into_iter().map(|problem| problem.message).collect();
        vec![FailedCheck { address: self.address.to_display, messages }]
    }
}

#[derive(Deserialize)]
pub(super) struct State<'a> {
    #[serde(borrow)]
    values: Option<StateValues<'a>>,
}

#[derive(Deserialize)]
struct StateValues<'a> {
    #[serde(borrow, default)]
    root_module: StateModule<'a>,
}

#[derive(Default, Deserialize)]
struct StateModule<'a> {
    #[serde(default)]
    address: String,
    #[serde(borrow, default)]
    resources: Vec<Entry<StateResourceText<'a>>>,
    #[serde(borrow, default)]
    child_modules: Vec<Entry<StateModule<'a>>>,
}

#[derive(Deserialize)]
struct StateResourceText<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    #[serde(default)]
    mode: Mode,
    #[serde(borrow, default)]
    index: Verbatim<'a>,
    #[serde(borrow, default)]
    values: Verbatim<'a>,
    #[serde(borrow, default)]
    sensitive_values: Verbatim<'a>,
}

impl<'a> StateModule<'a> {
    /// The values of the managed resources at any depth, by module, address and index.
    fn managed(&self) -> BTreeMap<[&str; 3], Verbatim<'a>> {
        let own = self.resources.iter().map(|entry| &entry.0).filter(|entry| entry.mode == Mode::Managed);
        let own = own.map(|entry| ([&self.address, &*entry.address, entry.index.0], entry.values));
        own.chain(self.child_modules.iter().flat_map(|child| child.0.managed())).collect()
    }

    fn collect_into(self, plan: &mut Plan) {
        let mut lacks_addresses = false;
        for Entry(entry) in self.resources {
            if entry.mode == Mode::Managed && !may_mark(entry.sensitive_values.0) {
                continue;
            }
            // Terraform 0.12 leaves the module and the index out of a state's addresses.
            let mut address = entry.address.into_owned();
            if !self.address.is_empty() && !address.starts_with("module.") {
                match self.address.len() {
                    0..=LONGEST_PREFIX => address = format!("{}.{address}", self.address),
                    _ => lacks_addresses = true,
                }
            }
            // Without its address, a look-up counts only for its secrets.
            let is_lookup = entry.mode == Mode::Data && !lacks_addresses;
            let list = if is_lookup { &mut plan.lookups } else { &mut plan.sensitive_state };
            if entry.index.0 != "null" && !address.ends_with(']') {
                address = format!("{address}[{}]", entry.index.0);
            }
            let [values, sensitive_values] = [entry.values, entry.sensitive_values].map(Raw::copied);
            list.push(StateResource { address, values, sensitive_values });
        }
        if lacks_addresses && !plan.errored {
            plan.fail(format!("A module's address is longer than the limit of {LONGEST_PREFIX} bytes."));
        }
        for Entry(child) in self.child_modules {
            child.collect_into(plan);
        }
    }
}

#[cfg(test)]
pub(crate) fn parse(text: &str) -> Plan {
    serde_json::from_str::<Document<'_>>(text).unwrap().into_plan().unwrap()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn addresses(plan: &Plan) -> Vec<String> {
        plan.changes.iter().map(|resource| resource.address.to_string()).collect()
    }

    #[test]
    fn an_unknown_member_with_content_is_a_change() {
        let plan = parse(r#"{"resource_changes": [], "a": [ ], "b": null, "c": [1], "relevant_attributes": [1]}"#);
        assert_eq!(addresses(&plan), ["(unknown part of the plan: c)"]);
        assert!(plan.changes[0].is_pending());
        assert!(parse(r#"{"resource_changes": [], "deferred_changes": [{}]}"#).partial);
    }

    #[test]
    fn an_invocation_names_its_trigger() {
        let triggered =
            json!({"address": "action.a.b", "lifecycle_action_trigger": {"triggering_resource_address": "t.n"}});
        let text = json!({"planned_values": {}, "applyable": true, "action_invocations": [triggered, {}]}).to_string();
        let plan = parse(&text);
        let triggers: Vec<_> = plan.invocations.iter().map(|it| it.trigger.as_deref()).collect();
        assert_eq!((triggers, plan.errored), (vec![Some("t.n"), None], false));
    }

    #[test]
    fn only_an_ephemeral_resource_is_opened_unseen() {
        let opened = |address| json!({"address": address, "change": {"actions": ["open"]}});
        let changes = ["module.m.ephemeral.t.n", "t.ephemeral"].map(opened);
        assert_eq!(addresses(&parse(&json!({"resource_changes": changes}).to_string())), ["t.ephemeral"]);
    }

    #[test]
    fn a_modules_address_is_put_before_those_that_lack_it_unless_it_is_too_long() {
        let read = |module: &str, address: &str| {
            let module = json!({"address": module, "resources": [{"address": address, "mode": "data"}]});
            let state = json!({"values": {"root_module": {"child_modules": [module]}}});
            let plan = parse(&json!({"resource_changes": [], "prior_state": state}).to_string());
            assert_eq!(plan.lookups.len() + plan.sensitive_state.len(), 1);
            (plan.errored, plan.lookups.first().map(|it| it.address.clone()))
        };
        let long = format!("module.{}", "m".repeat(LONGEST_PREFIX));
        assert_eq!(read("module.m", "data.t.n"), (false, Some("module.m.data.t.n".to_owned())));
        assert_eq!(read(&long, "data.t.n"), (true, None));
        assert!(!read(&long, &format!("{long}.data.t.n")).0);
    }

    #[test]
    fn a_plan_that_has_lost_its_changes_is_errored() {
        let values =
            |size| json!({"root_module": {"child_modules": [{"resources": [{"address": "t.n", "values": size}]}]}});
        let prior = json!({"values": values(1)});
        for (document, errored) in [
            (json!({"errored": false}), true),
            (json!({"planned_values": values(1), "prior_state": prior}), true),
            (json!({"planned_values": values(2), "prior_state": prior, "resource_changes": []}), true),
            (json!({"planned_values": {}, "prior_state": prior, "applyable": true}), true),
            (json!({"planned_values": values(1), "prior_state": prior, "resource_changes": []}), false),
            (json!({"planned_values": {}, "prior_state": prior, "applyable": false}), false),
        ] {
            assert_eq!(parse(&document.to_string()).errored, errored, "{document}");
        }
    }
}
