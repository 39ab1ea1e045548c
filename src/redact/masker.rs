//! Masks the secrets in a value.

use std::borrow::Cow;

use foldhash::HashSet;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::patterns::{self, Span};
use super::{DEEPEST_EMBEDDING, NEW_SENSITIVE, SENSITIVE, Secrets, TextKind, names, splice};
use crate::plan::path::{AttrPath, Marks, Mask, Step};
use crate::plan::{HIDDEN_AFTER, HIDDEN_BEFORE, UNKNOWN};

/// The sides of a difference that a text plan does not print, and that is not marked.
const NOT_SHOWN: &str = "(not shown)";
const CHANGED_NOT_SHOWN: &str = "(changed, not shown)";

/// Masks the sides of one value, the old one first.
pub(crate) struct Masker<'s> {
    secrets: &'s Secrets,
    /// The value goes by a secret's name.
    named: bool,
    /// Where the value is in its resource, and where the part that is being masked is in the value.
    path: &'s AttrPath,
    inside: Vec<Step>,
    /// The secrets of the old side.
    old: HashSet<String>,
    is_old: bool,
}

impl<'s> Masker<'s> {
    /// For the value at `path`. `paired` says that it sits next to a secret's name.
    pub(crate) fn new(secrets: &'s Secrets, path: &'s AttrPath, paired: bool) -> Self {
        let named = path.keys().fold(false, |named, key| paired && names::is_payload(key) || names::guards(key, named));
        Self { secrets, named, path, inside: Vec::new(), old: HashSet::default(), is_old: true }
    }

    pub(crate) fn hid_something(&self) -> bool {
        !self.old.is_empty()
    }

    pub(crate) fn old(&mut self, mut value: Value, marks: &Mask) -> Value {
        self.value(&mut value, marks.root(), self.named, 0);
        value
    }

    pub(crate) fn other(&mut self, mut value: Value, marks: &Mask) -> Value {
        self.is_old = false;
        self.value(&mut value, marks.root(), self.named, 0);
        value
    }

    fn hide(&mut self, secret: &str) -> &'static str {
        if self.is_old {
            self.old.insert(secret.to_owned());
        }
        if self.old.is_empty() || self.old.contains(secret) { SENSITIVE } else { NEW_SENSITIVE }
    }

    /// In place, since most values hold no secret.
    fn value(&mut self, value: &mut Value, marks: Marks<'_>, named: bool, depth: usize) {
        match value {
            Value::Null => {}
            Value::String(text) if text == UNKNOWN => {}
            Value::String(text) if marks.is_empty() && text == HIDDEN_BEFORE => *text = NOT_SHOWN.to_owned(),
            Value::String(text) if marks.is_empty() && text == HIDDEN_AFTER => *text = CHANGED_NOT_SHOWN.to_owned(),
            Value::String(text) if marks.is_empty() && (!named || names::is_innocent(text)) => {
                let masked = self.document(text, depth).unwrap_or_else(|| self.plain(text, depth));
                if masked != *text {
                    *text = masked.into_owned();
                }
            }
            Value::String(text) => *value = self.hide(text).into(),
            _ if marks.is_whole() => *value = self.hide(&value.to_string()).into(),
            Value::Number(number) => {
                let digits = number.as_str();
                if named && digits.len() >= 4 || !self.secrets.spans(digits, TextKind::Value, depth).is_empty() {
                    *value = self.hide(digits).into();
                }
            }
            Value::Bool(_) => {}
            Value::Array(items) => {
                let mut follows_flag = false;
                for (at, item) in items.iter_mut().enumerate() {
                    let named = std::mem::replace(&mut follows_flag, names::is_secret_flag(item)) || named;
                    self.child(Step::Index(at), item, marks, named, depth);
                }
            }
            Value::Object(object) => {
                let paired = names::is_secret_pair(object);
                for (key, item) in object.iter_mut() {
                    let named = paired && names::is_payload(key) || names::guards(key, named);
                    self.child(Step::Key(key.clone()), item, marks, named, depth);
                }
                if object.keys().any(|key| !self.secrets.spans(key, TextKind::Value, depth).is_empty()) {
                    self.keys(object, depth);
                }
            }
        }
    }

    fn child(&mut self, step: Step, value: &mut Value, marks: Marks<'_>, named: bool, depth: usize) {
        let marks = marks.child(&step);
        self.inside.push(step);
        self.value(value, marks, named, depth);
        self.inside.pop();
    }

    /// The secret parts of text at the present path.
    fn spans(&self, text: &str, depth: usize) -> Vec<Span> {
        let spans = self.secrets.spans(text, TextKind::Value, depth);
        let is_public = || {
            let path = AttrPath([&self.path.0[..], &self.inside].concat());
            path.keys().next_back().is_some_and(|name| names::is_public(name))
                || self.secrets.public_paths.iter().any(|public| public.covers(&path))
        };
        if !spans.is_empty() && is_public() { self.secrets.spans(text, TextKind::Public, depth) } else { spans }
    }

    /// Keys that come out the same are numbered, so that no entry is lost.
    fn keys(&mut self, object: &mut Map<String, Value>, depth: usize) {
        for (key, item) in std::mem::take(object) {
            let mut shown = self.plain(&key, depth).into_owned();
            if object.contains_key(&shown) {
                shown = format!("{shown} {}", object.len());
            }
            object.insert(shown, item);
        }
    }

    /// Masks JSON as JSON, since its escapes and nesting can hide a secret from a search of its text.
    fn document<'t>(&mut self, text: &'t str, depth: usize) -> Option<Cow<'t, str>> {
        let needs_structure =
            || text.contains('\\') || patterns::has_hint(text) || !self.secrets.public_paths.is_empty();
        if !text.trim_start().starts_with(['{', '[']) || !needs_structure() {
            return None;
        }
        let document = match serde_json::from_str::<Value>(text) {
            Ok(document) if depth < DEEPEST_EMBEDDING => document,
            // JSON that can be skipped over but not parsed nests too deeply.
            _ => return serde_json::from_str::<IgnoredAny>(text).ok().map(|_| self.hide(text).into()),
        };
        let mut masked = document.clone();
        self.value(&mut masked, Marks::default(), false, depth + 1);
        let crosses_tokens = |span: &Span| text[span.clone()].replace("\\\"", "").contains('"');
        match (masked != document, self.secrets.spans(text, TextKind::Json, depth).iter().any(crosses_tokens)) {
            (true, true) => Some(self.hide(text).into()),
            (false, true) => None,
            (false, false) if self.spans(text, depth).is_empty() => Some(text.into()),
            // Writing it afresh also drops what a repeated key shadows.
            (_, false) => Some(masked.to_string().into()),
        }
    }

    fn plain<'t>(&mut self, text: &'t str, depth: usize) -> Cow<'t, str> {
        splice(text, &self.spans(text, depth), |secret| self.hide(secret))
    }
}
