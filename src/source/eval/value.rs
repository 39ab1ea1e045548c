//! Values that may be known only in part, and that remember where they came from.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use icu_normalizer::ComposingNormalizerBorrowed;
use serde_json::{Number, Value};

use super::form::{Form, Piece};
use super::mark::Mark;
use super::number;
use super::types::{Type, Typing};
use crate::plan::path::Step;

/// A part this heavy is searched for marks only once, however often it is shared.
const WORTH_REMEMBERING: usize = 1024;

pub(crate) type Entries = BTreeMap<String, Val>;

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    Number(Number),
    Text(Rc<str>),
    /// A list or a tuple; or, from a plan, perhaps a set.
    List(Rc<[Val]>),
    Set(Rc<[Val]>),
    /// A map or an object.
    Map(Rc<Entries>),
    /// The arguments written in a block, to which the provider adds.
    Block(Rc<Entries>),
    /// Text with parts that are not known.
    Form(Form),
    /// The JSON text of a value that is not wholly known.
    Json(Rc<Val>),
    /// Not configured: the provider decides.
    Unset,
    Unknown,
    /// Terraform would certainly fail here, so `try` and `can` may catch it.
    Error,
}

#[derive(Clone, Debug)]
pub(crate) struct Val {
    pub(crate) data: Data,
    typing: Typing,
    /// Sorted. They hold for all inside the value too.
    marks: Option<Rc<[Mark]>>,
    weight: usize,
    /// How many of its parts are not known.
    holes: u32,
    depth: u8,
}

/// The data alone gives the type of a string, a number or a boolean, and no other.
impl From<Data> for Val {
    fn from(data: Data) -> Self {
        let typing = match data {
            Data::Bool(_) => Typing::Exact(Type::Bool),
            Data::Number(_) => Typing::Exact(Type::Number),
            Data::Text(_) | Data::Form(_) | Data::Json(_) => Typing::Exact(Type::String),
            _ => Typing::Unsure,
        };
        Self::new(data, typing)
    }
}

impl From<&str> for Val {
    fn from(text: &str) -> Self {
        Data::Text(composed(text).into()).into()
    }
}

impl From<String> for Val {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Val {
    fn from(value: bool) -> Self {
        Data::Bool(value).into()
    }
}

impl From<i64> for Val {
    fn from(value: i64) -> Self {
        Data::Number(value.into()).into()
    }
}

impl From<usize> for Val {
    fn from(value: usize) -> Self {
        Data::Number(value.into()).into()
    }
}

impl From<Entries> for Val {
    fn from(entries: Entries) -> Self {
        Data::Map(Rc::new(entries)).into()
    }
}

/// A value from a plan, which does not tell its type.
impl From<&Value> for Val {
    fn from(value: &Value) -> Self {
        Self::from_json(value, &Typing::Unsure, &Typing::Unsure)
    }
}

impl FromIterator<Val> for Val {
    fn from_iter<I: IntoIterator<Item = Val>>(items: I) -> Self {
        Data::List(items.into_iter().collect()).into()
    }
}

/// Terraform keeps all text in Unicode's composed form.
fn composed(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

impl Data {
    pub(super) fn children(&self) -> impl Iterator<Item = &Val> {
        let (items, entries): (&[Val], _) = match self {
            Self::List(items) | Self::Set(items) => (items, None),
            Self::Map(entries) | Self::Block(entries) => (&[], Some(entries)),
            Self::Json(inner) => (std::slice::from_ref(inner), None),
            _ => (&[], None),
        };
        items.iter().chain(entries.into_iter().flat_map(|entries| entries.values()))
    }
}

impl Val {
    /// An error in any part makes the whole an error.
    pub(super) fn new(data: Data, typing: Typing) -> Self {
        let (mut weight, mut holes): (usize, u32) = match &data {
            Data::Text(text) => (1 + text.len(), 0),
            Data::Form(form) => (form.weight(), 1),
            Data::Json(_) | Data::Unset | Data::Unknown | Data::Error => (1, 1),
            Data::Number(_) | Data::Bool(_) if typing == Typing::Unsure => (8, 1),
            _ => (8, 0),
        };
        let mut depth = 0;
        for child in data.children() {
            if child.is_error() {
                return child.clone();
            }
            weight = weight.saturating_add(child.weight);
            holes += u32::from(!child.is_concrete());
            depth = depth.max(child.depth.saturating_add(1));
        }
        Self { data, typing, marks: None, weight, holes, depth }
    }

    pub(crate) fn unknown() -> Self {
        Data::Unknown.into()
    }

    pub(crate) fn abandoned() -> Self {
        Self::unknown().with(&[Mark::Abandoned])
    }

    pub(crate) fn null() -> Self {
        Data::Null.into()
    }

    pub(crate) fn error() -> Self {
        Data::Error.into()
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Data::List(items.into_iter().collect()), Typing::ByParts)
    }

    pub(crate) fn object(entries: Entries) -> Self {
        Self::new(Data::Map(entries.into()), Typing::ByParts)
    }

    /// With no element type, it stands for a tuple too.
    pub(super) fn list(items: impl IntoIterator<Item = Self>, element: Option<Type>) -> Self {
        let typing = element.map_or(Typing::Ordered, |element| Typing::Exact(Type::List(element.into())));
        Self::new(Data::List(items.into_iter().collect()), typing)
    }

    /// With no element type, it stands for an object too.
    pub(super) fn map(entries: Entries, element: Option<Type>) -> Self {
        let typing = element.map_or(Typing::Unsure, |element| Typing::Exact(Type::Map(element.into())));
        Self::new(Data::Map(entries.into()), typing)
    }

    /// A value that was written out, in HCL or in JSON: it is made of tuples, objects and bare nulls.
    pub(crate) fn literal(value: &Value) -> Self {
        Self::from_json(value, &Typing::ByParts, &Typing::Exact(Type::Any))
    }

    fn from_json(value: &Value, containers: &Typing, nulls: &Typing) -> Self {
        let part = |item| Self::from_json(item, containers, nulls);
        match value {
            Value::Null => Self::new(Data::Null, nulls.clone()),
            Value::Bool(value) => (*value).into(),
            Value::Number(written) => number::parse(written.as_str()).map_or(Data::Unknown, Data::Number).into(),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => Self::new(Data::List(items.iter().map(part).collect()), containers.clone()),
            Value::Object(map) => {
                let entries: Entries = map.iter().map(|(key, item)| (composed(key).into_owned(), part(item))).collect();
                Self::new(Data::Map(entries.into()), containers.clone())
            }
        }
    }

    pub(super) fn typing(&self) -> &Typing {
        &self.typing
    }

    pub(super) fn retyped(&self, typing: Typing) -> Self {
        Self::new(self.data.clone(), typing).with_marks_of(self)
    }

    /// The same kind of container, with each part passed through `change`.
    pub(super) fn map_parts(&self, typing: Typing, mut change: impl FnMut(&Self) -> Self) -> Self {
        let data = match &self.data {
            Data::List(items) | Data::Set(items) => Data::List(items.iter().map(change).collect()),
            Data::Map(entries) | Data::Block(entries) => {
                let changed = Rc::new(entries.iter().map(|(key, item)| (key.clone(), change(item))).collect());
                if matches!(self.data, Data::Map(_)) { Data::Map(changed) } else { Data::Block(changed) }
            }
            other => other.clone(),
        };
        Self::new(data, typing).with_marks_of(self)
    }

    /// With the part at `path` passed through `change`. Missing map keys are added. It costs only the path's length
    /// if the value is not shared.
    pub(crate) fn update(mut self, path: &[Step], change: impl FnOnce(Self) -> Self) -> Self {
        let Some((step, rest)) = path.split_first() else { return change(self) };
        if self.is_null() && matches!(step, Step::Key(_)) {
            self = Self::from(Entries::new()).with_marks_of(&self);
        }
        let slot = match (&mut self.data, step) {
            (Data::List(items), Step::Index(index)) if *index < items.len() => &mut Rc::make_mut(items)[*index],
            (Data::Map(entries) | Data::Block(entries), Step::Key(key)) => {
                Rc::make_mut(entries).entry(key.clone()).or_insert_with(|| {
                    self.weight += Self::null().weight;
                    Self::null()
                })
            }
            // The part has no address here, so it could be any of it.
            _ => return Self::unknown().derived_from([&self, &change(Self::unknown())]),
        };
        self.weight -= slot.weight;
        self.holes -= u32::from(!slot.is_concrete());
        let updated = std::mem::replace(slot, Self::null()).update(rest, change);
        self.weight += updated.weight;
        self.holes += u32::from(!updated.is_concrete());
        self.depth = self.depth.max(updated.depth.saturating_add(1));
        *slot = if updated.is_error() { updated.obscured() } else { updated };
        self
    }

    pub(crate) fn with(mut self, marks: &[Mark]) -> Self {
        if marks.iter().any(|mark| !self.has(mark)) {
            let mut merged = [self.own_marks(), marks].concat();
            merged.sort();
            merged.dedup();
            self.marks = Some(merged.into());
        }
        self
    }

    /// Adds the marks that are on `other` as a whole.
    pub(super) fn with_marks_of(self, other: &Self) -> Self {
        if self.marks.is_none() { Self { marks: other.marks.clone(), ..self } } else { self.with(other.own_marks()) }
    }

    /// Marks it as computed from all that is in `inputs`.
    pub(crate) fn derived_from<'v>(self, inputs: impl IntoIterator<Item = &'v Self>) -> Self {
        let mut marks = marks_in(inputs);
        marks.retain(|mark| *mark != Mark::Policy);
        self.with(&marks)
    }

    /// An unknown value with the same origin.
    pub(super) fn obscured(&self) -> Self {
        Self::unknown().derived_from([self])
    }

    pub(super) fn has(&self, mark: &Mark) -> bool {
        self.own_marks().binary_search(mark).is_ok()
    }

    /// The marks on the value as a whole.
    pub(crate) fn own_marks(&self) -> &[Mark] {
        self.marks.as_deref().unwrap_or_default()
    }

    pub(crate) fn all_marks(&self) -> Vec<Mark> {
        marks_in([self])
    }

    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    pub(super) fn depth(&self) -> u8 {
        self.depth
    }

    /// Whether all of it is known.
    pub(crate) fn is_concrete(&self) -> bool {
        self.holes == 0
    }

    /// Whether nothing is known of it, not even that it is not null.
    pub(super) fn is_opaque(&self) -> bool {
        matches!(self.data, Data::Unknown | Data::Unset)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub(crate) fn is_error(&self) -> bool {
        matches!(self.data, Data::Error)
    }

    /// As a string, converting numbers and booleans as Terraform does.
    pub(crate) fn text(&self) -> Option<Rc<str>> {
        match &self.data {
            Data::Text(text) => Some(Rc::clone(text)),
            Data::Number(number) => Some(number.as_str().into()),
            Data::Bool(value) => Some(value.to_string().into()),
            _ => None,
        }
    }

    /// The very characters that Terraform has. A rendered policy is only a meaning, and has none.
    pub(super) fn exact_text(&self) -> Option<Rc<str>> {
        self.text().filter(|_| !self.has(&Mark::Policy))
    }

    /// Whether it is the empty string.
    pub(super) fn is_empty_text(&self) -> Option<bool> {
        match &self.data {
            Data::Text(text) => Some(text.is_empty()),
            Data::Form(form) => form.0.iter().any(Piece::is_never_empty).then_some(false),
            _ => (!self.is_opaque()).then_some(false),
        }
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        number::parse(&self.text()?)?.as_str().parse().ok()
    }

    pub(crate) fn boolean(&self) -> Option<bool> {
        match &self.data {
            Data::Bool(value) => Some(*value),
            Data::Text(text) => match &**text {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn items(&self) -> Option<&[Self]> {
        match &self.data {
            Data::List(items) | Data::Set(items) => Some(items),
            _ => None,
        }
    }

    pub(crate) fn entries(&self) -> Option<&Entries> {
        match &self.data {
            Data::Map(entries) | Data::Block(entries) => Some(entries),
            _ => None,
        }
    }

    /// A block's entries are not all that it holds, so it has none here.
    pub(super) fn all_entries(&self) -> Option<&Entries> {
        self.entries().filter(|_| matches!(self.data, Data::Map(_)))
    }

    pub(crate) fn to_json(&self) -> Option<Value> {
        self.is_concrete().then(|| self.sketch())
    }

    /// The very JSON that Terraform would write for it.
    pub(super) fn exact_json(&self) -> Option<Value> {
        fn is_exact(value: &Val) -> bool {
            !value.has(&Mark::Policy) && !matches!(value.data, Data::Block(_)) && value.data.children().all(is_exact)
        }
        self.to_json().filter(|_| is_exact(self))
    }

    /// As JSON for a person to read, with words in place of what is not known.
    pub(crate) fn sketch(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(value) => (*value).into(),
            Data::Number(number) => Value::Number(number.clone()),
            Data::Text(text) => (**text).into(),
            Data::List(items) | Data::Set(items) => items.iter().map(Self::sketch).collect(),
            Data::Map(entries) | Data::Block(entries) => {
                entries.iter().map(|(key, item)| (key, item.sketch())).collect()
            }
            Data::Form(form) => form.to_string().into(),
            Data::Json(inner) => inner.sketch().to_string().into(),
            Data::Unset | Data::Unknown | Data::Error => "(known after apply)".into(),
        }
    }
}

fn marks_in<'v>(values: impl IntoIterator<Item = &'v Val>) -> Vec<Mark> {
    fn gather(value: &Val, marks: &mut Vec<Mark>, seen: &mut HashSet<*const ()>) {
        let own = value.own_marks();
        if own.len() < 8 || seen.insert(own.as_ptr().cast()) {
            marks.extend(own);
        }
        let mut children = value.data.children().peekable();
        let is_new = |first: &&Val| value.weight < WORTH_REMEMBERING || seen.insert(std::ptr::from_ref(*first).cast());
        if children.peek().is_some_and(is_new) {
            children.for_each(|child| gather(child, marks, seen));
        }
    }
    let (mut marks, mut seen) = (Vec::new(), HashSet::default());
    values.into_iter().for_each(|value| gather(value, &mut marks, &mut seen));
    marks.sort_unstable();
    marks.dedup();
    marks
}
