//! Fingerprints of what a plan's diffs do not show: the arguments of provisioners, providers and data sources.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fingerprint;
use crate::plan::Plan;
use crate::plan::configuration::ModuleConfig;
use crate::plan::path::{AttrPath, Step};
use crate::redact::Secrets;

/// Each map is keyed by a block's address with no instance keys, such as `module.app.null_resource.deploy`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Arguments {
    pub(crate) provisioners: BTreeMap<String, Fingerprint>,
    pub(crate) lookups: BTreeMap<String, Fingerprint>,
    /// The configuration of the provider that each data source is read through.
    pub(crate) providers: BTreeMap<String, Fingerprint>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    sha1: String,
    /// False where a secret, or a value that the plan does not give, was left out.
    pub(crate) complete: bool,
}

impl Arguments {
    pub(crate) fn of(plan: &Plan, secrets: &Secrets) -> Self {
        let mut arguments = Self::default();
        arguments.add(plan, secrets, &plan.configuration.root_module, "");
        arguments
    }

    fn add(&mut self, plan: &Plan, secrets: &Secrets, module: &ModuleConfig, prefix: &str) {
        let take = |expressions: &Value, in_root: bool| {
            let mut reader = Reader { plan, secrets, in_root, complete: true };
            let public = reader.public(expressions, &AttrPath::default());
            Fingerprint { sha1: fingerprint(&public), complete: reader.complete }
        };
        for resource in &module.resources {
            let address = || format!("{prefix}{}", resource.address);
            if !resource.provisioners.is_empty() {
                self.provisioners.insert(address(), take(&resource.provisioners.clone().into(), prefix.is_empty()));
            }
            if resource.address.starts_with("data.") {
                self.lookups
                    .insert(address(), take(&resource.expressions.parse().unwrap_or_default(), prefix.is_empty()));
                let provider = plan.configuration.provider_config.get(&resource.provider_config_key);
                // A module's own entry may only stand for a provider that is passed in.
                let configured = provider.filter(|provider| provider.module_address.is_none());
                self.providers.extend(configured.map(|provider| (address(), take(&provider.expressions, true))));
            }
        }
        for (name, call) in &module.module_calls {
            self.add(plan, secrets, &call.module, &format!("{prefix}module.{name}."));
        }
    }
}

struct Reader<'r> {
    plan: &'r Plan,
    secrets: &'r Secrets,
    in_root: bool,
    complete: bool,
}

impl Reader<'_> {
    /// The summary with root variables filled in and secrets left out.
    fn public(&mut self, summary: &Value, path: &AttrPath) -> Value {
        match summary {
            Value::Array(items) => items.iter().map(|item| self.public(item, path)).collect(),
            Value::Object(keys) if keys.contains_key("constant_value") => {
                self.unless_secret(path, summary.get("constant_value"))
            }
            Value::Object(keys) if keys.get("references").is_some_and(Value::is_array) => {
                let names = summary["references"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let mut reference = |name: &str| {
                    let variable = name.strip_prefix("var.").filter(|_| self.in_root);
                    let path = variable.map_or_else(|| path.clone(), |name| path.child(Step::Key(name.to_owned())));
                    let declared = &self.plan.configuration.root_module.variables;
                    let public = variable.filter(|name| declared.get(*name).is_none_or(|it| !it.sensitive));
                    json!([name, self.unless_secret(&path, public.and_then(|name| self.plan.variables.get(name)))])
                };
                names.map(&mut reference).collect()
            }
            Value::Object(keys) => {
                // An empty summary is a function call, of which the plan says nothing.
                self.complete &= !keys.is_empty() || path.0.is_empty();
                keys.iter().map(|(key, inner)| (key, self.public(inner, &path.child(Step::Key(key.clone()))))).collect()
            }
            other => other.clone(),
        }
    }

    fn unless_secret(&mut self, path: &AttrPath, value: Option<&Value>) -> Value {
        let public = value.filter(|value| !self.secrets.exposes(path, value));
        self.complete &= public.is_some();
        public.cloned().unwrap_or_default()
    }
}
