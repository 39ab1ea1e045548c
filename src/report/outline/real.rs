//! Real changes, by cause.

use std::hash::Hash;

use foldhash::HashMap;

use super::{Kind, MOST_ENTRIES_AT_A_GLANCE, gather};
use crate::report::entry::{Bundle, Change, Group, Member, Tie, leaders};
use crate::report::{Action, Origin, Report, addresses};

/// Among many entries, this many updates of the same attributes are folded into one.
const FEWEST_ON_ONE_ATTRIBUTE: usize = 5;

/// The most serious first.
pub(super) fn entries<'r>(report: &'r Report, mut members: Vec<Member<'r>>) -> Vec<Change<'r>> {
    let uniform = uniform_modules(&members);
    let mut bundles = refactors(report, &mut members);
    bundles.extend(take_bundles(&mut members, 2, |Member { stack, resource }| {
        let is_whole = matches!(resource.action, Action::Create | Action::Delete | Action::Forget);
        let module =
            addresses::modules(&resource.address).find(|&module| is_whole && uniform[&(stack, module)].is_some())?;
        Some(((stack, module, resource.origin), Tie::Module(module)))
    }));
    bundles.extend(take_bundles(&mut members, 2, |Member { resource, .. }| {
        (!resource.edits.is_empty())
            .then_some(((&resource.edits, resource.origin, resource.action.is_destructive()), Tie::Edits))
    }));
    let mut groups = Group::by_intent(members.iter().copied());
    if bundles.len() + groups.len() > MOST_ENTRIES_AT_A_GLANCE {
        bundles.extend(take_bundles(&mut members, FEWEST_ON_ONE_ATTRIBUTE, |Member { resource, .. }| {
            let paths: Vec<_> = leaders(resource).map(|it| &it.path).collect();
            (resource.action == Action::Update && !paths.is_empty())
                .then_some(((paths, resource.origin), Tie::Attributes))
        }));
        groups = Group::by_intent(members.into_iter());
    }
    let groups = groups.into_iter().map(Change::Alike);
    let mut entries: Vec<_> = bundles.into_iter().map(Change::Bundle).chain(groups).collect();
    entries.sort_by_key(|entry| entry.first().rank());
    entries
}

/// Where origins are known, destroys stay at the top whatever theirs is.
pub(super) fn section(report: &Report, entry: &Change<'_>) -> Kind {
    let origins = || entry.members().iter().map(|it| it.resource.origin);
    if !report.has_origins() {
        Kind::Real
    } else if entry.first().action < Action::Update {
        Kind::Destroys
    } else if origins().any(|origin| origin == Some(Origin::PullRequest)) {
        Kind::Caused
    } else if origins().all(|origin| origin == Some(Origin::Earlier)) {
        Kind::Earlier
    } else {
        Kind::Untraced
    }
}

/// For each module instance, the action of all its changes, if they have one.
fn uniform_modules<'r>(members: &[Member<'r>]) -> HashMap<(Option<&'r str>, &'r str), Option<Action>> {
    let mut modules = HashMap::default();
    for Member { stack, resource } in members {
        for module in addresses::modules(&resource.address) {
            modules.entry((*stack, module)).or_insert(Some(resource.action)).take_if(|it| *it != resource.action);
        }
    }
    modules
}

fn refactors<'r>(report: &'r Report, members: &mut Vec<Member<'r>>) -> Vec<Bundle<'r>> {
    let mut refactor_of = HashMap::default();
    for plan in report.plans.iter().filter(|plan| !plan.refactors.is_empty()) {
        let by_address: HashMap<_, _> =
            plan.refactors.iter().flat_map(|it| it.addresses().map(move |address| (address, it))).collect();
        let current = plan.resources.iter().filter(|resource| resource.deposed.is_none());
        refactor_of
            .extend(current.filter_map(|it| Some((std::ptr::from_ref(it), *by_address.get(it.address.as_str())?))));
    }
    take_bundles(members, 2, |member| {
        let refactor = *refactor_of.get(&std::ptr::from_ref(member.resource))?;
        Some((std::ptr::from_ref(refactor), Tie::Refactor(refactor)))
    })
}

/// Takes out the members that share a key, if they make at least the `fewest` groups. The rest keep their order.
fn take_bundles<'r, K: Hash + Eq>(
    members: &mut Vec<Member<'r>>,
    fewest: usize,
    tie: impl Fn(Member<'r>) -> Option<(K, Tie<'r>)>,
) -> Vec<Bundle<'r>> {
    let tied = members.iter().enumerate().filter_map(|(at, &member)| tie(member).map(|(key, tie)| (key, (at, tie))));
    let (mut bundles, mut is_taken) = (Vec::new(), vec![false; members.len()]);
    for alike in gather(tied).into_iter().filter(|alike| alike.len() >= fewest) {
        let bundle = Bundle::new(alike[0].1, alike.iter().map(|&(at, _)| members[at]).collect());
        if bundle.groups.len() >= fewest {
            alike.iter().for_each(|&(at, _)| is_taken[at] = true);
            bundles.push(bundle);
        }
    }
    let mut is_taken = is_taken.into_iter();
    members.retain(|_| is_taken.next() == Some(false));
    bundles
}
