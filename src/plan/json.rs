//! Reads the output of `terraform show -json`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::configuration::Configuration;
use super::{Change, FailedCheck, Mode, Plan, Raw, ResourceChange, StateResource};

/// A JSON object that may be a plan.
#[derive(Deserialize)]
pub(crate) struct Document<'a> {
    terraform_version: Option<String>,
    timestamp: Option<String>,
    errored: Option<bool>,
    complete: Option<bool>,
    planned_values: Option<IgnoredAny>,
    #[serde(borrow)]
    pub(super) resource_changes: Option<Vec<ResourceChange<'a>>>,
    #[serde(borrow)]
    resource_drift: Option<Vec<ResourceChange<'a>>>,
    #[serde(borrow)]
    output_changes: Option<BTreeMap<String, Change<'a>>>,
    checks: Option<Vec<Check>>,
    variables: Option<BTreeMap<String, Variable>>,
    #[serde(borrow)]
    pub(super) prior_state: Option<State<'a>>,
    #[serde(borrow)]
    configuration: Option<Configuration<'a>>,
}

impl<'a> Document<'a> {
    /// `None` for JSON that is something else, such as a state.
    pub(crate) fn into_plan(self) -> Option<Plan<'a>> {
        if self.planned_values.is_none() && self.resource_changes.is_none() && self.errored.is_none() {
            return None;
        }
        let errored = self.errored == Some(true);
        let mut plan = Plan {
            terraform_version: self.terraform_version,
            timestamp: self.timestamp,
            errored,
            partial: self.complete == Some(false) && !errored,
            changes: self.resource_changes.unwrap_or_default(),
            drift: self.resource_drift.unwrap_or_default(),
            outputs: self.output_changes.unwrap_or_default(),
            failed_checks: self.checks.into_iter().flatten().flat_map(Check::failures).collect(),
            variables: self.variables.into_iter().flatten().map(|(name, variable)| (name, variable.value)).collect(),
            configuration: self.configuration.unwrap_or_default(),
            ..Plan::default()
        };
        if let Some(values) = self.prior_state.and_then(|state| state.values) {
            values.root_module.collect_into(&mut plan);
        }
        Some(plan)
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
    resources: Vec<StateEntry<'a>>,
    #[serde(borrow, default)]
    child_modules: Vec<StateModule<'a>>,
}

#[derive(Deserialize)]
struct StateEntry<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    #[serde(default)]
    mode: Mode,
    #[serde(borrow, default)]
    index: Raw<'a>,
    #[serde(borrow, default)]
    values: Raw<'a>,
    #[serde(borrow, default)]
    sensitive_values: Raw<'a>,
}

impl<'a> StateModule<'a> {
    fn collect_into(self, plan: &mut Plan<'a>) {
        for entry in self.resources {
            let list = match entry.mode {
                Mode::Data => &mut plan.lookups,
                Mode::Managed if entry.sensitive_values.may_mark() => &mut plan.sensitive_state,
                Mode::Managed => continue,
            };
            // Terraform 0.12 leaves the module and the index out of a state's addresses.
            let mut address = entry.address.into_owned();
            if !self.address.is_empty() && !address.starts_with("module.") {
                address = format!("{}.{address}", self.address);
            }
            if entry.index.text() != "null" && !address.ends_with(']') {
                address = format!("{address}[{}]", entry.index.text());
            }
            list.push(StateResource { address, values: entry.values, sensitive_values: entry.sensitive_values });
        }
        for child in self.child_modules {
            child.collect_into(plan);
        }
    }
}

#[cfg(test)]
pub(crate) fn parse(text: &str) -> Plan<'_> {
    serde_json::from_str::<Document<'_>>(text).unwrap().into_plan().unwrap()
}
