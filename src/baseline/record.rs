//! Makes a baseline from a plan.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Arguments, Baseline, Diff, FORMAT_VERSION, fingerprint, identity};
use crate::config::Config;
use crate::plan::leaves::Values;
use crate::plan::path::AttrPath;
use crate::plan::{Action, Plan, ResourceChange};
use crate::redact::Secrets;
use crate::snapshot::{Camera, Key};

pub(super) fn of(plan: &Plan, applied: Option<&Plan>, config: &Config) -> Result<Baseline> {
    for given in [Some(plan), applied].into_iter().flatten() {
        ensure!(!given.from_text, "a text plan hides values; use the output of `terraform show -json`");
        ensure!(!given.errored, "the plan is errored, so it does not show all that comes back after an apply");
    }
    ensure!(!plan.partial, "the plan is partial (made with -target?), so it does not show all that comes back");

    let secrets = Secrets::of(plan, config);
    let pending = applied.iter().flat_map(|plan| &plan.changes).filter(|it| it.is_pending() && it.deposed.is_none());
    let written: HashMap<_, _> = pending.map(|it| (&it.address, &it.change.after)).collect();
    let stored: HashMap<_, _> = plan.drift.iter().map(|it| (&it.address, &it.change.before)).collect();
    let recurring = plan.changes.iter().filter(|resource| {
        resource.is_pending()
            && matches!(resource.change.action, Action::Update | Action::Replace { .. })
            && !secrets.exposes(&AttrPath::default(), &resource.address.as_str().into())
    });
    let resources = recurring.map(|resource| {
        let [written, stored] = [&written, &stored].map(|side| side.get(&resource.address)?.parse().ok());
        (resource.address.to_string(), diffs(resource, written.as_ref(), stored.as_ref(), &secrets))
    });
    Ok(Baseline {
        baseline_version: FORMAT_VERSION,
        timestamp: plan.timestamp.clone(),
        resources: resources.collect(),
        arguments: Arguments::of(plan, &secrets),
        fingerprint: Some(Camera::new(plan, &secrets, Key::from_env()?.as_ref()).take(&Default::default()).write()),
    })
}

/// `written` is the object as the applied plan wanted it, and `stored` as the state had it before the refresh.
fn diffs(
    resource: &ResourceChange,
    written: Option<&Value>,
    stored: Option<&Value>,
    secrets: &Secrets,
) -> BTreeMap<String, Diff> {
    let values = Values::of(&resource.change).unwrap_or_default();
    let leaves = values.leaves();
    // Any value that changes beside a secret may be a hash of it.
    let guard = secrets.guard(resource, &values);
    let has_secret = leaves.iter().any(|leaf| guard.hides(leaf) || secrets.exposes(&leaf.path, &leaf.after));
    let identity = identity(&values.before);
    let is_marked = |name: &String| values.before_sensitive.touches(&AttrPath::attribute(name));
    let is_public = !identity.as_object().is_some_and(|it| it.keys().any(is_marked))
        && !secrets.exposes(&AttrPath::default(), &identity);
    let object = is_public.then(|| fingerprint(&identity));
    let entries = leaves.iter().map(|leaf| {
        let path = leaf.path.to_string();
        if secrets.exposes(&AttrPath::default(), &path.as_str().into()) {
            return (leaf.path.root().to_owned(), Diff::default());
        }
        if has_secret || !leaf.unknown.is_empty() {
            return (path, Diff::default());
        }
        let written = written.is_some_and(|value| value.is_object() && *leaf.path.get(value) == leaf.after);
        let drifted = stored.is_some_and(|value| *leaf.path.get(value) != leaf.before);
        let [before, after] = [&leaf.before, &leaf.after].map(|side| Some(fingerprint(side)));
        (path, Diff { before, after, written, drifted, object: object.clone().filter(|_| written) })
    });
    entries.collect()
}
