//! Bytes to changes. Values stay as raw JSON until one change is looked at.

pub(crate) mod address;
pub(crate) mod configuration;
mod entries;
mod ids;
pub(crate) mod json;
pub(crate) mod leaves;
mod log;
mod marks;
mod model;
mod parallel;
pub(crate) mod path;
pub(crate) mod pattern;
mod quoted;
pub(crate) mod read;
mod size;
mod text;
mod verbatim;

pub(crate) use ids::{ChangeId, LookupId};
pub(crate) use log::diagnostics;
pub(crate) use model::*;
pub(crate) use verbatim::Verbatim;
