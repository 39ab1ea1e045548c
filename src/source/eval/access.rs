//! The parts of a value.

use serde_json::Value;

use super::mark::Mark;
use super::number;
use super::types::Typing;
use super::value::{Data, Val};
use crate::plan::path::{AttrPath, Mask, Step};

impl Val {
    /// The keys and values that `for` and `for_each` see. A set's keys are its elements and a list's are numbers, so
    /// they are unknown for a sequence that may be either.
    pub(crate) fn pairs(&self) -> Option<Vec<(Self, Self)>> {
        let pairs: Vec<(Self, &Self)> = match &self.data {
            Data::Set(items) => items.iter().map(|item| (item.clone(), item)).collect(),
            Data::List(items) if self.may_be_set() => items.iter().map(|item| (item.obscured(), item)).collect(),
            Data::List(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
            Data::Map(entries) => entries.iter().map(|(key, item)| (key.as_str().into(), item)).collect(),
            _ => return None,
        };
        Some(pairs.into_iter().map(|(key, item)| (key.with_marks_of(self), item.clone().with_marks_of(self))).collect())
    }

    /// `self[key]` or `self.key`.
    pub(crate) fn get(&self, key: &Self) -> Self {
        let found = match (&self.data, key.exact_text()) {
            (Data::Error, _) => return self.clone(),
            _ if key.is_error() => return key.clone(),
            (Data::Map(entries), Some(name)) => entries.get(&*name).cloned().unwrap_or_else(Self::error),
            (Data::Block(entries), Some(name)) => entries.get(&*name).cloned().unwrap_or_else(|| Data::Unset.into()),
            (Data::List(items), Some(index)) => match key.integer() {
                Some(at) => usize::try_from(at).ok().and_then(|at| items.get(at)).cloned().unwrap_or_else(Self::error),
                None if number::may_be_read_from(&index) => self.obscured(),
                None => Self::error(),
            },
            (Data::Unset, _) => Data::Unset.into(),
            (Data::Unknown, _) => Self::unknown(),
            (_, Some(_)) => Self::error(),
            _ if key.is_null() => Self::error(),
            _ => self.obscured(),
        };
        found.with_marks_of(self).derived_from([key])
    }

    pub(crate) fn step(&self, step: &Step) -> Self {
        match step {
            _ if matches!(self.data, Data::Unknown) => Self::unknown().with_marks_of(self),
            Step::Key(key) => self.get(&key.as_str().into()),
            Step::Index(index) => self.get(&(*index).into()),
        }
    }

    /// A resource's object from a plan, with what its schema tells: which sequences are certainly not sets.
    pub(crate) fn with_lists(&self, is_list: &impl Fn(&AttrPath) -> bool) -> Self {
        fn at(path: &AttrPath, value: &Val, is_list: &impl Fn(&AttrPath) -> bool) -> Val {
            let mut keys = value.entries().into_iter().flat_map(|entries| entries.keys().cloned());
            let part = |part: &Val| match (keys.next(), &part.data) {
                (key, Data::List(_) | Data::Map(_)) => {
                    at(&path.child(key.map_or(Step::Index(0), Step::Key)), part, is_list)
                }
                _ => part.clone(),
            };
            let is_ordered = matches!(value.data, Data::List(_)) && is_list(path);
            value.map_parts(if is_ordered { Typing::Ordered } else { value.typing().clone() }, part)
        }
        at(&AttrPath::default(), self, is_list)
    }

    /// Adds `mark` to each part that the mask names.
    pub(crate) fn marked(self, mask: &Mask, mark: Mark) -> Self {
        mask.paths().iter().fold(self, |whole, path| whole.update(&path.0, |part| part.with(&[mark])))
    }

    /// A planned value, with holes where it is unknown.
    pub(crate) fn planned(known: &Value, unknown: &Mask) -> Self {
        unknown.paths().iter().fold(Self::from(known), |whole, path| whole.update(&path.0, |_| Self::unknown()))
    }
}
