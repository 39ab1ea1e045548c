//! Compares a fresh plan with the reviewed one, and words the differences. Values come only from redacted reports.

use std::fmt::Write;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use serde::Serialize;

use super::evidence::{Evidence, Stack};
use super::inputs::File;
use super::{Request, add_secrets, memory};
use crate::classify;
use crate::config::Config;
use crate::knowledge::Knowledge;
use crate::plan::read::Content;
use crate::redact::Secrets;
use crate::report::markdown::COMMENT_LIMIT;
use crate::report::{self, Attribute, Report, Resource, escape};
use crate::snapshot::compare::{self, Doubt, Mismatch, Part};
use crate::snapshot::{Absent, Bundle, Camera, Key, Snapshot, Written, path_id};

/// The most lines of each side's diff in Markdown.
const LONGEST_DIFF: usize = 20;
/// Room in a comment for its heading, its marker and the count of what was left out.
const FRAME: usize = 2000;

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    schema_version: u64,
    pub(crate) same: bool,
    differences: Vec<Difference>,
}

#[derive(Debug, Default, Serialize)]
struct Difference {
    plan: String,
    /// Empty where it is about the whole plan.
    address: String,
    kind: &'static str,
    why: String,
    /// Lines of a diff.
    reviewed: Vec<String>,
    fresh: Vec<String>,
}

/// Each of the two is a plan, or a JSON report of one. `request` has the fresh plan's source and baseline.
pub(crate) fn plans(patterns: [&str; 2], request: &Request<'_>, config: &Config) -> Result<Comparison> {
    let [reviewed, fresh] = patterns.map(|pattern| File::only(pattern, request.source.as_deref()));
    let files = [reviewed?, fresh?];
    let mut contents = Vec::new();
    for file in &files {
        let own = file.contents()?;
        ensure!(own.len() == 1, "this command takes one plan in each file, and {} holds {}", file.label, own.len());
        contents.extend(own);
    }
    let sides = read_sides(&files, &contents, request, config)?;
    let ((reviewed, then), (fresh, now)) = (&sides[0], &sides[1]);
    Ok(Comparison::new(describe(compare::differences(then, now), Some(reviewed), fresh)))
}

/// Both plans are judged with the fresh one's source, which can vouch for the expressions of that one only.
fn read_sides(
    files: &[File<'_>; 2],
    contents: &[Content],
    request: &Request<'_>,
    config: &Config,
) -> Result<Vec<(report::Stack, Snapshot)>> {
    let mut secrets = Secrets::new(config);
    add_secrets(&mut secrets, contents);
    let knowledge = Knowledge::load(config)?;
    let (secrets, mut evidence) = (OnceLock::from(secrets), Evidence::new(request, config, &knowledge));
    let key = if contents.iter().all(|it| it.plan().is_some()) { Some(Key::transient()) } else { Key::from_env()? };
    let sides = files.iter().zip(contents).zip([false, true]).map(|((file, content), is_own_source)| {
        let plan = match content {
            Content::Report(json) => {
                return memory::only_stack(json).with_context(|| format!("cannot use {}", file.label));
            }
            Content::Plan { plan, .. } => plan,
        };
        let stack = Stack { name: file.label.clone(), short_name: None, plan, file: files[1].path() };
        evidence.with_inputs(&stack, &secrets, |inputs| {
            let triage = classify::triage(inputs);
            let camera = Camera { is_own_source, ..memory::camera(request, inputs, key.as_ref()) };
            let snapshot = camera.take(&memory::judgements(&triage));
            let mut report = report::build(&stack.name, inputs, triage);
            if request.no_values {
                report.drop_values();
            }
            Ok((report.plans.remove(0), snapshot))
        })
    });
    sides.collect()
}

/// A report's fingerprints by their stacks' names, in at most `budget` bytes. `None` if it has none.
pub(crate) fn bundle(report: &Report, budget: usize) -> Option<Written> {
    let stacks: Vec<_> = report.plans.iter().filter_map(|it| Some((&*it.name, it.fingerprint.as_deref()?))).collect();
    (!stacks.is_empty()).then(|| Bundle::write(&stacks, budget))
}

/// Each stack of `fresh` must agree with a fingerprint of its name, in any of the reviews, which come newest first.
/// Other stacks are other jobs' to check.
pub(crate) fn verify(reviews: &[Bundle], fresh: &Report) -> Comparison {
    let check = |stack: &report::Stack| -> Result<Vec<Difference>> {
        let now = Snapshot::read(stack.fingerprint.as_deref().context("no plan of it came")?)?;
        let stored = reviews.iter().map(|it| it.stack(&stack.name)).filter(|it| !matches!(it, Err(Absent::Missing)));
        let found: Vec<_> = stored.map(|then| then.map(|then| compare::differences(then, &now))).collect();
        if found.iter().flatten().any(Vec::is_empty) {
            return Ok(Vec::new());
        }
        Ok(describe(found.into_iter().next().unwrap_or(Err(Absent::Missing))?, None, stack))
    };
    let unchecked =
        |plan: &str, why| Difference { plan: plan.to_owned(), kind: "unconfirmed", why, ..Difference::default() };
    let differences = fresh.plans.iter().flat_map(|stack| {
        check(stack).unwrap_or_else(|error| vec![unchecked(stack.label(), format!("It cannot be checked: {error}."))])
    });
    let none = fresh.plans.is_empty().then(|| unchecked("", "There is no plan to check.".to_owned()));
    Comparison::new(differences.chain(none).collect())
}

fn describe(
    found: Vec<compare::Difference>,
    reviewed: Option<&report::Stack>,
    fresh: &report::Stack,
) -> Vec<Difference> {
    let sides = [reviewed.map(changes).unwrap_or_default(), changes(fresh)];
    let described = found.into_iter().map(|difference| {
        let [then, now] = sides.each_ref().map(|side| side.get(&(difference.address.clone(), difference.part)));
        let (kind, why) = wording(&difference);
        Difference {
            plan: fresh.label().to_owned(),
            kind,
            why,
            reviewed: then.map(|own| diff(own, now, &difference)).unwrap_or_default(),
            fresh: now.map(|own| diff(own, then, &difference)).unwrap_or_default(),
            address: difference.address,
        }
    });
    described.collect()
}

/// What a report has to show, as resources.
fn changes(stack: &report::Stack) -> HashMap<(String, Part), Resource> {
    let part = |resource: &Resource| if resource.deposed.is_some() { Part::Deposed } else { Part::Change };
    let resources = stack.resources.iter().map(|it| ((it.address.clone(), part(it)), it.clone()));
    let refreshed = stack.outside_changes.iter().map(|it| ((it.address.clone(), Part::Refresh), it.clone()));
    let outputs = stack.outputs.iter().map(|output| {
        let (path, before, after) = (output.name.clone(), output.before.clone(), output.after.clone());
        let attributes = vec![Attribute { path, before, after, ..Attribute::default() }];
        (
            (format!("output.{}", output.name), Part::Output),
            Resource { action: output.action, attributes, ..Resource::default() },
        )
    });
    resources.chain(refreshed).chain(outputs).collect()
}

/// The values that differ. Where the fingerprint holds them only as a group, those that the other side does not show.
fn diff(own: &Resource, other: Option<&Resource>, difference: &compare::Difference) -> Vec<String> {
    let is_named = |attribute: &&Attribute| {
        let root = attribute.path.split(['.', '[']).next().unwrap_or_default();
        [&*attribute.path, root].iter().any(|path| difference.paths.contains(&path_id(path)))
    };
    let others: HashMap<_, _> =
        other.iter().flat_map(|it| &it.attributes).map(|it| (&it.path, (&it.before, &it.after))).collect();
    let is_own = |attribute: &&Attribute| others.get(&attribute.path) != Some(&(&attribute.before, &attribute.after));
    let mut attributes: Vec<_> = own.attributes.iter().filter(is_named).cloned().collect();
    if attributes.is_empty() {
        attributes.extend(own.attributes.iter().filter(is_own).cloned());
    }
    report::diff_lines(&Resource { action: own.action, attributes, ..Resource::default() })
}

fn wording(difference: &compare::Difference) -> (&'static str, String) {
    let what = match difference.part {
        Part::Change | Part::Output => "change",
        Part::Deposed => "deposed object's deletion",
        Part::Move => "move",
        Part::Import => "import",
        Part::Invocation => "action",
        Part::Refresh => "refresh",
    };
    match &difference.kind {
        Mismatch::Added => ("added", format!("This {what} was not reviewed.")),
        Mismatch::Gone => ("gone", format!("The reviewed {what} is no longer planned.")),
        Mismatch::Action => ("action", "Its action is not the reviewed one.".to_owned()),
        Mismatch::Values => ("values", format!("This {what} has other values than the reviewed one.")),
        Mismatch::Hazards(hazards) => {
            let names: Vec<_> = hazards.iter().map(|it| serde_json::json!(it).to_string().replace('"', "`")).collect();
            ("hazard", format!("Its noise brings a hazard that was not reviewed: {}.", names.join(", ")))
        }
        Mismatch::Unconfirmed(doubt) => ("unconfirmed", remedy(*doubt).to_owned()),
    }
}

fn remedy(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NoSource => {
            "Without the source, a value that is known after apply may or may not be configured. Name the root module's \
             folder with `--source`."
        }
        Doubt::Secret => {
            "A fingerprint cannot confirm a masked value. Give both runs the same `PLAN_TRIAGE_KEY`, or compare the \
             plans themselves."
        }
        Doubt::Expression => {
            "A configured value is known only after apply, and a plan does not record its expression. Compare with the \
             JSON report of the reviewed plan, and give each run its source."
        }
        Doubt::Input => {
            "A configured value is known only after apply, and one of its inputs cannot be followed, such as a file \
             whose path is computed. Review the fresh plan, or apply the reviewed saved plan."
        }
        Doubt::Unreadable => "Its values nest too deeply to be compared. Review the fresh plan.",
        Doubt::TextPlan => "A text plan hides values. Use the output of `terraform show -json` for both plans.",
        Doubt::Errored => "An errored plan may lack changes. Plan again.",
    }
}

impl Comparison {
    fn new(differences: Vec<Difference>) -> Self {
        Self { schema_version: 1, same: differences.is_empty(), differences }
    }

    pub(crate) fn headline(&self) -> String {
        match self.differences.len() {
            0 => "The plan makes the changes that were reviewed".to_owned(),
            1 => "The plan is not the reviewed one: 1 difference".to_owned(),
            count => format!("The plan is not the reviewed one: {count} differences"),
        }
    }

    /// The plan is named where there are several, or where the difference is about all of it.
    fn subjects(&self) -> impl Iterator<Item = (&Difference, String)> {
        let has_several = self.differences.windows(2).any(|pair| pair[0].plan != pair[1].plan);
        self.differences.iter().map(move |it| match &*it.address {
            "" => (it, it.plan.clone()),
            address if has_several => (it, format!("{}: {address}", it.plan)),
            address => (it, address.to_owned()),
        })
    }

    pub(crate) fn json(&self) -> Result<String> {
        Ok(escape::json(serde_json::to_string_pretty(self)?))
    }

    /// No line starts with text from a plan, so none can be a workflow command.
    pub(crate) fn text(&self) -> String {
        let mut text = self.headline() + ".\n";
        for (difference, subject) in self.subjects() {
            _ = write!(text, "\n* {}\n  {}\n", escape::line(&subject), difference.why);
            for (side, lines) in difference.sides() {
                _ = writeln!(text, "  {side}");
                lines.iter().for_each(|line| _ = writeln!(text, "  | {}", escape::line(line)));
            }
        }
        text
    }

    /// It fits a comment.
    pub(crate) fn markdown(&self) -> String {
        let (mut text, mut left_out) = (format!("**{}.**\n", self.headline()), 0);
        for (difference, subject) in self.subjects() {
            let brief = format!("\n{}: {}\n", escape::code(&subject), difference.why);
            let mut whole = brief.clone();
            for (side, lines) in difference.sides() {
                let more = (lines.len() > LONGEST_DIFF).then_some("# …");
                let lines = lines.iter().take(LONGEST_DIFF).map(String::as_str).chain(more);
                _ = write!(whole, "\n{side}\n\n{}\n", escape::block("diff", lines));
            }
            match [whole, brief].into_iter().find(|entry| text.len() + entry.len() + FRAME <= COMMENT_LIMIT) {
                Some(entry) => text += &entry,
                None => left_out += 1,
            }
        }
        if left_out > 0 {
            _ = write!(text, "\n{left_out} more did not fit. The text and JSON formats have all.\n");
        }
        text
    }
}

impl Difference {
    fn sides(&self) -> impl Iterator<Item = (&str, &Vec<String>)> {
        [("Reviewed:", &self.reviewed), ("Now:", &self.fresh)].into_iter().filter(|(_, lines)| !lines.is_empty())
    }
}
