//! A plan, whichever form it was read from.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::configuration::Configuration;
use super::marks::may_mark;
use super::path::{AttrPath, Mask, Step};
use super::{Verbatim, entries};

/// How Terraform shows a value that the plan does not know.
pub(crate) const UNKNOWN: &str = "(known after apply)";
/// Stands for the old side of a changed value that a text plan hides.
pub(crate) const HIDDEN_BEFORE: &str = "\u{0}hidden before";
/// Stands for the new side of a changed value that a text plan hides.
pub(crate) const HIDDEN_AFTER: &str = "\u{0}hidden after";

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Read from the human-readable plan, which hides sensitive values and unchanged attributes.
    pub(crate) from_text: bool,
    pub(crate) terraform_version: Option<String>,
    pub(crate) timestamp: Option<String>,
    pub(crate) errored: bool,
    /// Made with `-target`, or with changes deferred to a later plan.
    pub(crate) partial: bool,
    /// Every resource instance, those with no action and deferred reads included.
    pub(crate) changes: Vec<ResourceChange>,
    /// What the refresh found: `before` is the last applied value, `after` the live one.
    pub(crate) drift: Vec<ResourceChange>,
    /// The actions that applying would run.
    pub(crate) invocations: Vec<Invocation>,
    pub(crate) outputs: BTreeMap<String, Change>,
    pub(crate) failed_checks: Vec<FailedCheck>,
    pub(crate) variables: BTreeMap<String, Value>,
    /// The data sources that were read while planning.
    pub(crate) lookups: Vec<StateResource>,
    /// What is kept of the prior state only for its secrets.
    pub(crate) sensitive_state: Vec<StateResource>,
    pub(crate) configuration: Configuration,
    /// What the reader wants a reviewer to know.
    pub(crate) warnings: Vec<String>,
    /// The errors that Terraform printed. They can quote secrets.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Plan {
    /// Makes the plan errored, since it may have failed or be missing changes.
    pub(crate) fn fail(&mut self, why: impl Into<String>) {
        self.errored = true;
        self.warnings.push(why.into());
    }
}

/// One run of an `action` block.
#[derive(Debug, Default)]
pub(crate) struct Invocation {
    /// Such as `action.local_command.flush`.
    pub(crate) address: String,
    /// The address of the resource whose change runs it. `None` for `-invoke`.
    pub(crate) trigger: Option<String>,
    /// Its arguments, as the `after` of a create.
    pub(crate) config: Change,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Diagnostic {
    pub(crate) summary: String,
    pub(crate) detail: String,
    /// Relative to the root module.
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct FailedCheck {
    pub(crate) address: String,
    pub(crate) messages: Vec<String>,
}

/// A JSON value that is parsed only when needed. Absent reads as null.
///
/// It is a copy, so that the file can be freed: a plan needs about a third of it.
#[derive(Debug, Default)]
pub(crate) struct Raw(Option<Arc<str>>);

impl Raw {
    pub(crate) fn owned(value: &Value) -> Self {
        Self(Some(value.to_string().into()))
    }

    pub(super) fn copied(value: Verbatim<'_>) -> Self {
        Self(Some(value.0.into()))
    }

    pub(crate) fn text(&self) -> &str {
        self.0.as_deref().unwrap_or("null")
    }

    pub(crate) fn parse(&self) -> serde_json::Result<Value> {
        Verbatim(self.text()).parse()
    }

    /// Reads marks. What cannot be read marks everything.
    pub(crate) fn mask(&self) -> Mask {
        if !may_mark(self.text()) {
            return Mask::default();
        }
        serde_json::from_str(self.text()).unwrap_or_else(|_| Mask::whole())
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(Self::copied).unwrap_or_default())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Data,
    #[default]
    #[serde(other)]
    Managed,
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct ResourceChange {
    pub(crate) address: String,
    pub(crate) previous_address: Option<String>,
    #[serde(default)]
    pub(crate) mode: Mode,
    #[serde(default, rename = "type")]
    pub(crate) resource_type: String,
    #[serde(default)]
    pub(crate) provider_name: String,
    pub(crate) deposed: Option<String>,
    pub(crate) action_reason: Option<String>,
    #[serde(deserialize_with = "sharing_equal_sides")]
    pub(crate) change: Change,
}

/// Most resources of a plan do not change.
fn sharing_equal_sides<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Change, D::Error> {
    let mut change = Change::deserialize(deserializer)?;
    for (old, new) in [(&change.before, &mut change.after), (&change.before_sensitive, &mut change.after_sensitive)] {
        if old.0 == new.0 {
            new.0.clone_from(&old.0);
        }
    }
    Ok(change)
}

impl ResourceChange {
    /// A real change for a part of the plan that could not be read.
    pub(super) fn stand_in(address: String) -> Self {
        let change = Change { action: Action::unreadable(), ..Change::default() };
        Self { address, change, ..Self::default() }
    }

    /// Whether it is a managed resource that the apply would act on.
    pub(crate) fn is_pending(&self) -> bool {
        self.mode == Mode::Managed && self.change.action != Action::NoOp
    }
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Change {
    #[serde(rename = "actions")]
    pub(crate) action: Action,
    #[serde(default)]
    pub(crate) before: Raw,
    #[serde(default)]
    pub(crate) after: Raw,
    #[serde(default)]
    pub(crate) after_unknown: Raw,
    #[serde(default, deserialize_with = "marks")]
    pub(crate) before_sensitive: Raw,
    #[serde(default, deserialize_with = "marks")]
    pub(crate) after_sensitive: Raw,
    #[serde(default, deserialize_with = "paths")]
    pub(crate) replace_paths: Vec<AttrPath>,
    /// Present, and usually holding an `id`, when the resource is being imported.
    #[serde(default, deserialize_with = "entries::whole")]
    pub(crate) importing: Option<Value>,
}

/// Most mark nothing, and need not be kept.
fn marks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Raw, D::Error> {
    let marks = Verbatim::deserialize(deserializer)?;
    Ok(if may_mark(marks.0) { Raw::copied(marks) } else { Raw::default() })
}

/// A step that is neither key nor index (a set's element) cuts the path short, so that it covers more.
fn paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<AttrPath>, D::Error> {
    let paths = entries::whole::<Option<Vec<Vec<Value>>>, D>(deserializer)?.unwrap_or_default();
    Ok(paths.iter().map(|steps| AttrPath(steps.iter().map_while(Step::from_json).collect())).collect())
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    NoOp,
    Create,
    Read,
    Update,
    Replace {
        create_first: bool,
    },
    Delete,
    Forget,
    /// An action that this version does not know, or a part of a text plan that it could not read.
    Other(String),
}

impl Action {
    pub(super) fn unreadable() -> Self {
        Self::Other("unreadable".to_owned())
    }

    /// Whether a new object is made, and the old one only leaves the state.
    pub(crate) fn is_create_and_forget(&self) -> bool {
        matches!(self, Self::Other(actions) if actions == "create,forget" || actions == "forget,create")
    }

    pub(crate) fn is_replace(&self) -> bool {
        matches!(self, Self::Replace { .. })
    }
}

impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match deserializer.deserialize_seq(Joined)?.as_str() {
            "no-op" => Self::NoOp,
            "create" => Self::Create,
            "read" => Self::Read,
            "update" => Self::Update,
            "delete,create" => Self::Replace { create_first: false },
            "create,delete" => Self::Replace { create_first: true },
            "delete" => Self::Delete,
            "forget" => Self::Forget,
            other => Self::Other(other.to_owned()),
        })
    }
}

/// Reads a list of words as one text, with commas between them.
struct Joined;

impl<'de> Visitor<'de> for Joined {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("words")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut words: A) -> Result<String, A::Error> {
        let Some(mut joined) = words.next_element::<String>()? else { return Ok(String::new()) };
        while let Some(word) = words.next_element::<String>()? {
            joined.extend([",", &word]);
        }
        Ok(joined)
    }
}

#[derive(Debug)]
pub(crate) struct StateResource {
    pub(crate) address: String,
    pub(crate) values: Raw,
    pub(crate) sensitive_values: Raw,
}
