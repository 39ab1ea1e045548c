//! The plan's own summary of the configuration. It omits locals, function names, dynamic blocks and `lifecycle`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Raw;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Configuration {
    pub(crate) provider_config: BTreeMap<String, ProviderConfig>,
    pub(crate) root_module: ModuleConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ProviderConfig {
    pub(crate) name: String,
    pub(crate) full_name: Option<String>,
    pub(crate) alias: Option<String>,
    pub(crate) module_address: Option<String>,
    pub(crate) expressions: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ModuleConfig {
    pub(crate) resources: Vec<ResourceConfig>,
    pub(crate) module_calls: BTreeMap<String, ModuleCallConfig>,
    pub(crate) variables: BTreeMap<String, VariableConfig>,
    pub(crate) outputs: BTreeMap<String, OutputConfig>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ResourceConfig {
    /// Relative to its module, with no instance key.
    pub(crate) address: String,
    pub(crate) provider_config_key: String,
    pub(crate) expressions: Raw,
    pub(crate) provisioners: Vec<Value>,
    pub(crate) depends_on: Vec<String>,
    pub(crate) count_expression: Value,
    pub(crate) for_each_expression: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ModuleCallConfig {
    pub(crate) source: String,
    pub(crate) expressions: Value,
    pub(crate) depends_on: Vec<String>,
    pub(crate) count_expression: Value,
    pub(crate) for_each_expression: Value,
    pub(crate) module: ModuleConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct VariableConfig {
    pub(crate) default: Value,
    pub(crate) sensitive: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct OutputConfig {
    pub(crate) expression: Value,
    pub(crate) sensitive: bool,
}
