//! Reads the plan that Terraform prints for people, out of whatever log it is in.

mod body;
mod conceal;
mod intruders;
mod line;
mod resource;
mod shown;
mod transcript;

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Plan;
use super::log::{self, Stream, pattern};
use transcript::Transcript;

/// The heading that Atlantis puts over each project of a comment.
static PROJECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^### [0-9]+\. (?:project: `([^`]+)` )?dir: `([^`]+)`(?: workspace: `(?:default|([^`]+))`)?")
});

static LISTED_UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)- Unit [^(]+$"));

/// A plan, with the name that the log gives it.
pub(super) type Unit = (Option<String>, Plan);

/// The plans in the `parts` of a log. `elsewhere` more were printed between the parts, as JSON.
pub(super) fn read(parts: &[&str], elsewhere: usize) -> Result<Vec<Unit>> {
    let log = log::plain(parts)?;
    let streams = log::streams(&log);
    let mut units: Vec<_> = streams.iter().flat_map(plans).collect();

    // Terragrunt lists its units first. One that printed nothing failed, was skipped or was cut off.
    let lines = streams.iter().flat_map(|stream| &stream.lines);
    let listed = lines.filter(|line| !line.starts_with(' ') && LISTED_UNIT.is_match(line.trim_end()));
    let (listed, found) = (listed.count(), units.len() + elsewhere);
    if found < listed {
        let mut plan = failed_plan();
        plan.warnings.push(format!("Terragrunt lists {listed} units, but the log has plans for {found}."));
        units.push((Some("(units with no plan)".to_owned()), plan));
    }
    Ok(units)
}

fn plans(stream: &Stream<'_>) -> Vec<Unit> {
    let lines = intruders::moved_out(&stream.lines);
    let (mut units, mut lines) = (Vec::new(), lines.as_slice());
    while let Some(first) = lines.first() {
        let name = project(first.trim()).or_else(|| stream.unit.clone());
        let run = Transcript::take(&mut lines, |text| text.starts_with("### ") && PROJECT.is_match(text));
        units.extend(run.into_plan().map(|plan| (name, plan)));
    }
    match units.last_mut() {
        Some((_, plan)) => plan.errored |= stream.failed,
        None if stream.failed => units.push((stream.unit.clone(), failed_plan())),
        None => {}
    }
    units
}

fn project(heading: &str) -> Option<String> {
    let parts = PROJECT.captures(heading)?;
    Some(match (parts.get(1), parts.get(3)) {
        (Some(project), _) => project.as_str().to_owned(),
        (None, Some(workspace)) => format!("{} ({})", &parts[2], workspace.as_str()),
        (None, None) => parts[2].to_owned(),
    })
}

fn failed_plan() -> Plan {
    Plan { from_text: true, errored: true, ..Plan::default() }
}
