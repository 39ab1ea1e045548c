//! Findings to redacted reports, and reports to text.

mod addresses;
mod build;
mod diff;
mod draft;
mod entry;
pub(crate) mod escape;
pub(crate) mod gate;
pub(crate) mod markdown;
mod merge;
mod model;
mod no_values;
mod outline;
mod phrase;
mod read;
mod refactor;
mod stateful;
pub(crate) mod terminal;
#[cfg(test)]
pub(crate) mod tests;
mod why;
mod wording;

pub(crate) use build::{Groundwork, build};
pub(crate) use draft::draft_rule;
pub(crate) use model::*;
pub(crate) use why::why;

use self::phrase::Phrase;
use crate::verdict::Verdict;

/// A resource that it would be dangerous to apply, for an annotation. The strings are not escaped.
pub(crate) struct HazardNotice<'r> {
    pub(crate) address: &'r str,
    /// The resource's block, or else its cause's.
    pub(crate) location: Option<&'r Location>,
    pub(crate) message: String,
}

/// A real change that a line of the pull request causes, for an annotation. The strings are not escaped.
pub(crate) struct EditNotice<'r> {
    pub(crate) file: &'r str,
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl Report {
    fn new(plans: Vec<Stack>, causes: Vec<Cause>) -> Self {
        let mut report = Self { schema_version: SCHEMA_VERSION, plans, causes, ..Self::default() };
        report.plans.iter_mut().for_each(|plan| plan.counts = Counts::of(&plan.resources));
        report.counts = Counts::of(report.resources());
        report
    }

    /// An expected stack with no plan.
    pub(crate) fn missing(name: &str) -> Self {
        Self::new(vec![Stack { name: name.to_owned(), missing: true, ..Stack::default() }], Vec::new())
    }

    /// Records the commit that its plans were made for.
    pub(crate) fn stamp(&mut self, commit: &str) {
        self.plans.iter_mut().for_each(|plan| plan.commit = Some(commit.to_owned()));
    }

    /// Adds a line to the top of the report. `backticks` mark code.
    pub(crate) fn alert(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.alerts.contains(&text) {
            self.alerts.push(text);
        }
    }

    pub(crate) fn counts(&self) -> Counts {
        self.counts
    }

    /// Whether there is nothing to report.
    pub(crate) fn is_empty(&self) -> bool {
        self.alerts.is_empty() && self.plans.iter().all(|plan| plan.is_unchanged() && plan.alerts.is_empty())
    }

    /// Whether any plan's source was compared with the base commit's.
    fn has_origins(&self) -> bool {
        self.plans.iter().any(|plan| plan.has_base)
    }

    pub(crate) fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.plans.iter().flat_map(|plan| &plan.resources)
    }

    pub(crate) fn hazards(&self) -> impl Iterator<Item = HazardNotice<'_>> {
        self.resources().filter(|resource| resource.is_hazardous()).map(|resource| {
            let cause = self.culprit(resource);
            let because = cause.map(|cause| format!(" Cause: {}", cause.title)).unwrap_or_default();
            HazardNotice {
                address: &resource.address,
                location: resource.location.as_ref().or_else(|| cause?.location.as_ref()),
                message: format!(
                    "Applying {} would {}.{because}",
                    resource.address,
                    wording::dangers(resource.dangers())
                ),
            }
        })
    }

    /// One for each edited line that causes real changes, the most serious first.
    pub(crate) fn edit_notices(&self) -> Vec<EditNotice<'_>> {
        let mut real: Vec<_> = self
            .resources()
            .filter(|it| it.verdict == Verdict::Real && it.origin == Some(Origin::PullRequest))
            .collect();
        real.sort_by_key(|resource| resource.rank());
        let caused =
            real.into_iter().flat_map(|it| it.edits.iter().filter_map(move |edit| Some((&*edit.file, edit.line?, it))));
        let notices = outline::gather(caused.map(|it @ (file, line, _)| ((file, line), it))).into_iter().map(|alike| {
            let changes = alike
                .iter()
                .map(|(_, _, it)| Phrase::default().words(wording::verb(it.action)).words(" ").words(&it.address));
            let message = format!("This edit makes Terraform {}.", Phrase::list(changes, 5).plain());
            EditNotice { file: alike[0].0, line: alike[0].1, message }
        });
        notices.collect()
    }

    /// Gives each line that the report names, with its file, to `renumber`.
    pub(crate) fn renumber_lines(&mut self, mut renumber: impl FnMut(&str, usize) -> usize) {
        let (mut locations, mut edits) = (Vec::new(), Vec::new());
        for plan in &mut self.plans {
            edits.extend(plan.ignored_edits.iter_mut().map(|ignored| &mut ignored.edit));
            for resource in &mut plan.resources {
                locations.extend(&mut resource.location);
                edits.extend(
                    resource.edits.iter_mut().chain(resource.attributes.iter_mut().flat_map(|it| &mut it.edits)),
                );
            }
        }
        for cause in &mut self.causes {
            locations.extend(cause.location.iter_mut().chain(cause.chain.iter_mut().flat_map(|it| &mut it.location)));
        }
        locations.into_iter().for_each(|at| at.line = renumber(&at.file, at.line));
        edits.into_iter().for_each(|edit| edit.line = edit.line.map(|line| renumber(&edit.file, line)));
    }

    /// The cause that best accounts for a resource's dangers.
    fn culprit(&self, resource: &Resource) -> Option<&Cause> {
        let causes = resource.causes.iter().rev().filter_map(|id| self.cause(id));
        causes.max_by_key(|cause| resource.dangers_from(cause).max())
    }

    fn cause(&self, id: &str) -> Option<&Cause> {
        self.causes.get(cause_index(id)?)
    }
}

/// Every report is built or merged here, so a cause's id gives its position.
fn cause_id(index: usize) -> String {
    format!("c{}", index + 1)
}

fn cause_index(id: &str) -> Option<usize> {
    id.strip_prefix('c')?.parse::<usize>().ok()?.checked_sub(1)
}

/// The lines of a resource's diff. They are not escaped.
pub(crate) fn diff_lines(resource: &Resource) -> Vec<String> {
    resource.attributes.iter().flat_map(diff::lines).collect()
}

/// The report as indented JSON, with a final newline.
pub(crate) fn to_json(report: &Report) -> String {
    escape::json(serde_json::to_string_pretty(report).expect("a report's maps have string keys")) + "\n"
}
