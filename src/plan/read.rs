//! Finds the plans and reports in a file, or says what the file is instead.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;

use anyhow::{Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::entries::Entry;
use super::json::Document;
use super::leaves::Values;
use super::path::AttrPath;
use super::{Action, Plan, ResourceChange, entries, log, parallel, size, text};
use crate::{files, threads};

pub(crate) const ZIP_START: &[u8; 4] = b"PK\x03\x04";
const HOW_TO_PLAN: &str = "run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";

/// JSON that gets passed by mistake, by a key that only it has.
const LOOKALIKES: [(&str, &str); 7] = [
    ("@level", "the event stream of `terraform plan -json`, which has no values"),
    ("lineage", "a state file"),
    ("values", "a state, which `terraform show -json` prints when it is given no plan file"),
    ("provider_schemas", "the output of `terraform providers schema -json`"),
    ("diagnostics", "the output of `terraform validate -json`"),
    ("provider_selections", "the output of `terraform version -json`"),
    ("format_version", "an empty state, which `terraform show -json` prints when it is given no plan file"),
];

pub(crate) enum Content {
    /// `unit` is the name that a log of several plans gives it.
    Plan { unit: Option<String>, plan: Box<Plan> },
    /// One of our own JSON reports.
    Report(String),
}

impl Content {
    pub(crate) fn plan(&self) -> Option<&Plan> {
        if let Self::Plan { plan, .. } = self { Some(plan) } else { None }
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    ensure!(
        !bytes.starts_with(ZIP_START),
        "it is a saved plan or another zip archive; run `terraform show -json tfplan > plan.json` and pass that \
         (a saved plan can be the --source)"
    );
    files::decode(bytes).map_err(|error| anyhow!("{error}, or {HOW_TO_PLAN}"))
}

/// Never empty. JSON plans are scanned once.
pub(crate) fn contents(file: &str) -> Result<Vec<Content>> {
    entries::restart();
    let (mut contents, mut log, mut rest) = (Vec::new(), Vec::new(), file);
    while let Some((start, unit)) = log::next_json(rest) {
        log.push(&rest[..start]);
        let (content, length) = document(&rest[start..], unit, contents.is_empty())?;
        contents.push(content);
        rest = &rest[start + length..];
    }
    log.push(rest);

    if log.iter().any(|part| !part.trim().is_empty()) {
        let logged = text::read(&log, contents.len())?;
        let news = not_repeated(logged, &contents);
        contents.extend(news.into_iter().map(|(unit, plan)| Content::Plan { unit, plan: Box::new(plan) }));
    }
    ensure!(!contents.is_empty(), "{}; {HOW_TO_PLAN}", describe_text(file));
    contents.iter().filter_map(Content::plan).try_for_each(|plan| size::check(plan, entries::count()))?;
    Ok(contents)
}

/// Reads the JSON value that `json` starts with, and gives its length.
fn document(json: &str, unit: Option<&str>, is_first: bool) -> Result<(Content, usize)> {
    let after_wrong_guess = || {
        entries::restart();
        None
    };
    // Only once in a file, since a search that finds nothing runs to its end.
    let is_worth_threads = is_first && json.len() >= threads::MANY_BYTES;
    let in_parallel = if is_worth_threads { parallel::document(json).or_else(after_wrong_guess) } else { None };
    let read = in_parallel.map_or_else(|| parallel::value_at(json, 0, PhantomData::<Document<'_>>), Ok);
    let misshapen = match read.map(|(document, length)| (document.into_plan(), length)) {
        Ok((Some(plan), length)) => {
            return Ok((Content::Plan { unit: unit.map(str::to_owned), plan: Box::new(plan) }, length));
        }
        Ok((None, _)) => None,
        Err(error) if error.classify() == Category::Data && !is_past_limit(&error) => Some(error),
        Err(error) => return Err(malformed(&error)),
    };

    let mut stream = serde_json::Deserializer::from_str(json).into_iter::<BTreeMap<String, Entry<IgnoredAny>>>();
    let keys = stream.next().transpose().map_err(|error| malformed(&error))?.unwrap_or_default();
    if keys.contains_key("schema_version") && keys.contains_key("plans") {
        return Ok((Content::Report(json[..stream.byte_offset()].to_owned()), stream.byte_offset()));
    }
    if let Some(error) = misshapen {
        return Err(malformed(&error));
    }
    let lookalike = LOOKALIKES.iter().find(|(key, _)| keys.contains_key(*key));
    bail!("it is not a plan but {}; {HOW_TO_PLAN}", lookalike.map_or("some other JSON", |(_, what)| what))
}

fn is_past_limit(error: &serde_json::Error) -> bool {
    error.to_string().starts_with(size::TOO_LARGE)
}

fn malformed(error: &serde_json::Error) -> anyhow::Error {
    let place = format!("line {}, column {}", error.line(), error.column());
    let said = error.to_string();
    let fault = match error.classify() {
        Category::Eof => format!("its JSON is cut off at {place}"),
        _ if is_past_limit(error) => return anyhow!("{said}"),
        _ if said.starts_with("recursion") => format!("its JSON nests deeper than 128 levels at {place}"),
        // The parser's own message can quote a value, which may be a secret.
        Category::Data => format!("its JSON does not have the shape of a plan at {place}"),
        _ => format!("it is not valid JSON ({error})"),
    };
    anyhow!("{fault}; {HOW_TO_PLAN}")
}

/// A log can show a plan both as text and as JSON. The text then counts only for an error, or a change, of its own.
fn not_repeated(mut logged: Vec<text::Unit>, json: &[Content]) -> Vec<text::Unit> {
    if json.is_empty() {
        return logged;
    }
    let mut known = HashMap::<_, Vec<_>>::new();
    let plans: Vec<_> = json.iter().filter_map(Content::plan).collect();
    for resource in plans.iter().flat_map(|plan| &plan.changes) {
        known.entry((&*resource.address, resource.deposed.as_deref())).or_default().push(resource);
    }
    let is_known = |shown: &ResourceChange| {
        let namesakes = known.get(&(&*shown.address, shown.deposed.as_deref()));
        namesakes.is_some_and(|namesakes| namesakes.iter().any(|whole| repeats(shown, whole)))
    };
    let changes_output =
        |name: &str| plans.iter().any(|plan| plan.outputs.get(name).is_some_and(|it| it.action != Action::NoOp));
    let invokes = plans.iter().any(|plan| !plan.invocations.is_empty());
    logged.retain(|(_, plan)| {
        let is_repeat = plan.changes.iter().all(is_known) && plan.outputs.keys().all(|name| changes_output(name));
        plan.errored || !is_repeat || !plan.invocations.is_empty() && !invokes
    });
    logged
}

/// Whether the text of a change has the same action as its JSON, and changes no other attribute.
fn repeats(shown: &ResourceChange, whole: &ResourceChange) -> bool {
    let (shown, whole) = (&shown.change, &whole.change);
    if shown.action != Action::Update && !shown.action.is_replace() {
        return shown.action == whole.action;
    }
    let (Ok(text), Ok(json)) = (Values::of(shown), Values::of(whole)) else { return false };
    let changes = |path: AttrPath| {
        path.get(&json.before) != path.get(&json.after)
            || [&json.unknown, &json.before_sensitive, &json.after_sensitive].iter().any(|marks| marks.touches(&path))
    };
    shown.action == whole.action && text.leaves().iter().all(|leaf| changes(AttrPath::attribute(leaf.path.root())))
}

fn describe_text(file: &str) -> &'static str {
    match file.trim_start() {
        "" => "it is empty, so the command that wrote it probably failed",
        binary if binary.contains('\0') => "it is binary, or UTF-16 with no byte order mark",
        list if list.starts_with('[') && serde_json::from_str::<IgnoredAny>(list).is_ok() => {
            "it is not a plan but a JSON list (`jq -c '.[]'` unpacks a list of plans)"
        }
        hcl if hcl.lines().any(|line| line.starts_with("resource \"")) => {
            "it is not a plan but Terraform code, or a state as `terraform show` prints it"
        }
        _ => "it holds no Terraform plan, as JSON or as text",
    }
}
