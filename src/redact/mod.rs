//! The one step that every string of a report passes.

mod clean;
mod copies;
mod escapes;
pub(crate) mod marks;
mod masker;
mod names;
mod patterns;
mod pieces;
mod random;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use foldhash::HashSet;
use regex::Regex;
use serde_json::{Map, Value};

use self::clean::Clean;
use self::escapes::Unescaped;
use self::marks::{Gatherer, Marked};
pub(crate) use self::masker::Masker;
pub(crate) use self::names::payloads_of;
use self::patterns::Span;
use crate::config::Config;
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::{AttrPath, Mask, Step};
use crate::plan::pattern::PathPattern;
use crate::plan::{Change, HIDDEN_AFTER, HIDDEN_BEFORE, Plan, ResourceChange};

pub(crate) const SENSITIVE: &str = "(sensitive value)";
/// Stands for a secret that the old side does not hold, so that a diff still shows where the change is.
pub(crate) const NEW_SENSITIVE: &str = "(new sensitive value)";

/// Documents inside documents, and base64 inside base64, are masked whole below this depth.
const DEEPEST_EMBEDDING: usize = 6;

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TextKind {
    /// Addresses and prose, where an everyday word is not a copy of a secret.
    Name,
    Value,
    /// A value that may look random, being a hash or an id, or exempted by the team.
    Public,
    /// A document whose names are read from its structure instead.
    Json,
    /// HCL and patches, where an unquoted value is an expression.
    Code,
}

/// What must not be shown of the plans of one run. What any of them marks is masked in all.
#[derive(Default)]
pub(crate) struct Secrets {
    marked: Marked,
    /// The resources of plans that have no marks, of which no value is shown.
    unmarked_resources: HashSet<String>,
    shows_unmarked_values: bool,
    patterns: Vec<Regex>,
    public_paths: Vec<PathPattern>,
    clean: Clean,
}

impl Secrets {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            shows_unmarked_values: config.show_unmarked_values,
            patterns: config.secret_patterns.clone(),
            public_paths: config.public_paths.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn of(plan: &Plan, config: &Config) -> Self {
        let mut secrets = Self::new(config);
        secrets.add(plan);
        secrets
    }

    pub(crate) fn add(&mut self, plan: &Plan) {
        Gatherer::gather(plan, &mut self.marked);
        self.clean = Clean::default();
        if self.hides_values(plan) {
            self.unmarked_resources.extend(plan.changes.iter().chain(&plan.drift).map(|it| it.address.to_string()));
        }
    }

    /// Builds the searchers that nearly every report needs, which a first search does.
    pub(crate) fn prepare(&self) {
        self.search("key=", TextKind::Value, 0);
    }

    /// Whether no value of the plan is shown, since any could be a secret.
    pub(crate) fn hides_values(&self, plan: &Plan) -> bool {
        marks::lacks_marks(plan) && !self.shows_unmarked_values
    }

    pub(crate) fn of_output(&self, plan: &Plan, name: &str, change: &Change) -> Mask {
        if self.hides_values(plan) { Mask::whole() } else { marks::of_output(plan, name, change) }
    }

    /// Whether showing or storing this value would reveal anything that redaction masks. The value's own marks are
    /// the caller's to check.
    pub(crate) fn exposes(&self, path: &AttrPath, value: &Value) -> bool {
        let mut masker = Masker::new(self, path, false);
        masker.old(value.clone(), &Mask::default());
        masker.hid_something() || self.path(path) != path.to_string()
    }

    /// Whether a report would mask any of a leaf's live value, by its marks, its text or its place in the resource.
    pub(crate) fn guards(&self, resource: &ResourceChange, values: &Values, leaf: &Leaf) -> bool {
        self.guard(resource, values).hides(leaf)
    }

    /// The same for many leaves of one resource.
    pub(crate) fn guard<'g>(&'g self, resource: &ResourceChange, values: &'g Values) -> Guard<'g> {
        let sides = [&values.before, &values.after];
        let unmarked = self.echoed(&resource.address, || sides).union(payloads_of(&resource.resource_type));
        Guard { secrets: self, sides, unmarked }
    }

    /// What is secret in a resource that the plan does not mark. `sides` gives its values, before and after.
    pub(crate) fn unmarked<'v>(&self, resource: &ResourceChange, sides: impl FnOnce() -> &'v [Value; 2]) -> Mask {
        self.echoed(&resource.address, || sides().each_ref()).union(payloads_of(&resource.resource_type))
    }

    pub(crate) fn prose(&self, text: &str) -> String {
        self.replace(text, TextKind::Name).into_owned()
    }

    /// Text that may quote values, such as a failed check's message.
    pub(crate) fn message(&self, text: &str) -> String {
        self.replace(text, TextKind::Value).into_owned()
    }

    /// HCL, or a patch of it.
    pub(crate) fn code(&self, text: &str) -> String {
        self.replace(text, TextKind::Code).into_owned()
    }

    /// Only instance keys come from data.
    pub(crate) fn address(&self, address: &str) -> String {
        let (name, keyed) = address.split_at(address.find(['[', ' ']).unwrap_or(address.len()));
        // Few addresses are seen twice, so they are not remembered.
        [name, &splice(keyed, &self.search(keyed, TextKind::Name, 0), |_| SENSITIVE)].concat()
    }

    pub(crate) fn path(&self, path: &AttrPath) -> String {
        let mut shown = Cow::Borrowed(path);
        for (depth, step) in path.0.iter().enumerate().skip(1) {
            if let Step::Key(key) = step
                && let masked = self.replace(key, TextKind::Value)
                && masked != *key
            {
                shown.to_mut().0[depth] = Step::Key(masked.into_owned());
            }
        }
        shown.to_string()
    }

    /// Marks the places where a resource repeats one of its marked values under another attribute, as `output` repeats
    /// `input`. That finds the copies, such as a switch, that are too common to search for.
    fn echoed<'v>(&self, address: &str, sides: impl FnOnce() -> [&'v Value; 2]) -> Mask {
        let mut echoes = self.marked.repeats.get(address).cloned().unwrap_or_default();
        echoes.extend(self.unmarked_resources.contains(address).then(AttrPath::default));
        let Some(common_values) = self.marked.common_values.get(address) else { return echoes.into_iter().collect() };
        let sides = sides();
        for (path, value) in common_values.iter().filter(|(path, _)| !path.0.is_empty()) {
            let value = value.parse().unwrap_or_default();
            for side in sides {
                for name in side.as_object().into_iter().flat_map(Map::keys) {
                    let echo = AttrPath([&[Step::Key(name.clone())], &path.0[1..]].concat());
                    // A lone `true` or `1` under an unrelated name is a coincidence.
                    let is_related =
                        name == "output" || name.contains(path.root()) || path.0.len() > 1 || value.is_object();
                    echoes.extend((is_related && *echo.get(side) == value).then_some(echo));
                }
            }
        }
        echoes.into_iter().collect()
    }

    fn replace<'t>(&self, text: &'t str, kind: TextKind) -> Cow<'t, str> {
        splice(text, &self.spans(text, kind, 0), |_| SENSITIVE)
    }

    /// The secret parts of `text`, in order and apart.
    fn spans(&self, text: &str, kind: TextKind, depth: usize) -> Vec<Span> {
        // Deeper down, less is looked into and more is masked.
        if depth == 0 {
            self.clean.or_search(text, kind, || self.search(text, kind, 0))
        } else {
            self.search(text, kind, depth)
        }
    }

    fn search(&self, text: &str, kind: TextKind, depth: usize) -> Vec<Span> {
        let mut found = Vec::new();
        self.find_copies(text, kind, depth, &mut found);
        // An escape such as `%2F` makes any text look random.
        let find_random = |text: &str, found: &mut Vec<Span>| {
            if kind != TextKind::Public {
                random::find(text, found);
            }
        };
        match Unescaped::of(text) {
            None => find_random(text, &mut found),
            Some(plain) if plain.is_complete => {
                let mut inside = Vec::new();
                self.find_copies(&plain.text, kind, depth, &mut inside);
                find_random(&plain.text, &mut inside);
                found.extend(inside.into_iter().map(|span| plain.original(span)));
            }
            Some(_) => found.push(0..text.len()),
        }
        patterns::shaped(text, &mut found);
        if kind != TextKind::Json {
            patterns::assigned(text, kind, &mut found);
        }
        if kind == TextKind::Code {
            patterns::stray_key_lines(text, &mut found);
        }
        found.extend(self.patterns.iter().flat_map(|pattern| pattern.find_iter(text).map(|it| it.range())));
        if text.contains('\0') {
            let hidden = [HIDDEN_BEFORE, HIDDEN_AFTER].into_iter().flat_map(|hidden| text.match_indices(hidden));
            found.extend(hidden.map(|(at, hidden)| at..at + hidden.len()));
        }
        patterns::merged(found)
    }

    /// The pieces of marked values, and base64 that holds any secret.
    fn find_copies(&self, text: &str, kind: TextKind, depth: usize, found: &mut Vec<Span>) {
        self.marked.copies.pieces.find(text, kind, found);
        let inner = if kind == TextKind::Public { kind } else { TextKind::Value };
        let hides = |decoded: &str| depth >= DEEPEST_EMBEDDING || !self.spans(decoded, inner, depth + 1).is_empty();
        found.extend(copies::encoded(text).filter(|(_, decoded)| hides(decoded)).map(|(span, _)| span));
    }
}

/// Says which leaves of one resource hold a secret.
pub(crate) struct Guard<'g> {
    secrets: &'g Secrets,
    sides: [&'g Value; 2],
    unmarked: Mask,
}

impl Guard<'_> {
    /// Whether a report would mask any of the leaf's live value.
    pub(crate) fn hides(&self, leaf: &Leaf) -> bool {
        !leaf.sensitive.is_empty()
            || leaf.is_hidden()
            || self.unmarked.touches(&leaf.path)
            || is_in_pair(&leaf.path, || self.sides)
            || self.secrets.exposes(&leaf.path, &leaf.before)
    }
}

/// Whether `path` leads into the value of a pair whose name is a secret's.
pub(crate) fn is_paired<'v>(path: &AttrPath, sides: impl FnOnce() -> &'v [Value; 2]) -> bool {
    is_in_pair(path, || sides().each_ref())
}

fn is_in_pair<'v>(path: &AttrPath, sides: impl FnOnce() -> [&'v Value; 2]) -> bool {
    let is_payload = |step: &Step| matches!(step, Step::Key(key) if names::is_payload(key));
    path.0.iter().rposition(is_payload).is_some_and(|depth| {
        let pair = AttrPath(path.0[..depth].to_vec());
        sides().iter().filter_map(|side| pair.get(side).as_object()).any(names::is_secret_pair)
    })
}

fn splice<'t>(text: &'t str, spans: &[Span], mut mask: impl FnMut(&str) -> &'static str) -> Cow<'t, str> {
    if spans.is_empty() {
        return text.into();
    }
    let (mut masked, mut from) = (String::new(), 0);
    for span in spans {
        masked.extend([&text[from..span.start], mask(&text[span.clone()])]);
        from = span.end;
    }
    (masked + &text[from..]).into()
}
