//! Compares a predicted value with one from the plan.

use serde_json::Value;

use super::document;
use super::form::{Form, Reading};
use super::mark::Mark;
use super::value::{Data, Entries, Val};
use crate::equivalence::empty::is_empty;
use crate::equivalence::same_policy;

/// Matching lists in any order is quadratic.
const LONGEST_SHUFFLED_LIST: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resemblance {
    Same,
    Unsure,
    Different,
}

use Resemblance::{Different, Same, Unsure};

#[derive(Default)]
pub(crate) struct Comparison {
    /// No schema converts the value, so `1` is not `"1"` and `""` is not null.
    pub(crate) untyped: bool,
    /// The clocks and UUIDs that matched by form alone.
    pub(crate) readings: Vec<Reading>,
}

impl Val {
    pub(crate) fn resembles(&self, actual: &Value) -> Resemblance {
        Comparison::default().of(self, actual)
    }
}

/// Null, or a type's zero value: what providers store for "not set".
pub(crate) fn is_blank(value: &Value) -> bool {
    is_empty(value) || *value == false || value.as_i64() == Some(0)
}

impl Comparison {
    pub(crate) fn of(&mut self, predicted: &Val, actual: &Value) -> Resemblance {
        match (&predicted.data, actual) {
            (Data::Unset, _) if is_blank(actual) => Same,
            (Data::Unknown | Data::Error | Data::Unset, _) => Unsure,
            (Data::Text(text), Value::String(actual)) if predicted.has(&Mark::Policy) => self.policies(text, actual),
            (Data::Text(text), Value::String(actual)) if **text == **actual => Same,
            (Data::Form(form), Value::String(text)) => self.form(predicted, form, text),
            (Data::Form(form), Value::Number(_) | Value::Bool(_)) => self.form(predicted, form, &actual.to_string()),
            (Data::Json(inner), Value::String(text)) => self.documents(inner, text),
            (Data::Set(items), Value::Array(actual)) => self.lists(items, actual, Same),
            (Data::List(items), Value::Array(actual)) => {
                // A schema may make a set of it.
                self.lists(items, actual, if self.untyped && !predicted.may_be_set() { Different } else { Unsure })
            }
            (Data::Map(entries), Value::Object(actual)) => self.maps(entries, actual),
            (Data::Block(entries), Value::Object(actual)) => {
                let is_added = actual.iter().any(|(name, value)| !entries.contains_key(name) && !is_blank(value));
                let written =
                    entries.iter().map(|(name, item)| self.of(item, actual.get(name).unwrap_or(&Value::Null)));
                written.fold(if is_added { Unsure } else { Same }, Resemblance::max)
            }
            // Only the schema says whether a block is stored in a list.
            (Data::List(_), Value::Object(_)) | (Data::Map(_), Value::Array(_)) if !self.untyped => Unsure,
            // It may be empty, which a provider stores as null.
            (Data::Form(_), Value::Null) if !self.untyped && predicted.is_empty_text().is_none() => Unsure,
            _ => self.scalars(predicted, actual),
        }
    }

    /// Where text is kept as it is, its layout counts, and that of a rendered policy is not known.
    fn policies(&self, predicted: &str, actual: &str) -> Resemblance {
        match if predicted == actual { Some(true) } else { same_policy(predicted, actual) } {
            Some(true) if !self.untyped => Same,
            Some(false) => Different,
            _ => Unsure,
        }
    }

    fn form(&mut self, predicted: &Val, form: &Form, actual: &str) -> Resemblance {
        match form.read(actual) {
            Some(_) if form.is_open() => Unsure,
            Some(reading) => {
                self.readings.push(reading);
                Same
            }
            // Providers store documents in a layout of their own.
            None if !self.untyped && actual.starts_with(['{', '[']) => {
                predicted.document().map_or(Unsure, |document| self.documents(&document, actual).max(Unsure))
            }
            None => Different,
        }
    }

    fn documents(&mut self, predicted: &Val, actual: &str) -> Resemblance {
        let Some(parsed) = crate::json::value(actual) else { return Different };
        let was_untyped = std::mem::replace(&mut self.untyped, true);
        let content = self.of(predicted, &parsed);
        self.untyped = was_untyped;
        // Another layout is the provider's, or that of code that has since been edited.
        let is_laid_out_anew = || document::encoded(&Val::literal(&parsed)).is_none_or(|text| text != actual);
        if content == Same && is_laid_out_anew() { Unsure } else { content }
    }

    fn scalars(&self, predicted: &Val, actual: &Value) -> Resemblance {
        let stored = if actual.is_array() || actual.is_object() { Val::unknown() } else { Val::from(actual) };
        if predicted.text().is_some() && predicted.text() == stored.text() {
            return match (self.untyped, predicted.may_be_quoted()) {
                (false, _) => Same,
                (true, true) => Unsure,
                (true, false) if predicted.typing() == stored.typing() => Same,
                (true, false) => Different,
            };
        }
        let is_unset = (predicted.is_null() && is_empty(actual))
            || (actual.is_null() && predicted.to_json().is_some_and(|known| is_empty(&known)));
        match self.untyped {
            _ if predicted.is_null() && actual.is_null() => Same,
            // It has more digits than are kept here.
            _ if actual.is_number() && stored.is_opaque() => Unsure,
            false if is_unset => Same,
            false if predicted.is_null() && is_blank(actual) => Unsure,
            _ => Different,
        }
    }

    fn maps(&mut self, entries: &Entries, actual: &serde_json::Map<String, Value>) -> Resemblance {
        // A schema adds the attributes that an object leaves out, as nulls.
        if actual.iter().any(|(key, value)| !entries.contains_key(key) && (self.untyped || !value.is_null())) {
            return Different;
        }
        let compare = |(key, item): (&String, &Val)| match actual.get(key) {
            Some(actual) => self.of(item, actual),
            None if item.is_null() && !self.untyped => Same,
            None => Different,
        };
        entries.iter().map(compare).max().unwrap_or(Same)
    }

    /// `reordered` is the result where only the order differs.
    fn lists(&mut self, items: &[Val], actual: &[Value], reordered: Resemblance) -> Resemblance {
        if items.len() != actual.len() {
            return Different;
        }
        let earlier_readings = self.readings.len();
        let in_order = items.iter().zip(actual).map(|(item, actual)| self.of(item, actual)).max().unwrap_or(Same);
        if in_order != Different || reordered == Different || !(2..=LONGEST_SHUFFLED_LIST).contains(&items.len()) {
            return in_order;
        }
        self.readings.truncate(earlier_readings);
        reordered.max(self.in_any_order(items, actual))
    }

    /// Each known item takes an equal one. Each of the others must then fit one that is left, and the reverse.
    fn in_any_order(&self, items: &[Val], actual: &[Value]) -> Resemblance {
        let compare = |item: &Val, actual: &Value| Self { untyped: self.untyped, ..Self::default() }.of(item, actual);
        let (mut left, mut open): (Vec<_>, Vec<_>) = (actual.iter().collect(), Vec::new());
        for item in items {
            match left.iter().position(|actual| item.is_concrete() && compare(item, actual) == Same) {
                Some(equal) => drop(left.swap_remove(equal)),
                None => open.push(item),
            }
        }
        let fits: Vec<Vec<_>> =
            open.iter().map(|item| left.iter().map(|actual| compare(item, actual) != Different).collect()).collect();
        let all_fit = (0..open.len()).all(|at| fits[at].contains(&true) && fits.iter().any(|row| row[at]));
        match (open.is_empty(), all_fit) {
            (true, _) => Same,
            (false, true) => Unsure,
            (false, false) => Different,
        }
    }
}
