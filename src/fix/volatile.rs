//! Fixes for a value that is made anew in every plan.

use std::cell::LazyCell;

use super::ignore::{EVERY_EDIT, runs_program};
use super::offer::advice;
use super::stamp::Stamp;
use super::target::{Target, outermost};
use super::upstream::Upstream;
use super::{Fixer, Obstacle, Offer};
use crate::knowledge::TRAITS;
use crate::plan::address::Address;
use crate::plan::path::{AttrPath, Mask, Step};
use crate::schema;
use crate::verdict::FixKind;

const DELIBERATE: &str = "A trigger that fires in every run is usually deliberate: if so, accept it in the triage \
    config. If not, trigger on what matters, such as `filesha256()` of the script that is run.";
const GUESSED: &str = "Check whether the value comes from `timestamp()`, `uuid()` or an input that a wrapper sets \
    anew. If so, remove it, or keep its first value in a `time_static` or `random_uuid` resource.";
const SALTED: &str =
    "`bcrypt()` salts each hash anew. Take the `bcrypt_hash` of a `random_password`, or pass in a hash made once.";
/// A value that changes in these is how people make something run each time.
const TRIGGERS: [&str; 2] = ["null_resource", "terraform_data"];
const KEEP: &str = "Keep the value that is stored now.";

impl<'s> Fixer<'s> {
    /// `function` is `None` where only the values suggest one.
    pub(super) fn for_volatile(&'s self, function: Option<&'s str>, targets: &[Target<'_>]) -> Vec<Offer> {
        if is_trigger(targets) {
            return vec![advice(FixKind::Config, DELIBERATE)];
        }
        let paths = |target: &Target<'_>| self.volatile_paths(function, target);
        let allowed = |target: &Target<'_>, paths: &[AttrPath]| {
            may_be_ended(target, true)?;
            let has_index = |path: &AttrPath| path.0.iter().any(|step| matches!(step, Step::Index(_)));
            let is_unknown = |path: &AttrPath| schema::facts(&target.resource.resource_type, path).is_none();
            if paths.iter().any(|it| has_index(it) && is_unknown(it)) { Err(Obstacle::PossibleSet) } else { Ok(()) }
        };
        // Ignoring needs no apply and suits every stack that shares the code, but the resource must be ours to edit.
        let is_out_of_reach = |target: &Target<'_>| {
            self.home.is_some() && (self.editable(target).is_err() || self.is_stamped_by_provider(function, target))
        };
        let at_call = match function {
            Some(function) if function != "bcrypt" && targets.iter().any(is_out_of_reach) => {
                self.end_at_call(function, targets, true)
            }
            // Terraform sees only a new input, but the unit's own file shows the call.
            None if targets.iter().any(|it| self.is_stamped_by_terragrunt(it)) => {
                self.end_at_call("timestamp", targets, false)
            }
            _ => replacement(function),
        };
        [at_call].into_iter().chain(self.ignoring(KEEP, EVERY_EDIT, targets, paths, allowed)).collect()
    }

    fn is_stamped_by_provider(&'s self, function: Option<&'s str>, target: &Target<'_>) -> bool {
        function.zip(TRAITS.merged(&target.resource.resource_type)).is_some_and(|(function, merged)| {
            let stamps = self.stamps(function, &target.address, &target.sites());
            stamps.iter().any(|stamp| stamp.path.root() == merged.attribute)
        })
    }

    fn is_stamped_by_terragrunt(&self, target: &Target<'_>) -> bool {
        self.stamps("timestamp", &target.address, &target.sites()).iter().any(Stamp::is_in_variable_file)
    }

    /// By the first of three ways that works. A trigger that reads the same call stands in the way of each.
    fn end_at_call(&'s self, function: &'s str, targets: &[Target<'_>], needs_proof: bool) -> Offer {
        let stamps = |target: &Target<'_>, address: &Address| self.stamps(function, address, &target.sites());
        let meant = || targets.iter().filter(|target| !may_trigger(target));
        let pinned = Upstream::new(self, meant(), |it, change, address| self.pinning(change, stamps(it, address)));
        let dropped = LazyCell::new(|| Upstream::new(self, meant(), |it, _, at| self.unstamping(at, &stamps(it, at))));
        let can_keep = function == "timestamp" && meant().count() == targets.len();
        let remedy = |target: &Target<'_>| {
            may_be_ended(target, needs_proof)?;
            self.only_noise(target, &target.sites())?;
            self.fully_planned(target)?;
            let kept = |obstacle: Obstacle| match obstacle {
                Obstacle::Computed | Obstacle::Shared if can_keep => {
                    self.keeping(target, &stamps(target, &target.address))
                }
                other => Err(other),
            };
            let remedy = pinned.remedy(target).or_else(|_| dropped.remedy(target)).or_else(kept)?;
            Ok(remedy.safe_only_if(false))
        };
        let text = format!("End it where `{function}()` is called: keep its first result, or leave the value out.");
        let mut offer = self.offer(advice(FixKind::Config, text), targets, |_| None, remedy);
        if offer.remedies.is_empty() {
            offer = self.conclude(Offer { obstacles: offer.obstacles, ..replacement(Some(function)) });
        }
        offer
    }

    pub(super) fn for_lookup(&self, address: &str, targets: &[Target<'_>]) -> Vec<Offer> {
        let text = format!(
            "Keep the part of `{address}` that is new in each run out of resources: have it return a stable value, \
             such as a hash of the content, or pass a short-lived credential to a write-only argument."
        );
        let hides = "Every later change of that value, a real one in what the data source returns included.";
        let ignoring = self.ignoring(KEEP, hides, targets, |it| it.sites(), |_, _| Err(Obstacle::Silent));
        let ignoring = ignoring.filter(|_| !is_trigger(targets) && !runs_program(address));
        [advice(FixKind::Config, text)].into_iter().chain(ignoring).collect()
    }

    /// The narrowest paths that the function's result goes to.
    fn volatile_paths(&'s self, function: Option<&'s str>, target: &Target<'_>) -> Vec<AttrPath> {
        let (sites, values) = (target.sites(), target.values());
        let is_written = self.inputs.source.is_some_and(|source| source.block(&target.address).is_some());
        let Some(function) = function.filter(|_| is_written) else {
            // A tag that the plan removes is one of the provider's defaults.
            let is_set = |site: &&AttrPath| values.unknown.touches(site) || !site.get(&values.after).is_null();
            return outermost(sites.iter().filter(is_set).flat_map(|site| dated_keys(target, site)));
        };
        // A key that is not stored yet cannot be kept by itself.
        let changed: Mask = sites.iter().cloned().collect();
        let stored = |path: AttrPath| {
            let site = changed.around(&path).next()?.clone();
            Some(if path.get(&values.before).is_null() { site } else { path })
        };
        outermost(self.stamps(function, &target.address, &sites).into_iter().filter_map(|stamp| stored(stamp.path)))
    }
}

fn may_trigger(target: &Target<'_>) -> bool {
    TRIGGERS.contains(&target.resource.resource_type.as_str())
}

fn may_be_ended(target: &Target<'_>, needs_proof: bool) -> Result<(), Obstacle> {
    if may_trigger(target) {
        return Err(Obstacle::Silent);
    }
    (!needs_proof || target.is_proven()).then_some(()).ok_or(Obstacle::Unproven)
}

fn replacement(function: Option<&str>) -> Offer {
    let (text, resource) = match function {
        None => (GUESSED.to_owned(), None),
        Some("bcrypt") => (SALTED.to_owned(), None),
        Some("uuid") => ("Replace `uuid()` with `random_uuid.id.result`.".to_owned(), Some(r#""random_uuid" "id""#)),
        Some(function) => (
            format!("Remove `{function}()`, or replace it with `time_static.created.rfc3339`, which stays the same."),
            Some(r#""time_static" "created""#),
        ),
    };
    let mut offer = advice(FixKind::Config, text);
    offer.fix.hcl = resource.map(|labels| format!("resource {labels} {{}}"));
    offer
}

fn is_trigger(targets: &[Target<'_>]) -> bool {
    let is_one = |it: &Target<'_>| may_trigger(it) && it.leaves().any(|it| it.leaf.forces_replacement);
    !targets.is_empty() && targets.iter().all(is_one)
}

/// Without source: the keys of a map whose values start like a date, or else the whole.
fn dated_keys(target: &Target<'_>, site: &AttrPath) -> Vec<AttrPath> {
    let is_date = |text: &str| text.get(..10).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok());
    let entries =
        site.get(&target.values().before).as_object().filter(|_| !target.values().before_sensitive.touches(site));
    let dated = entries.into_iter().flatten().filter(|(_, value)| value.as_str().is_some_and(is_date));
    let keys: Vec<_> = dated.map(|(key, _)| site.child(Step::Key(key.clone()))).collect();
    if keys.is_empty() { vec![site.clone()] } else { keys }
}
