//! Takes the fingerprint of a judged plan, and reads those of earlier ones.

use std::path::Path;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use serde::Deserialize;

use super::evidence::Stack;
use super::inputs::File;
use super::{Request, shown};
use crate::classify::{Finding, Inputs, JudgedLeaf, Triage};
use crate::config::Config;
use crate::files;
use crate::plan::ChangeId;
use crate::plan::read::Content;
use crate::redact::Secrets;
use crate::report::{self, Report};
use crate::snapshot::{Camera, History, Judgement, Key, Snapshot};
use crate::verdict::{Hazard, Verdict};

const NO_FINGERPRINT: &str = "it has no fingerprint; make it again with this version of plan-triage";

pub(super) fn fingerprint(request: &Request<'_>, inputs: Inputs<'_>, triage: &Triage) -> Result<String> {
    Ok(camera(request, inputs, Key::from_env()?.as_ref()).take(&judgements(triage)).write())
}

pub(super) fn camera<'c>(request: &Request<'_>, inputs: Inputs<'c>, key: Option<&'c Key>) -> Camera<'c> {
    let plain = Camera::new(inputs.plan, inputs.secrets(), key);
    Camera { no_values: request.no_values, source: inputs.source, is_own_source: true, ..plain }
}

pub(super) fn judgements(triage: &Triage) -> HashMap<ChangeId, Judgement> {
    triage.findings.iter().map(|finding| (finding.change, judgement(finding))).collect()
}

fn judgement(finding: &Finding) -> Judgement {
    let is_noise = |verdict| verdict <= Verdict::Accepted;
    // What follows only noise is noise, though the resource may be suspected for its provisioners.
    let lead = finding.leaves.iter().filter_map(|it| it.verdict).max();
    let paths = |wanted: &dyn Fn(&JudgedLeaf) -> bool| {
        finding.leaves.iter().filter(|it| wanted(it)).map(|it| it.leaf.path.clone()).collect()
    };
    let hazards = finding.hazards.iter().filter(|it| !(finding.routine_replacement && **it == Hazard::Replaces));
    Judgement {
        is_noise: is_noise(finding.verdict),
        noise: paths(&|it| it.verdict.is_some_and(is_noise)),
        followers: paths(&|it| it.verdict.is_none() && lead.is_some_and(is_noise)),
        has_secret: finding.leaves.iter().any(|it| !it.leaf.sensitive.is_empty()),
        hazards: hazards.copied().collect(),
    }
}

/// What the request has of a stack's earlier plans. A file that the pull request edits is left out, with an alert.
pub(super) fn history(
    request: &Request<'_>,
    stack: &Stack<'_>,
    config: &Config,
    alerts: &mut Vec<String>,
) -> Result<Option<History>> {
    if request.history.is_empty() && request.memory.is_empty() {
        return Ok(None);
    }
    let key = Key::from_env()?.unwrap_or_else(Key::transient);
    let remembered = request
        .memory
        .iter()
        .filter_map(|(label, bundle)| Some((label.clone(), bundle.stack(&stack.name).ok()?.clone())));
    let mut earlier: Vec<_> = remembered.collect();
    for path in &request.history {
        if request.edits.is_some_and(|edits| edits.get(path).is_some()) {
            alerts.push(format!("This pull request edits `{}`, so it was not used as history.", shown(path)));
            continue;
        }
        let snapshot =
            earlier_plan(path, &key, config).with_context(|| format!("cannot use {} as history", path.display()))?;
        earlier.push((format!("`{}`", shown(path)), snapshot));
    }
    Ok(Some(History::new(stack.plan, earlier, key)))
}

/// From a plan, a JSON report, or what `record` printed.
fn earlier_plan(path: &Path, key: &Key, config: &Config) -> Result<Snapshot> {
    #[derive(Deserialize)]
    struct Recorded {
        #[serde(rename = "baseline_version")]
        _version: u64,
        fingerprint: Option<String>,
    }
    if let Some(recorded) = files::read_text(path).ok().and_then(|text| serde_json::from_str::<Recorded>(&text).ok()) {
        return Snapshot::read(&recorded.fingerprint.context(NO_FINGERPRINT)?);
    }
    match File::only(&path.to_string_lossy(), None)?.contents()?.as_slice() {
        [Content::Plan { plan, .. }] => {
            Ok(Camera::new(plan, &Secrets::of(plan, config), Some(key)).take(&HashMap::default()))
        }
        [Content::Report(json)] => Ok(only_stack(json)?.1),
        several => bail!("it holds {} plans", several.len()),
    }
}

/// The one stack of a JSON report, and its fingerprint.
pub(super) fn only_stack(json: &str) -> Result<(report::Stack, Snapshot)> {
    let Ok([stack]) = <[_; 1]>::try_from(Report::read(json)?.plans) else {
        bail!("it is not the report of a single plan")
    };
    let snapshot = Snapshot::read(stack.fingerprint.as_deref().context(NO_FINGERPRINT)?)?;
    Ok((stack, snapshot))
}
