//! The phrases that every format shares.

use super::{Action, Attribute, Counts, Report, Resource, Stack};
use crate::plan::{self, ResourceChange};
use crate::verdict::{Hazard, Verdict};

pub(super) const NO_VALUES: &str = "This plan is from before Terraform 0.15, which does not mark sensitive values, so \
    no values are shown. `show_unmarked_values = true` in the config shows them.";
pub(super) const NO_MARKS: &str =
    "Terraform before 0.15 does not mark sensitive values, so only those that look secret are masked.";
pub(super) const ERRORED: &str =
    "Planning failed, so changes may be missing here. The plan's log has the error: `--log` shows it here.";
pub(super) const ERRORED_WITH_LOG: &str = "Planning failed, so changes may be missing here.";
pub(super) const MISSING: &str = "A plan was expected, but none came.";
pub(super) const PARTIAL: &str =
    "The plan is partial: it was made with `-target`, or defers changes. Other changes may be pending.";
pub(super) const FROM_TEXT: &str = "Read from a text plan, which hides sensitive values and unchanged attributes, so \
    less is proven. `terraform show -json` gives the whole plan.";

/// "1 move", "2 moves".
pub(super) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Completes "Applying it would ...".
pub(super) fn dangers(hazards: impl IntoIterator<Item = Hazard>) -> String {
    let phrases = hazards.into_iter().map(|hazard| match hazard {
        Hazard::Replaces => "force a replacement",
        Hazard::ApplyFails => "fail",
        Hazard::Disruptive => "disrupt a service",
        Hazard::WrongValue => "write a wrong value",
    });
    phrases.collect::<Vec<_>>().join(" and ")
}

pub(super) fn verb(action: Action) -> &'static str {
    match action {
        Action::Delete => "destroy",
        Action::Replace => "replace",
        Action::Unknown => "unknown action",
        Action::Update => "update",
        Action::Create => "create",
        Action::Forget => "forget",
    }
}

pub(super) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Real => "real",
        Verdict::Drift => "drift",
        Verdict::Suspected => "suspected",
        Verdict::Accepted => "accepted",
        Verdict::Perpetual => "perpetual",
    }
}

/// Why a resource is replaced, deleted or forgotten.
pub(super) fn reason(resource: &ResourceChange, attributes: &[Attribute]) -> Option<String> {
    let stated = match (resource.action_reason.as_deref().unwrap_or_default(), &resource.change.action) {
        (_, action) if action.is_create_and_forget() => "the old one leaves the state, but is not destroyed",
        (_, plan::Action::Other(action)) => return Some(format!("its action, `{action}`, is not understood")),
        (_, plan::Action::Forget) => "it leaves the state, but is not destroyed",
        _ if resource.deposed.is_some() => "it is left over from an unfinished replacement",
        ("replace_because_tainted", _) => "it is tainted",
        ("replace_by_request", _) => "`-replace` asks for it",
        ("replace_by_triggers", _) => "its `replace_triggered_by` fired",
        ("delete_because_no_resource_config", _) => "it is no longer in the configuration",
        ("delete_because_no_module", _) => "its module is no longer in the configuration",
        ("delete_because_wrong_repetition", _) => "its key does not fit the block's `count` or `for_each`",
        ("delete_because_count_index", _) => "its index is beyond `count`",
        ("delete_because_each_key", _) => "its key is no longer in `for_each`",
        ("delete_because_no_move_target", _) => "it was moved to an address that is not in the configuration",
        ("" | "replace_because_cannot_update", _) => return forced_by(attributes),
        (other, _) => return Some(format!("`{other}`")),
    };
    Some(stated.to_owned())
}

fn forced_by(attributes: &[Attribute]) -> Option<String> {
    let mut forcing: Vec<_> = attributes.iter().filter(|it| it.forces_replacement).collect();
    forcing.sort_by_key(|it| std::cmp::Reverse(it.verdict));
    Some(match forcing[..] {
        [] => return None,
        [only] => format!("`{}` cannot change in place", only.path),
        [first, second] => format!("`{}` and `{}` cannot change in place", first.path, second.path),
        [first, ..] => format!("`{}` and {} more cannot change in place", first.path, forcing.len() - 1),
    })
}

/// The real changes by what they do: "1 destroy, 2 updates".
pub(super) fn actions(counts: Counts) -> String {
    let Counts { real, destroys, replacements, updates, creates, .. } = counts;
    let others = real - destroys - replacements - updates - creates;
    let actions = [
        (destroys, "destroy"),
        (replacements, "replacement"),
        (updates, "update"),
        (creates, "create"),
        (others, "other"),
    ];
    actions.iter().filter(|(n, _)| *n > 0).map(|&(n, noun)| count(n, noun)).collect::<Vec<_>>().join(", ")
}

/// How much of the report is the pull request's own, claiming no more than is known.
fn caused(report: &Report, is_whole: bool) -> Option<String> {
    let is_untraced = |it: &Resource| it.origin.is_none() && it.verdict > Verdict::Accepted;
    let is_exact = is_whole && !report.resources().any(is_untraced);
    let resources = count(report.counts.pull_request, "resource");
    match report.counts.pull_request {
        _ if !report.has_origins() || report.resources().next().is_none() => None,
        0 => is_exact.then(|| "This pull request changes no resources".to_owned()),
        _ if is_exact => Some(format!("This pull request changes {resources}")),
        _ => Some(format!("This pull request changes at least {resources}")),
    }
}

/// Everything that the report counts, most important first. It is never empty.
pub(super) fn headline(report: &Report) -> Vec<String> {
    let over_plans = |measure: fn(&Stack) -> usize| report.plans.iter().map(measure).sum::<usize>();
    let counted = |&(n, noun): &(usize, &str)| (n > 0).then(|| count(n, noun));
    let counts = report.counts;
    let broken = [
        (over_plans(|plan| plan.errored.into()), "errored plan"),
        (over_plans(|plan| plan.missing.into()), "missing plan"),
        (over_plans(|plan| plan.partial.into()), "partial plan"),
    ];
    let mut parts: Vec<_> = broken.iter().filter_map(counted).collect();
    let is_whole = parts.is_empty();
    parts.extend(caused(report, is_whole));
    parts.extend(counted(&(counts.real, "real change")).map(|real| format!("{real} ({})", actions(counts))));
    let has_nothing_real = is_whole && counts.real == 0;
    let others = [
        (over_plans(|plan| plan.invocations.len()), "invoked action"),
        (over_plans(|plan| plan.outside_changes.len()), "outside change"),
        (over_plans(|plan| plan.moves.len()), "move"),
        (over_plans(|plan| plan.imports.len()), "import"),
        (over_plans(|plan| plan.outputs.len()), "output change"),
        (over_plans(|plan| plan.failed_checks.len()), "failed check"),
    ];
    if has_nothing_real && report.resources().next().is_some() {
        let in_doubt = counts.drift + counts.suspected > 0 || others.iter().any(|&(n, _)| n > 0);
        parts.push(if in_doubt { "0 real changes" } else { "No real changes" }.to_owned());
    }
    let verdicts = [
        (counts.earlier, "from before"),
        (counts.drift, "drift"),
        (counts.suspected, "suspected"),
        (counts.accepted, "accepted"),
        (counts.perpetual, "perpetual"),
    ];
    parts.extend(verdicts.iter().filter(|(n, _)| *n > 0).map(|(n, verdict)| format!("{n} {verdict}")));
    parts.extend(others.iter().filter_map(counted));
    if parts.is_empty() {
        parts.push("No changes".to_owned());
    }
    parts
}
