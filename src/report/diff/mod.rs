//! The lines that show how one value changes, reaching inside JSON, YAML, multi-line strings and lists of blocks.

mod compare;
mod context;
pub(super) mod members;
#[cfg(test)]
mod tests;

use serde_json::Value;

use self::compare::Style;
use super::{Attribute, wording};
use crate::equivalence::yaml::parse_loosely;
use crate::plan::UNKNOWN;
use crate::redact::{NEW_SENSITIVE, SENSITIVE};
use crate::verdict::Verdict;

/// The longest value that is shown on one line.
const SHORT: usize = 80;

/// How many bytes two texts start with alike.
pub(super) fn common_start(one: &[u8], other: &[u8]) -> usize {
    let start = 8 * one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    start + one[start..].iter().zip(&other[start..]).take_while(|(a, b)| a == b).count()
}

/// Lines that start with `-`, `+`, `!`, `#` or a space. They are not escaped.
pub(super) fn lines(attribute: &Attribute) -> Vec<String> {
    let Attribute { path, before, .. } = attribute;
    let after = attribute.predicted.as_ref().unwrap_or(&attribute.after);
    let mut lines = match (&attribute.essence, &attribute.expression) {
        (Some(essence), _) if essence[0] != essence[1] => between(path, &essence[0], &essence[1], attribute.unordered),
        (_, Some(expression)) if after == UNKNOWN && before.is_null() => unknown_from(path, expression),
        _ => between(path, before, after, attribute.unordered),
    };
    let forces = match attribute.verdict {
        Some(verdict) if verdict.is_noise() => format!("forces replacement; {} noise", wording::verdict(verdict)),
        _ => "forces replacement".to_owned(),
    };
    let remarks = [
        (attribute.forces_replacement, forces.as_str()),
        (attribute.predicted.is_some(), "predicted"),
        (attribute.essence.is_some(), "proven noise left out"),
    ];
    let remarks: Vec<_> = remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark)).collect();
    let is_pair = lines.len() == 2 && lines[1].starts_with('+');
    if let Some(line) = lines.get_mut(usize::from(is_pair)).filter(|_| !remarks.is_empty()) {
        *line += &format!("  # {}", remarks.join(", "));
    }
    match &attribute.last_applied {
        Some(applied) if applied == after || attribute.verdict == Some(Verdict::Drift) => {
            lines.push("# changed outside Terraform; applying puts it back".into());
        }
        Some(applied) => {
            lines.push("# changed outside Terraform since the last apply:".into());
            let outside =
                between(path, applied, before, attribute.unordered).into_iter().filter(|line| !line.starts_with(' '));
            lines.extend(outside.map(|line| format!("#   {line}")));
        }
        None => {}
    }
    lines
}

/// All that a diff shows of the old value, so that changes which read alike can share an entry.
pub(super) fn shown_before(attribute: &Attribute) -> Option<&Value> {
    let is_elided = attribute.after == UNKNOWN && attribute.predicted.is_none() && inline(&attribute.before).is_none();
    (!is_elided).then_some(&attribute.before)
}

fn unknown_from(name: &str, expression: &str) -> Vec<String> {
    let mut lines = vec![format!("+ {name} = {UNKNOWN}  # from")];
    match expression.lines().collect::<Vec<_>>()[..] {
        ["…"] => lines[0] += " an expression",
        [only] => lines[0] += &format!(" {only}"),
        ref several => lines.extend(several.iter().map(|line| format!("+   {line}"))),
    }
    lines
}

fn between(name: &str, before: &Value, after: &Value, unordered: bool) -> Vec<String> {
    let compare = |before: &Value, after: &Value, style| {
        context::around_changes(&compare::rows(name, before, after, style, unordered))
    };
    // Unchanged blocks flip between `""` and null, so those show only when nothing else differs.
    let mut styles = [Style::Terse, Style::Full].into_iter();
    let Some(lines) = styles.find_map(|style| Some(compare(before, after, style)).filter(|it| !it.is_empty())) else {
        let how = if before == after { "differs in what is hidden or marked" } else { "differs only in layout" };
        return vec![format!("! {name} = {}  # {how}", inline(after).unwrap_or_else(|| "…".into()))];
    };
    // Where YAML is also laid out anew, its lines would bury what changed.
    if lines.len() > 20
        && let (Some(before), Some(after)) = (yaml(before), yaml(after))
        && let mut meant = compare(&before, &after, Style::Full)
        && (1..lines.len() / 2).contains(&meant.len())
    {
        meant.push("# read as YAML; its layout or comments differ too".into());
        return meant;
    }
    lines
}

fn yaml(value: &Value) -> Option<Value> {
    parse_loosely(value.as_str()?).filter(Value::is_object)
}

/// The value on one line, if it is short.
pub(super) fn inline(value: &Value) -> Option<String> {
    let shown = match value {
        Value::String(text) if text.len() > SHORT => return None,
        Value::Array(items) if items.len() > SHORT / 2 => return None,
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Option<Vec<_>>>()?.join(", ")),
        Value::Object(object) if !object.is_empty() => return None,
        _ => scalar(value),
    };
    (shown.len() <= SHORT + 2).then_some(shown)
}

fn scalar(value: &Value) -> String {
    match value.as_str() {
        Some(stand_in) if is_stand_in(value) => stand_in.to_owned(),
        _ => value.to_string(),
    }
}

/// Whether it stands for a value that is unknown or masked.
pub(super) fn is_stand_in(value: &Value) -> bool {
    matches!(value.as_str(), Some(UNKNOWN | SENSITIVE | NEW_SENSITIVE))
}

/// How many items two lists share at their start, and then at their end.
fn shared_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let is_same = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(is_same).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count())
}
