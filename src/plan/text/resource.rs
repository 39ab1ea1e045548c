//! One resource of a text plan: the comments that announce it, and its block.

use std::mem::discriminant;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::body::Parser;
use super::conceal::conceal;
use super::line::Line;
use crate::plan::address::Address;
use crate::plan::log::pattern;
use crate::plan::{Action, Mode, ResourceChange};

const ADDRESS: &str = r#"[^\s."\[]+(?:\.[^\s."\[]+|\[[0-9]+\]|\["(?:[^"\\]|\\.)*"\])+"#;
static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^# ({ADDRESS})(?: \(deposed object ([^\s)]+)\))? (.+)$")));
static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(resource|data) "([^"]+)" "([^"]+)" (?:\{|\*{3})"#));

const REPLACE: Action = Action::Replace { create_first: false };
/// What headers say, most specific first.
const ANNOUNCEMENTS: [(&str, Action); 12] = [
    ("must be replaced", REPLACE),
    ("will be replaced", REPLACE),
    ("will not be destroyed", Action::Forget),
    ("will be destroyed", Action::Delete),
    ("will be created", Action::Create),
    ("will be updated in-place", Action::Update),
    ("will be read during apply", Action::Read),
    ("will be imported", Action::NoOp),
    ("has moved to ", Action::NoOp),
    ("has been deleted", Action::Delete),
    ("has been changed", Action::Update),
    ("has changed", Action::Update),
];

/// Words in a header, and the `action_reason` that the JSON plan gives for them.
const REASONS: [(&str, &str); 13] = [
    ("is tainted", "replace_because_tainted"),
    ("as requested", "replace_by_request"),
    ("replace_triggered_by", "replace_by_triggers"),
    ("config refers to values not yet known", "read_because_config_unknown"),
    ("with changes pending", "read_because_dependency_pending"),
    ("to verify a check block", "read_because_check_nested"),
    ("is out of range for count", "delete_because_count_index"),
    ("is not in for_each map", "delete_because_each_key"),
    ("because resource does not use", "delete_because_wrong_repetition"),
    ("because resource uses", "delete_because_wrong_repetition"),
    ("which is not in configuration", "delete_because_no_move_target"),
    ("(because module.", "delete_because_no_module"),
    ("is not in configuration", "delete_because_no_resource_config"),
];

pub(super) struct Entry {
    pub(super) resource: ResourceChange,
    /// What the text says will happen, even if the values could not be read.
    pub(super) announced: Action,
    pub(super) section: Section,
    pub(super) reading: Reading,
}

#[derive(PartialEq)]
pub(super) enum Section {
    Planned,
    Drift,
    /// Left for a later plan.
    Deferred,
}

#[derive(PartialEq)]
pub(super) enum Reading {
    Whole,
    Unreadable,
    CutOff,
}

/// Takes a resource off the front of `lines`, if one starts there.
pub(super) fn take<'t>(lines: &mut &'t [&'t str]) -> Option<Entry> {
    let first = Line::of(lines.first()?);
    let header = first.text.starts_with("# ").then(|| HEADER.captures(first.text)).flatten();
    let part = |index| Some(header.as_ref()?.get(index)?.as_str());
    let says = part(3).unwrap_or_default();
    let announced = ANNOUNCEMENTS.iter().find(|(words, _)| says.contains(words)).map(|(_, action)| action.clone());

    let below = &lines[usize::from(header.is_some())..];
    let is_note = |text: &str| text.is_empty() || text.starts_with("# (") || text.starts_with("# Warning");
    let notes = below.iter().map(|raw| Line::of(raw).text).take_while(|text| header.is_some() && is_note(text));
    let notes: Vec<_> = notes.collect();
    let block = &below[notes.len()..];
    let line = block.first().map(|raw| Line::of(raw)).unwrap_or_default();
    // With no header and no marker it is code, or a state.
    let opening = (header.is_some() || !line.marker.is_empty()).then(|| OPENING.captures(line.text)).flatten();

    let mut resource = ResourceChange { deposed: part(2).map(str::to_owned), ..ResourceChange::default() };
    let action = if let Some(opening) = &opening {
        let (mode, prefix) = if &opening[1] == "data" { (Mode::Data, "data.") } else { (Mode::Managed, "") };
        resource.address = part(1).map_or_else(|| format!("{prefix}{}.{}", &opening[2], &opening[3]), Into::into);
        (resource.mode, resource.resource_type) = (mode, opening[2].to_owned());
        action_of(line.marker)
    } else {
        let address = Address::parse(part(1)?)?;
        resource.address = part(1)?.to_owned();
        (resource.mode, resource.resource_type) = (address.mode, address.resource_type);
        announced.clone()?
    };

    // A paste can lose its markers, which would turn changes into context.
    let markers_agree = match (&announced, &action) {
        (_, Action::Other(_)) => true,
        (Some(announced), action) => discriminant(announced) == discriminant(action),
        (None, action) => *action != Action::NoOp || says == "was deferred",
    };
    let mut parser = Parser::new(block);
    let body = if opening.is_some() && markers_agree { parser.resource() } else { None };
    let announced = announced.filter(|_| !markers_agree).unwrap_or(action);
    let reading = if let Some(mut body) = body {
        if parser.saw_sensitive {
            conceal(&mut body);
        }
        resource.change = body.into_change(announced.clone());
        resource.action_reason = reason(says, &notes, &resource);
        *lines = parser.unread;
        Reading::Whole
    } else {
        // A delete needs no values to be judged.
        resource.change.action = if announced == Action::Delete { Action::Delete } else { Action::unreadable() };
        *lines = if opening.is_some() { skip_block(block) } else { block };
        if lines.is_empty() { Reading::CutOff } else { Reading::Unreadable }
    };
    note_origin(&mut resource, says, &notes);

    let section = match says {
        "has changed" | "has been changed" | "has been deleted" => Section::Drift,
        "was deferred" => Section::Deferred,
        _ => Section::Planned,
    };
    Some(Entry { resource, announced, section, reading })
}

pub(super) fn opens(line: Line<'_>) -> bool {
    !line.marker.is_empty() && line.text.starts_with(['r', 'd']) && OPENING.is_match(line.text)
}

pub(super) fn action_of(marker: &str) -> Action {
    match marker {
        "" => Action::NoOp,
        "+" => Action::Create,
        "~" => Action::Update,
        "-" => Action::Delete,
        "-/+" => REPLACE,
        "+/-" => Action::Replace { create_first: true },
        "<=" => Action::Read,
        "." => Action::Forget,
        "+/." => Action::Other("create,forget".to_owned()),
        "./+" => Action::Other("forget,create".to_owned()),
        other => Action::Other(other.to_owned()),
    }
}

/// The lines after the first and after those that are indented under it.
pub(super) fn skip_block<'t>(lines: &'t [&'t str]) -> &'t [&'t str] {
    let Some((first, rest)) = lines.split_first() else { return lines };
    let column = Line::of(first).column;
    &rest[rest.iter().map(|raw| Line::of(raw)).take_while(|line| line.is_blank() || line.column > column).count()..]
}

fn reason(says: &str, notes: &[&str], resource: &ResourceChange) -> Option<String> {
    // Other notes quote ids and addresses, which could hold any words.
    let notes = notes.iter().filter(|note| !note.starts_with("# (moved from") && !note.starts_with("# (imported from"));
    let texts: Vec<_> = notes.chain(Some(&says).filter(|says| !says.starts_with("has moved"))).collect();
    let stated = REASONS.iter().find(|(words, _)| texts.iter().any(|text| text.contains(words)));
    let forced = !resource.change.replace_paths.is_empty() && resource.change.action.is_replace();
    stated.map(|(_, reason)| *reason).or(forced.then_some("replace_because_cannot_update")).map(str::to_owned)
}

/// Records a move or an import.
fn note_origin(resource: &mut ResourceChange, says: &str, notes: &[&str]) {
    let note = |start: &str| notes.iter().find_map(|note| note.strip_prefix(start)?.strip_suffix(')'));
    resource.previous_address = match says.strip_prefix("has moved to ") {
        Some(target) => Some(std::mem::replace(&mut resource.address, target.to_owned())),
        None => note("# (moved from ").map(str::to_owned),
    };
    let id = note("# (imported from \"").and_then(|id| id.strip_suffix('"'));
    let imported = says == "will be imported" || note("# (will be imported first").is_some();
    resource.change.importing = id.map(|id| json!({"id": id})).or(imported.then(|| Value::Object(Default::default())));
}
