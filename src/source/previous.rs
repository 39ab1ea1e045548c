//! The data sources in a saved plan's previous state.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::saved::{PREVIOUS_STATE, SavedPlan};
use crate::plan::address::Address;
use crate::plan::{Mode, Verbatim};

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    resources: Vec<Resource<'a>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    module: Option<String>,
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    #[serde(borrow)]
    instances: Vec<Instance<'a>>,
}

#[derive(Deserialize)]
struct Instance<'a> {
    index_key: Option<Value>,
    #[serde(borrow, default)]
    attributes: Verbatim<'a>,
}

pub(super) fn reads(saved: &SavedPlan) -> Option<HashMap<Address, Value>> {
    let state: State<'_> = serde_json::from_slice(saved.entry(PREVIOUS_STATE)?).ok()?;
    let lookups = state.resources.iter().filter(|resource| resource.mode == Mode::Data);
    let instances = lookups.flat_map(|resource| resource.instances.iter().map(move |instance| (resource, instance)));
    let read = |(resource, instance): (&Resource<'_>, &Instance<'_>)| {
        let module = resource.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let key = instance.index_key.as_ref().map(|key| format!("[{key}]")).unwrap_or_default();
        let address = format!("{module}data.{}.{}{key}", resource.resource_type, resource.name);
        Some((Address::parse(&address)?, instance.attributes.parse().ok()?))
    };
    Some(instances.filter_map(read).collect())
}
