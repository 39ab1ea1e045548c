//! Masks the secrets in a value.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::patterns::{self, Span};
use super::{DEEPEST_EMBEDDING, NEW_SENSITIVE, SENSITIVE, Scope, Secrets, names, splice};
use crate::plan::path::{AttrPath, Mask, Step};
use crate::report::wording::UNKNOWN;

/// Masks the sides of one value, the old one first.
pub(crate) struct Masker<'s> {
    secrets: &'s Secrets,
    /// The value goes by a secret's name.
    named: bool,
    /// The secrets of the old side.
    old: HashSet<String>,
    is_old: bool,
}

impl<'s> Masker<'s> {
    /// For the value at `path`. `paired` says that it sits next to a secret's name.
    pub(crate) fn new(secrets: &'s Secrets, path: &AttrPath, paired: bool) -> Self {
        let keys = path.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
        let named = keys.fold(false, |named, key| paired && names::is_payload(key) || names::guards(key, named));
        Self { secrets, named, old: HashSet::default(), is_old: true }
    }

    pub(super) fn hid_something(&self) -> bool {
        !self.old.is_empty()
    }

    pub(crate) fn old(&mut self, value: &Value, marks: &Mask) -> Value {
        self.value(value, marks, self.named, 0)
    }

    pub(crate) fn other(&mut self, value: &Value, marks: &Mask) -> Value {
        self.is_old = false;
        self.value(value, marks, self.named, 0)
    }

    fn hide(&mut self, secret: &str) -> &'static str {
        if self.is_old {
            self.old.insert(secret.to_owned());
        }
        if self.old.is_empty() || self.old.contains(secret) { SENSITIVE } else { NEW_SENSITIVE }
    }

    fn value(&mut self, value: &Value, marks: &Mask, named: bool, depth: usize) -> Value {
        let marks_of = |step: &dyn Fn() -> Step| {
            if marks.is_empty() { Mask::default() } else { marks.under(&AttrPath(vec![step()])) }
        };
        match value {
            Value::Null => Value::Null,
            Value::String(text) if text == UNKNOWN => value.clone(),
            Value::String(text) if marks.is_empty() && (!named || names::is_innocent(text)) => {
                self.text(text, depth).into()
            }
            Value::String(text) => self.hide(text).into(),
            _ if marks.is_whole() => self.hide(&value.to_string()).into(),
            Value::Number(number) if named && number.as_str().len() >= 4 => self.hide(number.as_str()).into(),
            Value::Number(number) if self.secrets.spans(number.as_str(), Scope::Value, depth).is_empty() => {
                value.clone()
            }
            Value::Number(number) => self.hide(number.as_str()).into(),
            Value::Bool(_) => value.clone(),
            Value::Array(items) => (items.iter().enumerate())
                .map(|(at, item)| {
                    let named = named || at > 0 && names::is_secret_flag(&items[at - 1]);
                    self.value(item, &marks_of(&|| Step::Index(at)), named, depth)
                })
                .collect(),
            Value::Object(object) => {
                let (paired, mut masked) = (names::is_secret_pair(object), Map::new());
                for (key, item) in object {
                    let named = paired && names::is_payload(key) || names::guards(key, named);
                    let item = self.value(item, &marks_of(&|| Step::Key(key.clone())), named, depth);
                    let mut shown = self.plain(key, depth);
                    if masked.contains_key(&shown) {
                        shown = format!("{shown} {}", masked.len());
                    }
                    masked.insert(shown, item);
                }
                Value::Object(masked)
            }
        }
    }

    fn text(&mut self, text: &str, depth: usize) -> String {
        self.document(text, depth).unwrap_or_else(|| self.plain(text, depth))
    }

    /// Masks JSON as JSON, since its escapes and nesting can hide a secret from a search of its text.
    fn document(&mut self, text: &str, depth: usize) -> Option<String> {
        if !text.trim_start().starts_with(['{', '[']) || !text.contains('\\') && !patterns::has_hint(text) {
            return None;
        }
        let document: Value = serde_json::from_str(text).ok()?;
        if depth >= DEEPEST_EMBEDDING {
            return Some(self.hide(text).into());
        }
        let masked = self.value(&document, &Mask::default(), false, depth + 1);
        let crosses_tokens = |span: &Span| text[span.clone()].replace("\\\"", "").contains('"');
        match (masked != document, self.secrets.spans(text, Scope::Json, depth).iter().any(crosses_tokens)) {
            (true, true) => Some(self.hide(text).into()),
            (false, true) => None,
            (false, false) if self.secrets.spans(text, Scope::Value, depth).is_empty() => Some(text.to_owned()),
            // Writing it afresh also drops what a repeated key shadows.
            (_, false) => Some(masked.to_string()),
        }
    }

    fn plain(&mut self, text: &str, depth: usize) -> String {
        splice(text, &self.secrets.spans(text, Scope::Value, depth), |secret| self.hide(secret))
    }
}
