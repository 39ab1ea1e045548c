//! The pipeline that the command line and the Action share: files in, one report out.
//!
//! It gathers the secrets of all plans, judges each plan, and then settles the fixes across them.

pub(crate) mod base;
pub(crate) mod compare;
mod evidence;
pub(crate) mod examples;
mod glob;
mod inputs;
mod memory;
mod names;
mod roots;
mod saved;
mod settings;
mod terragrunt;
#[cfg(test)]
mod tests;
mod visit;

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use inputs::File;
pub(crate) use inputs::{Input, Locator};
pub(crate) use settings::Settings;
use visit::{Item, add_secrets, for_each, for_each_plan, needs_plan};

use crate::classify::{self, Inputs};
use crate::config::Config;
use crate::files::Overlay;
use crate::fix::{Amendment, Proposal};
use crate::plan::Plan;
use crate::plan::read::Content;
use crate::report::{self, Groundwork, Report};
use crate::snapshot::Bundle;
pub(crate) use crate::source::Checkout;
use crate::threads;

const SINGLE_PLAN_ONLY: &str = "--name, --source, --baseline, --history and --log go with a single plan only";
const NO_SOURCE: &str = "No source was found, so less is proven, and there are no locations or patches. Keep each \
    plan in its root module's folder, or name that folder with `--source`.";
const NO_PATCH: &str = "A patch needs the root module's folder: name it with --source.";

#[derive(Default)]
pub(crate) struct Request<'r> {
    pub(crate) inputs: Vec<Input>,
    pub(crate) source: Option<PathBuf>,
    pub(crate) baseline: Option<PathBuf>,
    /// What `terraform plan` printed, for its errors.
    pub(crate) log: Option<PathBuf>,
    /// The names of plans that must be among the inputs. With a list, even an empty one, a glob may match nothing.
    pub(crate) expected: Option<Vec<String>>,
    /// The base of the pull request, which must not vouch for itself through a plan or a baseline that it edits.
    pub(crate) edits: Option<&'r Overlay>,
    /// The base to find each change's origin against.
    pub(crate) base: Option<&'r Overlay>,
    pub(crate) checkout: Checkout,
    /// The commit that was planned. A report of another one is refused.
    pub(crate) commit: Option<String>,
    /// The plans of earlier merged pull requests, or what stands for them, oldest first.
    pub(crate) history: Vec<PathBuf>,
    /// The same for any number of stacks, from comments: a label such as `#118`, and fingerprints by the plans' names.
    pub(crate) memory: Vec<(String, Bundle)>,
    /// Each plan's report gets a fingerprint.
    pub(crate) fingerprints: bool,
    /// A fingerprint treats every value as a secret.
    pub(crate) no_values: bool,
    pub(crate) is_for_markdown: bool,
}

pub(crate) struct Outcome {
    pub(crate) report: Report,
    /// The safe fixes of all the plans, as a unified diff. It is the user's code, and is not redacted.
    pub(crate) safe_patch: String,
    /// Whether any input was a report already.
    pub(crate) has_stored: bool,
}

/// Triages every plan among the inputs, and merges the results with the reports among them.
pub(crate) fn report(request: &Request<'_>, config: &Config) -> Result<Outcome> {
    let (mut reports, mut judged, mut proposal) = (Vec::new(), Vec::new(), Proposal::default());
    let (mut offered, mut used) = (BTreeSet::new(), BTreeSet::new());
    let (mut no_source, mut has_stored) = (Some(NO_SOURCE), false);
    let alerts = for_each(request, config, |item| {
        // Until the first input is read and its source found, both cores are busy.
        if request.is_for_markdown && reports.is_empty() {
            report::markdown::parse_ahead();
        }
        has_stored |= matches!(item, Item::Report { .. });
        let report = match item {
            Item::Report { label, json } => stored(request, json).with_context(|| format!("cannot read {label}"))?,
            Item::Plan(stack, inputs) => {
                let mut triage = classify::triage(inputs);
                let (plan, secrets) = (inputs.plan, inputs.secrets());
                let (fixes, groundwork) = threads::both(
                    triage.findings.len() >= threads::MANY_ITEMS,
                    || proposal.add(inputs, &triage),
                    || Groundwork::of(plan, &triage.findings, secrets),
                );
                triage.causes.iter_mut().zip(fixes).for_each(|(cause, fixes)| cause.fixes = fixes);
                judged.push(reports.len());
                // What is missing is said once, of the first plan that it costs something.
                if inputs.source.is_none() && !inputs.plan.from_text && !triage.causes.is_empty() {
                    triage.warnings.extend(no_source.take().map(str::to_owned));
                }
                offered.extend(inputs.config.acceptance_ids());
                used.append(&mut triage.acceptances_used);
                let fingerprint =
                    request.fingerprints.then(|| memory::fingerprint(request, inputs, &triage)).transpose()?;
                let mut report = groundwork.build(&stack.name, inputs, triage);
                report.plans.iter_mut().for_each(|plan| plan.fingerprint = fingerprint.clone());
                report.plans.iter_mut().for_each(|plan| plan.short_name = stack.short_name.map(str::to_owned));
                request.commit.iter().for_each(|commit| report.stamp(commit));
                report
            }
        };
        reports.push(report);
        Ok(())
    })?;

    for Amendment { plan, cause, fix, remark, withdrawn } in proposal.settle() {
        let fix = &mut reports[judged[plan]].causes[cause].fixes[fix];
        (fix.safe, fix.text) = (false, format!("{} {remark}", fix.text));
        fix.patch.take_if(|_| withdrawn);
    }
    let missing = missing(request, &reports);
    reports.extend(missing);
    let mut report = Report::join(reports);
    alerts.into_iter().chain(config.stale_acceptances(&offered, &used)).for_each(|alert| report.alert(alert));
    Ok(Outcome { report, has_stored, safe_patch: proposal.select(false, &[]).patch.diff() })
}

/// A report that names no commit was made at a terminal, or by an earlier version.
fn stored(request: &Request<'_>, json: &str) -> Result<Report> {
    let report = Report::read(json)?;
    if let Some(commit) = &request.commit {
        let mut commits = report.plans.iter().filter_map(|plan| plan.commit.as_ref());
        ensure!(commits.all(|it| it == commit), "it was made for another commit than {commit}; plan this one again");
    }
    Ok(report)
}

fn missing(request: &Request<'_>, reports: &[Report]) -> Vec<Report> {
    let plans = reports.iter().flat_map(|report| &report.plans);
    let present: BTreeSet<_> = plans.flat_map(|plan| plan.short_name.iter().chain([&plan.name])).collect();
    request.expected.iter().flatten().filter(|name| !present.contains(name)).map(|name| Report::missing(name)).collect()
}

/// The fixes for every plan among the inputs, and what kept it from finding more.
pub(crate) fn fixes(request: &Request<'_>, config: &Config) -> Result<(Proposal, Vec<String>)> {
    let (mut proposal, mut warnings) = (Proposal::default(), Vec::new());
    for_each_plan(request, config, |_, inputs| {
        let mut triage = classify::triage(inputs);
        proposal.add(inputs, &triage);
        let has_folder = inputs.source.is_some_and(|source| source.resolve(".").is_some());
        triage.warnings.extend((!has_folder && !triage.causes.is_empty()).then(|| NO_PATCH.to_owned()));
        for warning in triage.alerts.into_iter().chain(triage.warnings) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(())
    })?;
    proposal.settle();
    Ok((proposal, warnings))
}

/// How one resource of the one plan among the inputs was judged.
pub(crate) fn why(request: &Request<'_>, config: &Config, address: &str) -> Result<String> {
    of_one_plan(request, config, |inputs| report::why(inputs, &classify::trace(inputs), address))
}

/// A rule file to start from, for one resource's diff.
pub(crate) fn draft_rule(request: &Request<'_>, config: &Config, address: &str) -> Result<String> {
    of_one_plan(request, config, |inputs| report::draft_rule(inputs, &classify::triage(inputs), address))
}

fn of_one_plan(request: &Request<'_>, config: &Config, ask: impl Fn(Inputs<'_>) -> Result<String>) -> Result<String> {
    let mut answer = None;
    for_each_plan(request, config, |_, inputs| {
        ensure!(answer.is_none(), "this command takes one plan, and there are more");
        answer = Some(ask(inputs)?);
        Ok(())
    })?;
    answer.context("this command takes one plan")
}

/// The one plan that `pattern` stands for.
pub(crate) fn only_plan(pattern: &str) -> Result<Plan> {
    let file = File::only(pattern, None)?;
    match <[_; 1]>::try_from(file.contents()?) {
        Ok([Content::Plan { plan, .. }]) => Ok(*plan),
        Ok([Content::Report(_)]) => Err(needs_plan(&file.label)),
        Err(several) => bail!("this command takes one plan, and {} holds {}", file.label, several.len()),
    }
}

/// Relative to the working folder where it lies inside.
fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .or_else(|_| path.strip_prefix("."))
        .unwrap_or(path)
        .to_string_lossy()
        .replace(MAIN_SEPARATOR, "/")
}
