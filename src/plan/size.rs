//! Refuses a plan that would not fit in 2 GB. A changed value takes over 1 KB, and any other some hundred bytes.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::Error;

use super::{Action, Change, Plan, Verbatim};

/// In all changes together, and in any other part that is parsed whole.
pub(super) const MOST_VALUES: usize = 1_000_000;
/// Most of a configuration stays unparsed.
pub(super) const MOST_CONFIGURED_VALUES: usize = 2_000_000;
const BYTES_PER_VALUE: usize = 100;
/// Starts a parser's error that quotes nothing, and so may be shown.
pub(super) const TOO_LARGE: &str = "a part of it holds more than the limit of";

/// Parses a member of the plan in full.
pub(super) fn parsed<'a, T: Deserialize<'a>, E: Error>(member: Verbatim<'a>, most: usize) -> Result<T, E> {
    if !holds_at_most(member.0, most) {
        return Err(E::custom(format!("{TOO_LARGE} {most} values")));
    }
    // Its own place would be counted from the member's start.
    serde_json::from_str(member.0)
        .map_err(|error| E::custom(error.to_string().split(" at line ").next().unwrap_or_default()))
}

pub(super) fn holds_at_most(json: &str, most: usize) -> bool {
    json.len() / 2 <= most || values(json) <= most
}

pub(super) fn check(plan: &Plan) -> Result<()> {
    let resources = plan.changes.iter().chain(&plan.drift).map(|resource| &resource.change);
    let invocations = plan.invocations.iter().map(|invocation| &invocation.config);
    let all = resources.chain(invocations).chain(plan.outputs.values());
    let changes = || all.clone().filter(|change| change.action != Action::NoOp);
    let total = |count: fn(&str) -> usize| changes().map(|change| weight(change, count)).sum::<usize>();
    ensure!(
        total(most_values) <= MOST_VALUES || total(values) <= MOST_VALUES,
        "its changes hold more than the limit of {MOST_VALUES} values; split the stack, or plan a part with -target"
    );
    let stored = plan.lookups.iter().chain(&plan.sensitive_state).flat_map(|it| [&it.values, &it.sensitive_values]);
    let mut sides = all.flat_map(|it| [&it.before, &it.after, &it.before_sensitive, &it.after_sensitive]).chain(stored);
    ensure!(sides.all(|side| holds_at_most(side.text(), MOST_VALUES)), "{TOO_LARGE} {MOST_VALUES} values");
    Ok(())
}

fn weight(change: &Change, count: fn(&str) -> usize) -> usize {
    let sides = [&change.before, &change.after, &change.after_unknown].map(|side| side.text());
    let bytes: usize = sides.iter().map(|json| json.len()).sum();
    1 + sides.into_iter().map(count).max().unwrap_or(0) + bytes / BYTES_PER_VALUE
}

/// Each value in a list or an object follows one of these.
fn precedes_value(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b'{')
}

/// Takes in the text of strings, which is as close a look as most plans need. Counting in bytes lets it be vectorised.
pub(super) fn most_values(json: &str) -> usize {
    let count = |chunk: &[u8]| chunk.iter().map(|byte| u8::from(precedes_value(*byte))).sum::<u8>();
    json.as_bytes().chunks(128).map(count).map(usize::from).sum()
}

pub(super) fn values(json: &str) -> usize {
    let (mut count, mut rest) = (0, json.as_bytes());
    while let Some((byte, after)) = rest.split_first() {
        count += usize::from(precedes_value(*byte));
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

    #[test]
    fn the_values_of_changes_add_up_and_those_of_others_do_not() {
        let numbers = "1,".repeat(MOST_VALUES / 2);
        let fits = |action: &str, after: String| {
            let resource = format!(r#"{{"address": "t.n", "change": {{"actions": ["{action}"], "after": {after}}}}}"#);
            check(&parse(&format!(r#"{{"resource_changes": [{resource}, {resource}]}}"#))).is_ok()
        };
        assert!(!fits("create", format!("[{numbers}1]")));
        assert!(fits("no-op", format!("[{numbers}1]")));
        assert!(fits("create", format!(r#""\"{numbers}""#)));
        assert!(!fits("no-op", format!("[{numbers}{numbers}1]")));
    }

    #[test]
    fn what_is_parsed_whole_is_refused_by_the_name_of_its_limit() {
        let refusal = |member: String| {
            let plan = format!(r#"{{"resource_changes": [], {member}}}"#);
            crate::plan::read::contents(&plan).err().unwrap().to_string()
        };
        let variables = format!(r#""variables": {{"a": {{"value": [{}1]}}}}"#, "1,".repeat(MOST_VALUES));
        assert!(refusal(variables).contains("limit of 1000000 values"));
    }
}
