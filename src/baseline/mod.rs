//! The plan made straight after the last apply, in a form that is safe to commit.
//!
//! It holds no value at all: only fingerprints, and none of a value that redaction would mask.

mod arguments;
mod record;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha1::{Digest, Sha1};

pub(crate) use arguments::Arguments;

use crate::config::Config;
use crate::files;
use crate::plan::json::Document;
use crate::plan::{Plan, ResourceChange};

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Baseline {
    baseline_version: u64,
    /// When the plan was made.
    pub(crate) timestamp: Option<String>,
    /// The diffs that came straight back, by address and then by path.
    resources: BTreeMap<String, BTreeMap<String, Diff>>,
    pub(crate) arguments: Arguments,
    /// What `--history` reads. Files of the first release have none.
    fingerprint: Option<String>,
}

/// Either fingerprint is absent where that side is unknown or secret.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Diff {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<String>,
    /// The applied plan shows that the apply just before the baseline wrote `after`. Files of the first release have
    /// `applied` instead, which drift also set, and so it is not read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) written: bool,
    /// The refresh found `before`, and the state had held something else.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) drifted: bool,
    /// Of what identifies the object, where `written`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    object: Option<String>,
}

/// Attributes that tell an object from the one that replaces it.
const IDENTIFYING: [&str; 9] =
    ["id", "arn", "unique_id", "resource_id", "uid", "uuid", "created_at", "creation_date", "creation_timestamp"];

fn identity(object: &Value) -> Value {
    IDENTIFYING.into_iter().filter_map(|name| Some((name, object.get(name)?.clone()))).collect()
}

impl Diff {
    pub(crate) fn is_of(&self, object: &Value) -> bool {
        self.object == Some(fingerprint(&identity(object)))
    }

    pub(crate) fn wanted(&self, value: &Value) -> bool {
        self.after == Some(fingerprint(value))
    }

    pub(crate) fn found(&self, value: &Value) -> bool {
        self.before == Some(fingerprint(value))
    }
}

impl Baseline {
    /// Reads a JSON plan, or what `record` printed.
    pub(crate) fn read(text: &str, config: &Config) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            baseline_version: Option<u64>,
        }
        let header: Header = files::parse_json(text).context("a baseline is a JSON plan or the output of `record`")?;
        let Some(version) = header.baseline_version else {
            let plan = serde_json::from_str::<Document<'_>>(text).ok().and_then(Document::into_plan);
            return record::of(&plan.context("it is neither a JSON plan nor the output of `record`")?, None, config);
        };
        ensure!(version <= FORMAT_VERSION, "its format, version {version}, needs a newer plan-triage");
        files::parse_json(text)
    }

    /// The text that `record` prints.
    pub(crate) fn record(plan: &Plan, applied: Option<&Plan>, config: &Config) -> Result<String> {
        Ok(serde_json::to_string_pretty(&record::of(plan, applied, config)?)? + "\n")
    }

    /// A resource's diffs by path, under its old address if it has moved.
    pub(crate) fn diffs(&self, resource: &ResourceChange) -> Option<&BTreeMap<String, Diff>> {
        self.resources.get(resource.previous_address.as_deref().unwrap_or(&resource.address))
    }
}

/// For identity, not secrecy.
fn fingerprint(value: &Value) -> String {
    hex::encode(Sha1::digest(value.to_string()))
}
