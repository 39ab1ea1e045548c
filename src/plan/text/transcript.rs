//! Follows one run of `terraform plan` through a log, and checks that all of it is there.

use std::sync::LazyLock;

use regex::Regex;

use super::body::Parser;
use super::conceal::conceal;
use super::line::{self, Line};
use super::resource::{self, Entry, Reading, Section};
use crate::plan::log::{self, pattern};
use crate::plan::{Action, Change, FailedCheck, Invocation, Plan, ResourceChange, quoted};

static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^Plan: (?:[0-9]+ to import, )?([0-9]+) to add, ([0-9]+) to change, ([0-9]+) to destroy")
});
static REFRESHING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[\w-]+\..*: Refreshing state\.\.\.|Refreshing Terraform state)"));
/// How the tools that post a plan as a comment head one that failed.
static FAILURE_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:x: )?(?:Plan (?:Error|Failed)\b|Failed to generate plan)"));
/// The ends of plans that have no `Plan:` line.
const NOTHING_TO_DO: [&str; 6] = [
    "No changes. Your infrastructure",
    "No changes. Infrastructure is up-to-date",
    "No changes. No objects",
    "No current changes.",
    "This plan does nothing.",
    "This is a refresh-only plan",
];
const PARTIAL: [&str; 3] =
    ["Warning: Resource targeting is in effect", "Note: This is a partial plan", "No current changes."];

/// Resources to add, to change and to destroy.
type Totals = [usize; 3];

/// The parts of a plan, in the order that Terraform prints them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Before,
    Refresh,
    Drift,
    Legend,
    Actions,
    Concluded,
}

/// A line that shows where in a plan the log is.
#[derive(Clone, Copy, PartialEq)]
enum Landmark {
    Opens(Stage),
    Summary(Totals),
    NothingToDo,
}

impl Landmark {
    fn of(text: &str) -> Option<Self> {
        // Commenters put the summary in HTML.
        let text = if text.starts_with('<') { log::unframed(text) } else { text };
        let said =
            ["Terraform ", "OpenTofu "].iter().find_map(|program| text.strip_prefix(program)).unwrap_or_default();
        if let Some(summary) = SUMMARY.captures(text) {
            Some(Self::Summary(summary.extract().1.map(|count| count.parse().unwrap_or(usize::MAX))))
        } else if starts_with_any(text, &NOTHING_TO_DO) {
            Some(Self::NothingToDo)
        } else if text.starts_with("Note: Objects have changed outside") {
            Some(Self::Opens(Stage::Drift))
        } else if said.starts_with("used the selected") || text.starts_with("An execution plan has been generated") {
            Some(Self::Opens(Stage::Legend))
        } else if starts_with_any(said, &["will perform the following", "planned the"]) {
            Some(Self::Opens(Stage::Actions))
        } else {
            REFRESHING.is_match(text).then_some(Self::Opens(Stage::Refresh))
        }
    }
}

pub(super) fn is_landmark(text: &str) -> bool {
    Landmark::of(text).is_some()
}

#[derive(Default)]
pub(super) struct Transcript {
    plan: Plan,
    stage: Stage,
    /// Terraform's own first lines were there.
    opened: bool,
    cut_off: bool,
    /// What a comment says above the plan, as Terraform says it below.
    heading: Option<Landmark>,
    stated: Option<Totals>,
    counted: Totals,
    /// A code block has ended since the plan did, so this is a comment, whose parts can be in any order.
    is_rearranged: bool,
    /// A changed attribute stood outside any resource.
    stray: bool,
}

impl Transcript {
    /// Reads up to the start of the next run. Always takes at least a line.
    pub(super) fn take<'t>(lines: &mut &'t [&'t str], is_boundary: impl Fn(&str) -> bool) -> Self {
        let (mut run, length) = (Self::default(), lines.len());
        while let Some((raw, below)) = lines.split_first() {
            let (line, mut rest) = (Line::of(raw), *lines);
            if let Some(entry) = resource::take(&mut rest) {
                if run.stage == Stage::Concluded && !(entry.section == Section::Drift && run.is_rearranged) {
                    break;
                }
                run.add(entry);
                *lines = rest;
                continue;
            }
            let landmark = Landmark::of(line.text);
            if landmark.is_some_and(|it| run.is_over_at(it, below)) || lines.len() < length && is_boundary(line.text) {
                break;
            }
            *lines = below;
            landmark.into_iter().for_each(|landmark| run.pass(landmark, below));
            run.note(line, lines);
        }
        run
    }

    /// Whether the landmark is that of another plan, be this one whole or not.
    fn is_over_at(&self, landmark: Landmark, below: &[&str]) -> bool {
        let is_concluded = self.stage == Stage::Concluded;
        match landmark {
            Landmark::Opens(Stage::Refresh) => self.stage > Stage::Refresh,
            Landmark::Opens(Stage::Drift) if self.is_rearranged => false,
            Landmark::Opens(stage) => self.stage >= stage,
            // Atlantis repeats a plan's last line below it.
            Landmark::Summary(totals) if is_concluded => self.stated != Some(totals),
            Landmark::Summary(_) => self.stage == Stage::Before && self.heading.is_some_and(|it| it != landmark),
            Landmark::NothingToDo if is_concluded => !self.plan.changes.is_empty() || is_explained(below),
            Landmark::NothingToDo => self.stage >= Stage::Legend,
        }
    }

    fn pass(&mut self, landmark: Landmark, below: &[&str]) {
        let is_first = self.stage == Stage::Before;
        match landmark {
            Landmark::Opens(_) if self.stage == Stage::Concluded => {}
            Landmark::Opens(stage) => {
                // What came before is some other program's.
                self.stray &= !is_first;
                (self.stage, self.opened) = (stage, true);
            }
            Landmark::Summary(_) if is_first => self.heading = Some(landmark),
            Landmark::NothingToDo if is_first && !is_explained(below) => _ = self.heading.get_or_insert(landmark),
            Landmark::Summary(totals) => (self.stage, self.stated) = (Stage::Concluded, Some(totals)),
            Landmark::NothingToDo => self.stage = Stage::Concluded,
        }
    }

    fn add(&mut self, Entry { resource, announced, section, reading }: Entry) {
        self.cut_off |= reading == Reading::CutOff;
        if reading != Reading::Whole {
            self.plan.warnings.push(format!("The text of `{}` could not be read.", resource.address));
        }
        match section {
            Section::Drift => self.plan.drift.push(resource),
            Section::Deferred => self.plan.partial = true,
            Section::Planned => {
                let counts = match announced {
                    Action::Create => [1, 0, 0],
                    _ if announced.is_create_and_forget() => [1, 0, 0],
                    Action::Update => [0, 1, 0],
                    Action::Delete if resource.is_pending() => [0, 0, 1],
                    Action::Replace { .. } => [1, 0, 1],
                    _ => [0; 3],
                };
                self.counted.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
                self.plan.changes.push(resource);
                self.stage = Stage::Actions;
            }
        }
    }

    /// Takes in a line that is outside any resource, with the lines after it that belong to it.
    fn note<'t>(&mut self, line: Line<'t>, lines: &mut &'t [&'t str]) {
        let text = log::unframed(line.text);
        let is_concluded = self.stage == Stage::Concluded;
        self.stray |= !is_concluded && line.is_changed_assignment();
        self.is_rearranged |= is_concluded && !self.opened && line.text.starts_with("```");
        self.plan.partial |= starts_with_any(text, &PARTIAL);
        self.plan.errored |= is_failure(line.text);
        if text == "Changes to Outputs:" {
            // A plan of outputs alone has neither a legend nor a summary.
            if self.stage < Stage::Legend {
                self.stage = Stage::Concluded;
            }
            self.take_outputs(lines);
        } else if text == "Warning: Check block assertion failed" {
            let name = lines.iter().take(4).find_map(|raw| quoted::string(raw.split_once(", in check ")?.1));
            let address = name.map_or_else(|| "check".to_owned(), |(name, _)| format!("check.{name}"));
            self.plan.failed_checks.push(FailedCheck { address, messages: Vec::new() });
        } else if let Some(action) = text.strip_prefix("action \"").and_then(|rest| rest.strip_suffix("\" {")) {
            let address = format!("action.{}", action.replace("\" \"", "."));
            self.plan.invocations.push(Invocation { address, ..Invocation::default() });
        }
    }

    fn take_outputs<'t>(&mut self, lines: &mut &'t [&'t str]) {
        let is_filler = |raw: &&&str| raw.trim().is_empty() || raw.trim_start().starts_with('#');
        loop {
            let ahead = &lines[lines.iter().take_while(is_filler).count()..];
            let Some(line) = ahead.first().map(|raw| Line::of(raw)).filter(Line::is_changed_assignment) else { return };
            let mut parser = Parser::new(lines);
            let change = if let Some(mut diff) = parser.output() {
                if parser.saw_sensitive {
                    conceal(&mut diff);
                }
                *lines = parser.unread;
                diff.into_change(resource::action_of(line.marker))
            } else {
                *lines = resource::skip_block(ahead);
                self.cut_off |= lines.is_empty();
                Change { action: Action::unreadable(), ..Change::default() }
            };
            self.plan.outputs.extend(line::name(line.text).map(|(name, _)| (name, change)));
        }
    }

    /// `None` if there was no sign of a plan.
    pub(super) fn into_plan(self) -> Option<Plan> {
        let Self { mut plan, stage, opened, cut_off, heading, stated, counted, stray, .. } = self;
        let has_content = !plan.drift.is_empty() || !plan.invocations.is_empty() || plan.partial;
        if stage == Stage::Before && heading.is_none() && !has_content && !plan.errored {
            return None;
        }
        let headed = if let Some(Landmark::Summary(totals)) = heading { Some(totals) } else { None };
        let is_short = |totals: &Totals| totals.iter().zip(counted).any(|(&stated, counted)| counted < stated);
        let claims = || headed.into_iter().chain(stated);
        if let Some(claim) = claims().find(is_short).or_else(|| claims().find(|claim| *claim != counted)) {
            let spell =
                |[add, change, destroy]: Totals| format!("{add} to add, {change} to change, {destroy} to destroy");
            plan.warnings.push(format!("The plan says {}, but its text shows {}.", spell(claim), spell(counted)));
        }
        let short = claims().any(|claim| is_short(&claim));
        if short || stray {
            plan.changes.push(ResourceChange::stand_in("(unread part of the plan)".to_owned()));
        }
        let is_vouched_for = !opened && (headed == Some(counted) || heading.is_some() && stage == Stage::Before);
        if !plan.errored && (cut_off || opened && stage != Stage::Concluded) {
            plan.fail("The text is cut off before the end of the plan.");
        } else if !plan.errored && stage != Stage::Concluded && !is_vouched_for {
            plan.fail("The text has no `Plan:` line, so there may be more changes than it shows.");
        }
        Some(Plan { from_text: true, errored: plan.errored || short, ..plan })
    }
}

/// Terraform goes on to say why there is nothing to do, and a comment that repeats the line does not.
fn is_explained(below: &[&str]) -> bool {
    let next = below.iter().take(3).map(|raw| raw.trim()).find(|text| !text.is_empty());
    next.is_some_and(|text| {
        ["has compared", "has checked", "This means", "Either you"].iter().any(|it| text.contains(it))
    })
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

fn is_failure(line: &str) -> bool {
    let text = log::unframed(line);
    let is_error = text.starts_with("Error:") || starts_with_any(line, &["::error", "##[error]"]);
    is_error && !log::is_exit_code_2(text)
        || text.starts_with("Planning failed.")
        || text.ends_with("but then encountered a problem:")
        || FAILURE_HEADING.is_match(text)
}
