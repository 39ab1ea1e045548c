//! Refuses a plan that would not fit in 2 GB. A changed value takes over 1 KB, and any other some hundred bytes.

use anyhow::{Result, ensure};

use super::{Action, Change, Plan};

/// In all of a plan's changes together, or in one resource, less the entries of its file.
pub(super) const MOST_VALUES: usize = 1_000_000;
const BYTES_PER_VALUE: usize = 100;
/// Starts a parser's error that quotes nothing, and so may be shown.
pub(super) const TOO_LARGE: &str = "a part of it holds more than the limit of";

pub(super) fn holds_at_most(json: &str, most: usize) -> bool {
    json.len() <= most || values(json) <= most
}

/// The file's `entries` stay in memory while the plan's values are parsed.
pub(super) fn check(plan: &Plan, entries: usize) -> Result<()> {
    let room = MOST_VALUES.saturating_sub(entries);
    let resources = plan.changes.iter().chain(&plan.drift).map(|resource| &resource.change);
    let invocations = plan.invocations.iter().map(|invocation| &invocation.config);
    let all = resources.chain(invocations).chain(plan.outputs.values());
    let changes = || all.clone().filter(|change| change.action != Action::NoOp);
    let total = |count: fn(&str) -> usize| changes().map(|change| weight(change, count)).sum::<usize>();
    ensure!(
        total(most_values) <= room || total(values) <= room,
        "its changes hold more than the limit of {MOST_VALUES} values, less the file's {entries} entries; \
         split the stack, or plan a part with -target"
    );
    let stored = plan.lookups.iter().chain(&plan.sensitive_state).flat_map(|it| [&it.values, &it.sensitive_values]);
    let mut sides = all.flat_map(|it| [&it.before, &it.after, &it.before_sensitive, &it.after_sensitive]).chain(stored);
    ensure!(
        sides.all(|side| holds_at_most(side.text(), room)),
        "{TOO_LARGE} {MOST_VALUES} values, less the file's {entries} entries"
    );
    Ok(())
}

fn weight(change: &Change, count: fn(&str) -> usize) -> usize {
    let sides = [&change.before, &change.after, &change.after_unknown].map(|side| side.text());
    let bytes: usize = sides.iter().map(|json| json.len()).sum();
    1 + sides.into_iter().map(count).max().unwrap_or(0) + bytes / BYTES_PER_VALUE
}

/// Each value in a list or an object follows one of these. An object counts too, since it takes most memory.
fn values_at(byte: u8) -> u8 {
    u8::from(matches!(byte, b',' | b'[' | b'{')) + u8::from(byte == b'{')
}

/// Takes in the text of strings, which is as close a look as most plans need.
pub(super) fn most_values(json: &str) -> usize {
    sum_over(json, values_at)
}

pub(super) fn most_objects(json: &str) -> usize {
    sum_over(json, |byte| u8::from(byte == b'{'))
}

/// Adding up in bytes lets it be vectorised. A chunk is short enough that two for each of its bytes fit in one.
fn sum_over(json: &str, count: impl Fn(u8) -> u8) -> usize {
    let sum = |chunk: &[u8]| chunk.iter().map(|byte| count(*byte)).sum::<u8>();
    json.as_bytes().chunks(96).map(sum).map(usize::from).sum()
}

fn values(json: &str) -> usize {
    let (mut count, mut rest) = (0, json.as_bytes());
    while let Some((byte, after)) = rest.split_first() {
        count += usize::from(values_at(*byte));
        rest = if *byte == b'"' { after_string(after) } else { after };
    }
    count
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::json::parse;
    use crate::plan::read::contents;

    #[test]
    fn the_values_of_changes_add_up_and_those_of_others_do_not() {
        let numbers = "1,".repeat(MOST_VALUES / 2);
        let fits = |action: &str, after: String| {
            let resource = format!(r#"{{"address": "t.n", "change": {{"actions": ["{action}"], "after": {after}}}}}"#);
            check(&parse(&format!(r#"{{"resource_changes": [{resource}, {resource}]}}"#)), 0).is_ok()
        };
        assert!(!fits("create", format!("[{numbers}1]")));
        assert!(fits("no-op", format!("[{numbers}1]")));
        assert!(fits("create", format!(r#""\"{numbers}""#)));
        assert!(!fits("no-op", format!("[{numbers}{numbers}1]")));
    }

    #[test]
    fn values_have_only_the_room_that_the_entries_of_the_file_leave() {
        let objects = vec![r#"{"a":1}"#; MOST_VALUES / 6].join(",");
        let modules = vec!["{}"; MOST_VALUES * 6 / 10].join(",");
        for action in ["create", "no-op"] {
            let change =
                format!(r#"{{"address": "t.n", "change": {{"actions": ["{action}"], "after": [{objects}]}}}}"#);
            let refusal = |modules: &str| {
                let state = format!(r#"{{"values": {{"root_module": {{"child_modules": [{modules}]}}}}}}"#);
                contents(&format!(r#"{{"resource_changes": [{change}], "prior_state": {state}}}"#)).err()
            };
            assert!(refusal("").is_none());
            assert!(refusal(&modules).unwrap().to_string().contains("limit of 1000000 values, less the file's 600"));
        }
    }
}
