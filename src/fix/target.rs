//! Groups a cause's sites by the block that declares them, which all of its instances share.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::workspace::{Place, place};
use super::{Fixer, Obstacle};
use crate::classify::{Cause, Finding, Inputs, JudgedLeaf, Root, Triage};
use crate::plan::address::{Address, qualified};
use crate::plan::leaves::Values;
use crate::plan::path::{AttrPath, Mask};
use crate::plan::{Action, ChangeId, Mode, ResourceChange};
use crate::verdict::{CauseId, Verdict};

/// Each cause reads its resource and its block anew, so one with more gets advice alone.
const MOST_CAUSES_OF_A_RESOURCE: usize = 32;

/// The instances of each block, among the types that have noise of their own.
#[derive(Default)]
pub(super) struct Blocks {
    of_change: HashMap<ChangeId, usize>,
    instances: Vec<Vec<ChangeId>>,
    /// Those of every type, by the block's address from the root.
    by_name: OnceCell<BTreeMap<String, Vec<ChangeId>>>,
}

/// Tells a block in the plans of other stacks, which may each have read a copy of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BlockId(u64);

#[derive(PartialEq, Eq, Hash)]
enum Identity<'s> {
    Written(Place<'s>, String),
    Named(Vec<String>, String),
}

impl Blocks {
    pub(super) fn of(inputs: Inputs<'_>, Triage { causes, first_instances, .. }: &Triage) -> Self {
        let plan = inputs.plan;
        let direct = causes.iter().filter(|it| !matches!(it.root, Root::DependsOn { .. } | Root::Pending { .. }));
        let types: HashSet<_> = direct.flat_map(|it| &it.sites).map(|it| &plan[it.change].resource_type).collect();
        let (mut blocks, mut ids, mut by_first) = (Self::default(), HashMap::default(), HashMap::default());
        for (change, resource) in plan.changes().filter(|(_, it)| types.contains(&it.resource_type)) {
            if resource.mode != Mode::Managed || matches!(resource.change.action, Action::Delete | Action::Forget) {
                continue;
            }
            let identify = || {
                let address = Address::parse(&resource.address)?;
                let identity = match inputs.source.and_then(|source| Some(place(source, source.block(&address)?.span?)))
                {
                    Some(place) => Identity::Written(place, address.block()),
                    None => Identity::Named(address.calls().map(str::to_owned).collect(), address.block()),
                };
                Some(*ids.entry(identity).or_insert_with(|| {
                    blocks.instances.push(Vec::new());
                    blocks.instances.len() - 1
                }))
            };
            let Some(id) = *by_first.entry(first_instances[change.0]).or_insert_with(identify) else { continue };
            blocks.instances[id].push(change);
            blocks.of_change.insert(change, id);
        }
        blocks
    }
}

/// One block in which a cause shows.
pub(super) struct Target<'t> {
    pub(super) cause: CauseId,
    /// The first instance that has the noise, and its address.
    pub(super) resource: &'t ResourceChange,
    pub(super) address: Address,
    /// Where the cause shows, in any instance.
    pub(super) paths: BTreeSet<&'t AttrPath>,
    /// The findings of the instances that have the noise.
    pub(super) noisy: Vec<&'t Finding>,
    /// Every instance that the apply leaves standing.
    pub(super) instances: &'t [ChangeId],
    /// A better fix has a patch for it.
    pub(super) is_patched: Cell<bool>,
    values: OnceCell<Rc<Values>>,
}

impl Target<'_> {
    /// The first noisy instance's.
    pub(super) fn values(&self) -> &Rc<Values> {
        self.values.get_or_init(|| Rc::new(Values::of(&self.resource.change).unwrap_or_default()))
    }

    /// The block's address from the root, with no instance keys.
    pub(super) fn name(&self) -> String {
        qualified(self.address.calls(), &self.address.block())
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &JudgedLeaf> {
        self.noisy.iter().flat_map(|finding| &finding.leaves).filter(|judged| judged.cause == Some(self.cause))
    }

    /// A leaf names only the first of its causes, so those at the sites count too.
    pub(super) fn is_proven(&self) -> bool {
        let all = self.noisy.iter().flat_map(|finding| &finding.leaves);
        let sites: Mask = self.paths.iter().copied().cloned().collect();
        let at_sites = all.filter(|judged| sites.touches(&judged.leaf.path));
        self.leaves().chain(at_sites).filter_map(|judged| judged.verdict).max() == Some(Verdict::Perpetual)
    }

    /// Where the cause shows. A match of the whole resource stands for its leaves.
    pub(super) fn sites(&self) -> Vec<AttrPath> {
        if self.paths.iter().any(|path| path.0.is_empty()) {
            return outermost(self.leaves().map(|judged| judged.leaf.path.clone()));
        }
        outermost(self.paths.iter().copied().cloned())
    }
}

/// Sorted, and without the paths that lie inside others.
pub(super) fn outermost(paths: impl Iterator<Item = AttrPath>) -> Vec<AttrPath> {
    let mut paths: Vec<_> = paths.collect::<BTreeSet<_>>().into_iter().collect();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

impl Fixer<'_> {
    pub(super) fn targets<'t>(&'t self, id: CauseId, cause: &'t Cause) -> Vec<Target<'t>> {
        let mut by_block = BTreeMap::<usize, (Vec<&Finding>, BTreeSet<&AttrPath>)>::new();
        for sites in cause.sites.chunk_by(|one, next| one.change == next.change) {
            let change = sites[0].change;
            let Some((block, finding)) = self.blocks.of_change.get(&change).zip(self.finding(change)) else { continue };
            if finding.causes.len() > MOST_CAUSES_OF_A_RESOURCE {
                continue;
            }
            let (noisy, paths) = by_block.entry(*block).or_default();
            noisy.push(finding);
            paths.extend(sites.iter().map(|site| &site.path));
        }
        let targets = by_block.into_iter().filter_map(|(block, (noisy, paths))| {
            let resource = &self.inputs.plan[noisy.first()?.change];
            let (address, instances) = (Address::parse(&resource.address)?, &self.blocks.instances[block]);
            let (is_patched, values) = Default::default();
            Some(Target { cause: id, resource, address, paths, noisy, instances, is_patched, values })
        });
        targets.collect()
    }

    /// The instances of a block, or of all the blocks in a module, by its address from the root.
    pub(super) fn planned_within(&self, name: String) -> impl Iterator<Item = ChangeId> {
        let by_name = self.blocks.by_name.get_or_init(|| {
            let mut by_name = BTreeMap::<_, Vec<_>>::new();
            for (change, resource) in self.inputs.plan.changes() {
                let Some(address) = Address::parse(&resource.address) else { continue };
                by_name.entry(qualified(address.calls(), &address.block())).or_default().push(change);
            }
            by_name
        });
        // `/` is the character after `.`.
        let inside = by_name.range(format!("{name}.")..format!("{name}/")).map(|(_, changes)| changes);
        by_name.get(&name).into_iter().chain(inside).flatten().copied()
    }

    pub(super) fn block_id(&self, resource: &ResourceChange) -> Option<BlockId> {
        let source = self.inputs.source?;
        let span = source.block(&Address::parse(&resource.address)?)?.span?;
        Some(BlockId(foldhash::quality::FixedState::default().hash_one(&source.files[span.file].text[span.range()])))
    }

    pub(super) fn finding(&self, change: ChangeId) -> Option<&Finding> {
        self.findings.get(&change).copied()
    }

    /// An instance's changed values at, inside or around any of the paths.
    pub(super) fn leaves_at<'l>(
        &'l self,
        changes: impl IntoIterator<Item = ChangeId>,
        paths: &'l [AttrPath],
    ) -> impl Iterator<Item = &'l JudgedLeaf> {
        let leaves = changes.into_iter().filter_map(|change| self.finding(change)).flat_map(|finding| &finding.leaves);
        let paths: Mask = paths.iter().cloned().collect();
        leaves.filter(move |judged| paths.touches(&judged.leaf.path))
    }

    /// No instance has anything but noise there.
    pub(super) fn only_noise(&self, target: &Target<'_>, paths: &[AttrPath]) -> Result<(), Obstacle> {
        if paths.is_empty() {
            return Err(Obstacle::Silent);
        }
        // A resource is as serious as the most serious of its values.
        let is_serious = |change: &ChangeId| self.finding(*change).is_some_and(|it| it.verdict > Verdict::Suspected);
        let mut leaves = self.leaves_at(target.instances.iter().copied().filter(is_serious), paths);
        if leaves.any(|judged| judged.verdict > Some(Verdict::Suspected)) { Err(Obstacle::RealChange) } else { Ok(()) }
    }

    /// The plan lists every instance, with all of its values.
    pub(super) fn fully_planned(&self, target: &Target<'_>) -> Result<(), Obstacle> {
        let (plan, address) = (self.inputs.plan, &target.address);
        let may_be_shared = address.key.is_some() || !address.module.is_empty();
        if plan.from_text || ((plan.partial || plan.errored) && may_be_shared) {
            Err(Obstacle::Incomplete)
        } else {
            Ok(())
        }
    }

    /// Every instance has the same changes there, as far as `same` tells them apart.
    pub(super) fn alike_everywhere(
        &self,
        target: &Target<'_>,
        paths: &[AttrPath],
        same: impl Fn(&JudgedLeaf, &JudgedLeaf) -> bool,
    ) -> Result<(), Obstacle> {
        let known = |change| self.leaves_at([change], paths).filter(|judged| !judged.leaf.unknown.is_whole());
        let first: Vec<_> = known(target.noisy[0].change).collect();
        let is_alike = |change: &ChangeId| {
            known(*change).count() == first.len()
                && known(*change).zip(&first).all(|(own, first)| own.leaf.path == first.leaf.path && same(own, first))
        };
        if target.instances.iter().all(is_alike) { Ok(()) } else { Err(Obstacle::Shared) }
    }

    /// The first noisy instance's live values there, and the keys that lead to them, may be shown and written.
    pub(super) fn public(&self, target: &Target<'_>, paths: &[AttrPath]) -> Result<(), Obstacle> {
        let mut leaves = self.leaves_at([target.noisy[0].change], paths);
        let is_secret = |it: &JudgedLeaf| self.secrets().guards(target.resource, target.values(), &it.leaf);
        if leaves.any(is_secret) { Err(Obstacle::Sensitive) } else { Ok(()) }
    }
}
