//! Writes two values side by side, much as HCL would have them, matching their parts by structure.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag};

use super::members::{self, Fate, is_unknown};
use super::{SHORT, inline, scalar, shared_ends};
use crate::equivalence::empty::is_empty;
use crate::plan::UNKNOWN;
use crate::plan::path::is_identifier;
use crate::report::{escape, wording};

/// Where more lines than this lie between what two texts share at their ends, they are shown as replaced whole.
const MOST_COMPARED_LINES: usize = 5000;
/// Strings that hold JSON are not opened below this depth.
const DEEPEST_DOCUMENT: usize = 32;

/// A sign, and an indented line.
pub(super) type Row = (char, String);
/// The sign of a row that stands for unchanged members.
pub(super) const COUNT: char = '=';

pub(super) fn is_change(sign: char) -> bool {
    sign != ' ' && sign != COUNT
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Without the attributes that are null or empty.
    Terse,
    Full,
}

/// A side that is null is not there.
pub(super) fn rows(name: &str, before: &Value, after: &Value, style: Style, unordered: bool) -> Vec<Row> {
    let mut rows = Rows::default();
    let [before, after] = [before, after].map(|side| Some(side).filter(|side| !side.is_null()));
    rows.sides(before, after, &Place { head: format!("{name} = "), tail: String::new(), depth: 0, style, unordered });
    rows.0
}

/// Where a value is written: what goes before and after it.
struct Place {
    head: String,
    tail: String,
    depth: usize,
    style: Style,
    /// The value is a set, whose members cannot move.
    unordered: bool,
}

impl Place {
    fn line(&self, text: &str) -> String {
        self.opening(text) + &self.tail
    }

    fn opening(&self, bracket: &str) -> String {
        ["  ".repeat(self.depth).as_str(), &self.head, bracket].concat()
    }

    fn closing(&self, bracket: &str) -> String {
        ["  ".repeat(self.depth).as_str(), bracket, &self.tail].concat()
    }

    fn entry(&self, key: &str) -> Self {
        let head = if is_identifier(key) { format!("{key} = ") } else { format!("{} = ", Value::from(key)) };
        Self { head, tail: String::new(), depth: self.depth + 1, style: self.style, unordered: false }
    }

    fn member(&self) -> Self {
        Self { head: String::new(), tail: ",".to_owned(), depth: self.depth + 1, style: self.style, unordered: false }
    }

    fn encoded(&self) -> Self {
        let (head, tail) = (format!("{}jsonencode(", self.head), format!("){}", self.tail));
        Self { head, tail, depth: self.depth, style: Style::Full, unordered: false }
    }

    fn shows(&self, value: &Value) -> bool {
        self.style == Style::Full || !is_empty(value)
    }

    fn document(&self, value: &Value) -> Option<Value> {
        let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?;
        (self.depth < DEEPEST_DOCUMENT).then(|| crate::json::value(text))?
    }
}

#[derive(Default)]
struct Rows(Vec<Row>);

impl Rows {
    fn push(&mut self, sign: char, line: String) {
        let is_long_context = sign == ' ' && line.len() > 2 * SHORT;
        self.0.push((sign, if is_long_context { escape::clip(&line, 2 * SHORT).into_owned() } else { line }));
    }

    fn remark(&mut self, row: usize, remark: &str) {
        self.0[row].1 += &format!("  # {remark}");
    }

    fn sides(&mut self, old: Option<&Value>, new: Option<&Value>, place: &Place) {
        match (old, new) {
            (Some(old), Some(new)) => self.compare(old, new, place),
            (Some(old), None) => self.write('-', old, place),
            (None, Some(new)) => self.write('+', new, place),
            (None, None) => {}
        }
    }

    fn compare(&mut self, old: &Value, new: &Value, place: &Place) {
        let is_filled = !is_empty(old) && !is_empty(new);
        match (old, new) {
            _ if old == new => self.write(' ', old, place),
            _ if new == UNKNOWN || is_unknown_set(new) => self.unknown(old, place),
            (Value::Object(old), Value::Object(new)) if is_filled => self.entries(old, new, place),
            (Value::Array(was), Value::Array(now)) if is_filled && (inline(old).is_none() || inline(new).is_none()) => {
                self.members(was, now, place);
            }
            (_, Value::Array(now))
                if now.iter().any(is_unknown)
                    && let Some((old, new)) = inline(old).zip(inline(new)) =>
            {
                self.push('!', place.line(&format!("{old} → {new}")));
            }
            _ => match place.document(old).zip(place.document(new)) {
                Some((old, new)) => self.compare(&old, &new, &place.encoded()),
                None => self.texts(old, new, place),
            },
        }
    }

    fn unknown(&mut self, old: &Value, place: &Place) {
        let named = || members::identity(old).map(|(key, name)| format!("{{ {key} = {name}, … }}"));
        let old = inline(old).or_else(named).unwrap_or_else(|| "…".into());
        self.push('!', place.line(&format!("{old} → {UNKNOWN}")));
    }

    fn entries(&mut self, old: &Map<String, Value>, new: &Map<String, Value>, place: &Place) {
        self.push(' ', place.opening("{"));
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [old, new].map(|side| side.get(key).filter(|value| place.shows(value)));
            self.sides(old, new, &place.entry(key));
        }
        self.push(' ', place.closing("}"));
    }

    fn members(&mut self, old: &[Value], new: &[Value], place: &Place) {
        self.push(' ', place.opening("["));
        let inner = place.member();
        // One unknown block can stand for any number of them.
        let is_open = new.iter().any(|member| member.is_object() && is_unknown(member));
        let mut unchanged = 0;
        for fate in members::fates(old, new) {
            let first = self.0.len();
            let fate = match fate {
                Fate::Moved(was, now) if place.unordered => Fate::Kept(was, now),
                other => other,
            };
            match fate {
                Fate::Removed(was) if is_open => self.unknown(&old[was], &inner),
                Fate::Removed(was) => self.write('-', &old[was], &inner),
                Fate::Added(now) => self.write('+', &new[now], &inner),
                Fate::Kept(was, now) if old[was].is_object() && old[was] == new[now] => {}
                Fate::Kept(was, now) | Fate::Moved(was, now) if is_unknown(&new[now]) => {
                    self.unknown(&old[was], &inner)
                }
                Fate::Kept(was, now) => self.compare(&old[was], &new[now], &inner),
                Fate::Moved(was, now) => {
                    self.compare(&old[was], &new[now], &inner);
                    self.mark_moved(first, was, now);
                }
            }
            let is_block = matches!(fate, Fate::Kept(was, _) if old[was].is_object());
            if is_block && self.0[first..].iter().all(|(sign, _)| !is_change(*sign)) {
                self.0.truncate(first);
                unchanged += 1;
            } else {
                self.count_unchanged(first, std::mem::take(&mut unchanged), &inner);
            }
        }
        self.count_unchanged(self.0.len(), unchanged, &inner);
        self.push(' ', place.closing("]"));
    }

    fn mark_moved(&mut self, row: usize, was: usize, now: usize) {
        self.remark(row, &format!("moved from position {} to {}", was + 1, now + 1));
        if !is_change(self.0[row].0) {
            self.0[row].0 = '!';
        }
    }

    fn count_unchanged(&mut self, row: usize, members: usize, place: &Place) {
        if members > 0 {
            self.0.insert(row, (COUNT, place.opening(&format!("# … {}", wording::count(members, "unchanged member")))));
        }
    }

    /// Compares line by line what has no structure in common.
    fn texts(&mut self, old: &Value, new: &Value, place: &Place) {
        let ends_line = |value: &Value| multi_line(value).map(|text| text.ends_with('\n'));
        let endings_differ = ends_line(old).zip(ends_line(new)).is_some_and(|(old, new)| old != new);
        let [old_lines, new_lines] = [old, new].map(|side| {
            let mut rows = Self::default();
            rows.write('+', side, place);
            if endings_differ && ends_line(side) == Some(false) {
                rows.remark(rows.0.len() - 1, "no final newline");
            }
            rows.0.into_iter().map(|(_, line)| line).collect::<Vec<_>>()
        });
        if old.is_string() && new.is_string() {
            self.lines(&old_lines, &new_lines);
        } else if old_lines != new_lines {
            self.replaced(&old_lines, &new_lines);
        } else {
            self.kept(&old_lines);
        }
    }

    fn lines(&mut self, old: &[String], new: &[String]) {
        let (head, tail) = shared_ends(old, new);
        let (removed, added) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        self.kept(&old[..head]);
        if removed.len().max(added.len()) > MOST_COMPARED_LINES {
            self.replaced(removed, added);
        } else {
            // As `&str`, like every other diff: each type of line adds a copy of the algorithms to the binary.
            let [was, now] = [removed, added].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
            for op in similar::capture_diff_slices(Algorithm::Patience, &was, &now) {
                match op.as_tag_tuple() {
                    (DiffTag::Equal, was, _) => self.kept(&removed[was]),
                    (_, was, now) => self.replaced(&removed[was], &added[now]),
                }
            }
        }
        self.kept(&old[old.len() - tail..]);
    }

    fn kept(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.push(' ', line.clone()));
    }

    fn replaced(&mut self, removed: &[String], added: &[String]) {
        for (sign, own, other) in [('-', removed, added), ('+', added, removed)] {
            own.iter().enumerate().for_each(|(at, line)| self.push(sign, focus(line, other.get(at))));
        }
    }

    fn write(&mut self, sign: char, value: &Value, place: &Place) {
        match value {
            _ if let Some(document) = place.document(value) => self.write(sign, &document, &place.encoded()),
            _ if let Some(text) = multi_line(value) => {
                let indent = "  ".repeat(place.depth);
                self.push(sign, place.opening("<<EOT"));
                text.split_terminator('\n').for_each(|line| self.push(sign, format!("{indent}  {line}")));
                self.push(sign, indent + "EOT");
            }
            Value::Object(object) if !object.values().any(|item| place.shows(item)) => {
                self.push(sign, place.line("{}"))
            }
            Value::Object(object) => {
                self.push(sign, place.opening("{"));
                for (key, item) in object.iter().filter(|(_, item)| place.shows(item)) {
                    self.write(sign, item, &place.entry(key));
                }
                self.push(sign, place.closing("}"));
            }
            Value::Array(_) if let Some(short) = inline(value) => self.push(sign, place.line(&short)),
            Value::Array(items) => {
                self.push(sign, place.opening("["));
                let inner = place.member();
                items.iter().for_each(|item| self.write(sign, item, &inner));
                self.push(sign, place.closing("]"));
            }
            _ => self.push(sign, place.line(&scalar(value))),
        }
    }
}

/// One wholly unknown block is how a plan gives a set of blocks that is not known yet.
fn is_unknown_set(value: &Value) -> bool {
    matches!(value.as_array().map(Vec::as_slice), Some([only]) if only.is_object() && is_unknown(only))
}

fn multi_line(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| text.trim_end().contains('\n'))
}

/// Drops most of what a long line shares with its counterpart at either end.
fn focus(line: &str, other: Option<&String>) -> String {
    let Some(other) = other.filter(|_| line.len() > 2 * SHORT) else { return line.to_owned() };
    let shared = super::common_start(line.as_bytes(), other.as_bytes());
    let ending = line.bytes().skip(shared).rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
    let line = escape::clip(line, line.len() - ending + SHORT / 2);
    if shared <= 3 * SHORT / 2 {
        return line.into_owned();
    }
    format!("{}{}", escape::clip(&line, SHORT / 2), &line[line.floor_char_boundary(shared - SHORT / 2)..])
}
