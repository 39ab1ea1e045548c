//! Fixes for the causes that no rule describes.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::hcl::Operation;
use super::ignore::EVERY_EDIT;
use super::offer::advice;
use super::target::Target;
use super::upstream::Upstream;
use super::{Fixer, Obstacle, Offer, Remedy};
use crate::classify::{Cause, Finding, Root};
use crate::equivalence::empty::is_empty;
use crate::knowledge::TRAITS;
use crate::plan::address::{Address, qualified};
use crate::plan::{Action, Mode};
use crate::verdict::{CauseId, FixKind};

impl<'s> Fixer<'s> {
    pub(super) fn for_pending(&self, address: &str) -> Vec<Offer> {
        // A `depends_on` that a plan shows is a cause of its own. A text plan shows none.
        let may_be_hidden = self.inputs.plan.from_text && self.inputs.source.is_none();
        let avoiding = match Address::parse(address).map(|address| address.mode) {
            Some(Mode::Data) if may_be_hidden => format!(
                "`{address}` waits for what it refers to, and for any `depends_on` on it or on a module call around \
                 it. Give it only values that are known while those change."
            ),
            Some(Mode::Data) => format!(
                "`{address}` waits for a resource that it refers to. If that changes in every plan, fix that. \
                 Otherwise refer to the resource through a local, which does not make a data source wait."
            ),
            _ => format!(
                "If `{address}` changes in every plan, fix that. Otherwise build the value from its arguments, or \
                 from a local that both share, rather than from what it computes."
            ),
        };
        let applying = "Apply: the value is known again once the change that it waits for is done.";
        vec![advice(FixKind::Config, avoiding), advice(FixKind::ApplyOnce, applying)]
    }

    /// It is often deliberate, so it stays if the noise behind it can be ended.
    pub(super) fn for_depends_on(&self, calls: &[String], block: &str, causes: &[Cause]) -> Vec<Offer> {
        let calls: Vec<_> = calls.iter().map(String::as_str).collect();
        let name = qualified(calls.iter().copied(), block);
        let awaited = self.awaited(&calls, block);
        let is_noise = !awaited.is_empty() && awaited.iter().all(|finding| finding.verdict.is_noise());
        let remedy = self.editable_block(&calls, block).and_then(|editable| {
            if is_noise && self.are_ended(&awaited, causes) {
                return Err(Obstacle::EndedAtRoot);
            }
            let is_created = |it: &&Finding| self.inputs.plan[it.change].change.action == Action::Create;
            if awaited.iter().any(is_created) && self.looks_up(&name) {
                return Err(Obstacle::NeededOrder);
            }
            Ok(Remedy::new(vec![editable.edit(vec![Operation::Strike { name: "depends_on" }])?]).safe_only_if(false))
        });
        let text = format!(
            "Remove `depends_on` from `{name}`. Where the order matters, pass in an attribute of what it waits for: \
             then only what uses that attribute waits."
        );
        let mut removal = advice(FixKind::Config, text);
        removal.add(name, remedy);
        let removal = self.conclude(removal);
        if is_noise {
            let ending =
                "Keep the `depends_on`, and end the noise that it waits for, which has a cause of its own here.";
            return vec![advice(FixKind::Config, ending), removal];
        }
        let waiting =
            "Keep it, and end the pending change behind it: apply that if it is real, and fix it if it is noise.";
        vec![removal, advice(FixKind::ApplyOnce, waiting)]
    }

    /// The pending changes in what a block's `depends_on` names.
    fn awaited(&self, calls: &[&str], block: &str) -> Vec<&Finding> {
        let module = self.inputs.source.and_then(|source| source.module(calls.iter().copied()));
        let listed =
            module.and_then(|it| it.module.blocks.get(block)).into_iter().flat_map(|it| it.listed("depends_on"));
        let names = listed.filter_map(|it| Some(qualified(calls.iter().copied(), &it.names().get(..2)?.join("."))));
        let planned = names.flat_map(|name| self.planned_within(name));
        planned.filter_map(|change| self.finding(change)).collect()
    }

    /// Each is patched, or only follows from something that is.
    fn are_ended(&self, findings: &[&Finding], causes: &[Cause]) -> bool {
        let ended = self.ended.borrow();
        let is_ended = |id: &CauseId| {
            let cause = &causes[id.0];
            let only_waits = matches!(cause.root, Root::DependsOn { .. } | Root::Pending { .. });
            only_waits || cause.sites.iter().all(|site| ended.contains(&(*id, site.change)))
        };
        let behind: BTreeSet<_> = findings.iter().flat_map(|finding| &finding.causes).collect();
        let is_patched = |id: &&CauseId| causes[id.0].sites.iter().any(|site| ended.contains(&(**id, site.change)));
        behind.iter().any(is_patched) && behind.into_iter().all(is_ended)
    }

    /// Read too early, a data source that looks something up fails the plan.
    fn looks_up(&self, name: &str) -> bool {
        self.planned_within(name.to_owned()).map(|change| &self.inputs.plan[change]).any(|it| {
            it.change.action == Action::Read && !TRAITS.predictable_reads.contains_key(it.resource_type.as_str())
        })
    }

    pub(super) fn for_spelling(&self, targets: &[Target<'_>]) -> Vec<Offer> {
        let text = "If the new spelling is not meant, write the value as the service reports it.";
        let applying = "If it is meant, apply it. Should the diff come back, the service respells the value.";
        vec![self.mirroring(text, targets), advice(FixKind::ApplyOnce, applying)]
    }

    pub(super) fn for_recurring(&self, targets: &[Target<'_>]) -> Vec<Offer> {
        let text =
            "Find what puts the value back: the service, a policy or another tool. If its value is right, write that.";
        [self.mirroring(text, targets)].into_iter().chain(self.ignoring_by_hand(targets)).collect()
    }

    pub(super) fn for_two_owners(&self, rival: &str, targets: &[Target<'_>]) -> Vec<Offer> {
        let text =
            format!("Give the object one owner: join this resource and `{rival}`, and forget one with `removed`.");
        // Only on the turn that removes the other's value. On the other turn, ignoring would leave it lost.
        let is_unset_here = |target: &Target<'_>| target.leaves().all(|judged| is_empty(&judged.leaf.after));
        let paths = |target: &Target<'_>| if is_unset_here(target) { target.sites() } else { Vec::new() };
        let leaving = format!("Leave to `{rival}` what this resource does not set.");
        let ignoring = self.ignoring(&leaving, EVERY_EDIT, targets, paths, |_, _| Ok(()));
        [advice(FixKind::Config, text)].into_iter().chain(ignoring).collect()
    }

    pub(super) fn for_accepted(&self, targets: &[Target<'_>]) -> Vec<Offer> {
        let text = "Nothing is needed while the reason holds. To be rid of the diff, remove its acceptance from the \
            triage config: the next report then names its cause, if that is known.";
        [advice(FixKind::Config, text)].into_iter().chain(self.ignoring_by_hand(targets)).collect()
    }

    /// Without a rule, nothing says that the two values mean the same, so a patch needs proof and is unsafe even then.
    fn mirroring(&self, text: &str, targets: &[Target<'_>]) -> Offer {
        let upstream = LazyCell::new(|| {
            Upstream::new(self, targets, |target, change, address| self.mirror_wishes(change, address, &target.sites()))
        });
        let remedy = |target: &Target<'_>| {
            let paths = target.sites();
            self.only_noise(target, &paths)?;
            target.is_proven().then_some(()).ok_or(Obstacle::Silent)?;
            Ok(self.mirror(target, &paths, || upstream.remedy(target))?.safe_only_if(false))
        };
        self.offer(advice(FixKind::Config, text), targets, |target| self.live_values(target, &target.sites()), remedy)
    }

    fn ignoring_by_hand(&self, targets: &[Target<'_>]) -> Option<Offer> {
        let text =
            "If something else owns the value, leave it alone. No rule says that this does no later damage here.";
        let holds_code = |target: &Target<'_>| target.leaves().any(|judged| TRAITS.is_artefact(&judged.leaf));
        let paths = |target: &Target<'_>| if holds_code(target) { Vec::new() } else { target.sites() };
        self.ignoring(text, EVERY_EDIT, targets, paths, |_, _| Err(Obstacle::Silent))
    }
}

pub(super) fn for_phantom_update() -> Vec<Offer> {
    let applying = "Apply it once. If it is gone after that, something did change.";
    let searching = "If it comes back, plan with `TF_LOG=debug` to see which value the provider takes to differ.";
    vec![advice(FixKind::ApplyOnce, applying), advice(FixKind::Config, searching)]
}
