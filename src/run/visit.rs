//! Goes through a run's inputs: first for the secrets of all plans, then for each plan with its evidence.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use super::evidence::{Evidence, Stack};
use super::inputs::{self, File};
use super::{Request, SINGLE_PLAN_ONLY, names};
use crate::classify::Inputs;
use crate::config::Config;
use crate::knowledge::Knowledge;
use crate::plan::read::Content;
use crate::plan::{self, Diagnostic};
use crate::redact::Secrets;
use crate::{files, threads};

/// What an input holds.
pub(super) enum Item<'i> {
    Plan(&'i Stack<'i>, Inputs<'i>),
    Report { label: &'i str, json: &'i str },
}

/// Like [`for_each`], for a command that cannot work from a report.
pub(super) fn for_each_plan(
    request: &Request<'_>,
    config: &Config,
    mut act: impl FnMut(&Stack<'_>, Inputs<'_>) -> Result<()>,
) -> Result<Vec<String>> {
    for_each(request, config, |item| match item {
        Item::Plan(stack, inputs) => act(stack, inputs),
        Item::Report { label, .. } => Err(needs_plan(label)),
    })
}

pub(super) fn needs_plan(label: &str) -> anyhow::Error {
    anyhow::anyhow!("{label} is a plan-triage report; this command needs the plan itself")
}

/// Calls `act` with each plan and report among the inputs, in order. Gives the alerts about their evidence.
pub(super) fn for_each(
    request: &Request<'_>,
    config: &Config,
    mut act: impl FnMut(Item<'_>) -> Result<()>,
) -> Result<Vec<String>> {
    let mut files = inputs::expand(&request.inputs, request.expected.is_some())?;
    let for_one_plan =
        request.source.is_some() || request.baseline.is_some() || request.log.is_some() || !request.history.is_empty();
    ensure!(!for_one_plan || files.len() <= 1, "{SINGLE_PLAN_ONLY}, and there are {}", files.len());
    let knowledge = Knowledge::load(config)?;
    let mut evidence = Evidence::new(request, config, &knowledge);
    for file in &mut files {
        refuse_edited(request, file)?;
        file.show_if_saved(request.source.as_deref(), &evidence.roots)?;
    }
    evidence.roots.look_ahead(request.source.as_deref(), files.first().and_then(File::path));
    let errors = request.log.as_deref().map(errors_in).transpose()?.unwrap_or_default();

    // The first file is parsed once, last for its secrets and first to be judged.
    let (mut gathered, secrets) = (Some(secrets_of(files.get(1..).unwrap_or_default(), config)?), OnceLock::new());
    for file in &files {
        let contents = contents_with(file, &errors)?;
        let (label, count) = (&file.label, contents.len());
        ensure!(count == 1 || !(for_one_plan || file.is_named()), "{SINGLE_PLAN_ONLY}, and {label} holds {count}");
        // The secrets of a lone plan are gathered while it is judged.
        if let Some(mut gathered) = gathered.take().filter(|_| files.len() > 1 || count > 1) {
            add_secrets(&mut gathered, &contents);
            secrets.get_or_init(|| gathered);
        }
        for (content, number) in contents.into_iter().zip(1..) {
            match content {
                Content::Report(json) => act(Item::Report { label, json: &json })?,
                Content::Plan { unit, plan } => {
                    let stack = Stack {
                        name: names::of_plan(file, unit, (count > 1).then_some(number)),
                        short_name: file.short_name.as_deref().filter(|_| count == 1 && file.name.is_none()),
                        plan: &plan,
                        file: file.path().filter(|_| count == 1),
                    };
                    evidence.with_inputs(&stack, &secrets, |inputs| act(Item::Plan(&stack, inputs)))?;
                    threads::discard(plan.changes.len() >= threads::MANY_ITEMS, plan);
                }
            }
        }
    }
    Ok(evidence.alerts)
}

/// What one plan marks is masked in all of them, since a value loses its mark on its way to another stack.
fn secrets_of(files: &[File<'_>], config: &Config) -> Result<Secrets> {
    let mut secrets = Secrets::new(config);
    for file in files {
        add_secrets(&mut secrets, &file.contents()?);
    }
    Ok(secrets)
}

pub(super) fn add_secrets(secrets: &mut Secrets, contents: &[Content]) {
    contents.iter().filter_map(Content::plan).for_each(|plan| secrets.add(plan));
}

fn errors_in(log: &Path) -> Result<Vec<Diagnostic>> {
    plan::diagnostics(&files::read_text(log)?).with_context(|| format!("cannot read {}", log.display()))
}

/// The errors of its log make a plan errored, and stand for one that was never written.
fn contents_with(file: &File<'_>, errors: &[Diagnostic]) -> Result<Vec<Content>> {
    let is_unwritten = !errors.is_empty() && file.is_void();
    let mut contents =
        if is_unwritten { vec![Content::Plan { unit: None, plan: Box::default() }] } else { file.contents()? };
    for content in contents.iter_mut().filter(|_| !errors.is_empty()) {
        let Content::Plan { plan, .. } = content else { return Err(needs_plan(&file.label)) };
        (plan.errored, plan.diagnostics) = (true, errors.to_vec());
    }
    Ok(contents)
}

/// When planning fails, a committed file is what would be triaged.
fn refuse_edited(request: &Request<'_>, file: &File<'_>) -> Result<()> {
    ensure!(
        !request.edits.zip(file.path()).is_some_and(|(edits, path)| edits.lists(path)),
        "this pull request adds or edits {}, so it may not be what was planned; take it out of the repository, or \
         write the plan to another path",
        file.label
    );
    Ok(())
}
