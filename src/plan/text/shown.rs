//! A value as a text plan shows it, and the two sides of a change.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::plan::path::{AttrPath, Step};
use crate::plan::{Action, Change, HIDDEN_AFTER, HIDDEN_BEFORE, Raw};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shown {
    Scalar(Value),
    Unknown,
    Sensitive(Box<Shown>),
    Object(BTreeMap<String, Shown>),
    List(Vec<Shown>),
}

impl Shown {
    pub(super) const NULL: Self = Self::Scalar(Value::Null);

    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Scalar(Value::String(text.into()))
    }

    pub(super) fn mark_sensitive(&mut self) {
        *self = Self::Sensitive(Box::new(std::mem::replace(self, Self::NULL)));
    }

    /// Whether the value, or any part of it, passes `test`.
    pub(super) fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Object(entries) => entries.values().any(|entry| entry.any(test)),
                Self::List(items) => items.iter().any(|item| item.any(test)),
                _ => false,
            }
    }

    pub(super) fn is_sensitive(&self) -> bool {
        matches!(self, Self::Sensitive(_))
    }

    pub(super) fn value(&self) -> Value {
        self.to_json(&|leaf| match leaf {
            Self::Scalar(value) => value.clone(),
            Self::Sensitive(inner) => inner.value(),
            _ => Value::Null,
        })
    }

    fn unknown_marks(&self) -> Value {
        self.to_json(&|leaf| match leaf {
            Self::Sensitive(inner) => inner.unknown_marks(),
            other => (*other == Self::Unknown).into(),
        })
    }

    fn sensitive_marks(&self) -> Value {
        self.to_json(&|leaf| leaf.is_sensitive().into())
    }

    fn to_json(&self, leaf: &dyn Fn(&Self) -> Value) -> Value {
        match self {
            Self::Object(entries) => entries.iter().map(|(key, entry)| (key.clone(), entry.to_json(leaf))).collect(),
            Self::List(items) => items.iter().map(|item| item.to_json(leaf)).collect(),
            other => leaf(other),
        }
    }
}

/// A side is `None` where the value does not exist on it.
#[derive(Debug, Default)]
pub(super) struct Diff {
    pub(super) before: Option<Shown>,
    pub(super) after: Option<Shown>,
    /// The parts that force replacement, relative to the value.
    pub(super) forces: Vec<AttrPath>,
}

impl Diff {
    pub(super) fn between(before: Shown, after: Shown) -> Self {
        Self { before: Some(before), after: Some(after), forces: Vec::new() }
    }

    pub(super) fn same(value: Shown) -> Self {
        Self::between(value.clone(), value)
    }

    /// A change of a sensitive value.
    pub(super) fn hidden() -> Self {
        let side = |stand_in| Shown::Sensitive(Box::new(Shown::text(stand_in)));
        Self::between(side(HIDDEN_BEFORE), side(HIDDEN_AFTER))
    }

    /// Keeps a value that is marked as changed from reading as unchanged when the difference is not shown.
    pub(super) fn known_to_differ(self) -> Self {
        let looks_same = self.before == self.after && !self.any_after(|part| *part == Shown::Unknown);
        if !looks_same {
            return self;
        }
        let unprinted = || Self::between(Shown::text(HIDDEN_BEFORE), Shown::text(HIDDEN_AFTER));
        let sides = if self.any_after(Shown::is_sensitive) { Self::hidden() } else { unprinted() };
        Self { forces: self.forces, ..sides }
    }

    fn any_after(&self, test: fn(&Shown) -> bool) -> bool {
        self.after.as_ref().is_some_and(|after| after.any(test))
    }

    /// Keeps the sides that a marker says exist.
    pub(super) fn marked(self, marker: &str) -> Self {
        match marker {
            "+" | "<=" => Self { before: None, ..self },
            "-" | "." => Self { after: None, ..self },
            _ => self,
        }
    }

    pub(super) fn list(items: Vec<Self>) -> Self {
        let (mut before, mut after, mut forces) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            let index = if item.after.is_some() { after.len() } else { before.len() };
            forces.extend(item.forces.into_iter().map(|path| under(Step::Index(index), path)));
            before.extend(item.before);
            after.extend(item.after);
        }
        Self { forces, ..Self::between(Shown::List(before), Shown::List(after)) }
    }

    pub(super) fn object(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        let (mut before, mut after, mut forces) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for (key, entry) in entries {
            forces.extend(entry.forces.into_iter().map(|path| under(Step::Key(key.clone()), path)));
            before.extend(entry.before.map(|value| (key.clone(), value)));
            after.extend(entry.after.map(|value| (key, value)));
        }
        Self { forces, ..Self::between(Shown::Object(before), Shown::Object(after)) }
    }

    pub(super) fn into_change(self, action: Action) -> Change {
        let (before, after) = (self.before.unwrap_or(Shown::NULL), self.after.unwrap_or(Shown::NULL));
        Change {
            action,
            before: Raw::owned(&before.value()),
            after: Raw::owned(&after.value()),
            after_unknown: Raw::owned(&after.unknown_marks()),
            before_sensitive: Raw::owned(&before.sensitive_marks()),
            after_sensitive: Raw::owned(&after.sensitive_marks()),
            replace_paths: self.forces,
            ..Change::default()
        }
    }
}

fn under(step: Step, mut path: AttrPath) -> AttrPath {
    path.0.insert(0, step);
    path
}
