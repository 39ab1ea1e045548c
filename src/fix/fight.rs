//! Ends a fight between a resource's inline blocks and standalone resources, by moving those inline.
//!
//! Both halves of the fight give the same edits: the one in which the parent removes what the others wrote, and the
//! one in which they are created again.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use semver::Version;
use serde_json::Value;

use super::follow::{Follower, Holder, Position, arguments};
use super::hcl::{self, Operation, literal};
use super::patch::Edit;
use super::target::Target;
use super::{Fixer, Obstacle, Remedy};
use crate::knowledge::{Owns, Rival, Rule, at};
use crate::plan::address::{Address, ModuleStep};
use crate::plan::{Action, Mode, ResourceChange};
use crate::source::syntax::Block;
use crate::threads;

/// The first versions whose `removed` block can say that the object stays.
const TERRAFORM_FORGETS_SINCE: Version = Version::new(1, 7, 0);
const OPENTOFU_FORGETS_SINCE: Version = Version::new(1, 10, 0);

/// A resource of the plan, with its planned values.
struct Party<'p> {
    resource: &'p ResourceChange,
    address: Address,
    values: Value,
}

/// The parents and the rivals of one rule in a plan.
pub(super) struct Parties<'p> {
    rule: &'p Rule,
    parents: Vec<Party<'p>>,
    /// By the index of their parent.
    rivals: HashMap<usize, Vec<(&'p Rival, Party<'p>)>>,
    parent_of: HashMap<&'p str, usize>,
}

impl<'s> Fixer<'s> {
    pub(super) fn parties(&'s self, rule: &'s Rule) -> Parties<'s> {
        let rivals = || rule.relation.rivals.iter().filter(|rival| matches!(rival.owns, Owns::Block { .. }));
        let of_types = |types: &[String]| {
            let stays = |it: &&ResourceChange| !matches!(it.change.action, Action::Delete | Action::Forget);
            let typed = self.inputs.plan.changes.iter().filter(|it| types.contains(&it.resource_type));
            let party = |resource: &'s ResourceChange| {
                Some(Party {
                    resource,
                    address: Address::parse(&resource.address)?,
                    values: resource.change.after.parse().ok()?,
                })
            };
            let staying: Vec<_> = typed.filter(|it| it.mode == Mode::Managed).filter(stays).collect();
            Vec::from_iter(threads::map(staying, party).into_iter().flatten())
        };
        let parents = of_types(&rule.types);
        let parent_of = parents.iter().enumerate().map(|(index, it)| (it.resource.address.as_str(), index)).collect();
        let mut parties = Parties { rule, parents, rivals: HashMap::default(), parent_of };
        for rival in rivals() {
            let [own, theirs] = &rival.link;
            let ids = parties.parents.iter().map(|it| at(&it.values, own).as_str()).enumerate();
            let by_id: HashMap<_, _> = ids.filter_map(|(index, id)| Some((id?, index))).collect();
            let applies = |it: &Party<'_>| rival.when.iter().all(|(path, wanted)| at(&it.values, path) == wanted);
            for party in of_types(&rival.types).into_iter().filter(applies) {
                let Some(parent) = at(&party.values, theirs).as_str().and_then(|id| by_id.get(id)) else { continue };
                parties.parent_of.insert(party.resource.address.as_str(), *parent);
                parties.rivals.entry(*parent).or_default().push((rival, party));
            }
        }
        parties
    }

    pub(super) fn move_inline(&'s self, parties: &Parties<'s>, target: &Target<'_>) -> Result<Remedy, Obstacle> {
        let index = parties.parent_of.get(target.resource.address.as_str()).ok_or(Obstacle::Silent)?;
        let parent = &parties.parents[*index];
        let calls: Vec<_> = parent.address.calls().collect();
        let editable = self.editable_block(&calls, &parent.address.block())?;
        let block = self.inputs.source.and_then(|source| source.block(&parent.address)).ok_or(Obstacle::Silent)?;
        self.fully_planned(target)?;
        let is_opentofu = parent.resource.provider_name.starts_with("registry.opentofu.org/");
        if !self.is_planned_by_at_least(&if is_opentofu { OPENTOFU_FORGETS_SINCE } else { TERRAFORM_FORGETS_SINCE }) {
            return Err(Obstacle::CannotForget);
        }
        if target.instances.len() > 1 || parent.address.key.is_some() {
            return Err(Obstacle::Entangled);
        }
        let (mut operations, mut edits) = (Vec::new(), Vec::new());
        for (rival, party) in parties.rivals.get(index).into_iter().flatten().filter(|it| block.sets(&it.0.attribute)) {
            if block.attribute(&rival.attribute).is_some() || !self.can_move(parties.rule, parent, party) {
                return Err(Obstacle::Entangled);
            }
            let standalone = self.editable_block(&calls, &party.address.block())?;
            let inline = self.inline_block(rival, parent, party, standalone.text()).ok_or(Obstacle::Entangled)?;
            operations.push(Operation::Nest { name: rival.attribute.clone(), block: inline });
            let removal = removed(&party.address).replace('\n', hcl::line_end(&standalone.file.text));
            edits.push(Edit::replacing(standalone.file, standalone.range, removal));
        }
        edits.first().ok_or(Obstacle::Silent)?;
        edits.push(editable.edit(operations)?);
        Ok(Remedy::new(edits).safe_only_if(false))
    }

    /// It is one plain resource beside its parent, that nothing refers to.
    fn can_move(&'s self, rule: &Rule, parent: &Party<'_>, party: &Party<'_>) -> bool {
        let Address { module, key, .. } = &party.address;
        let loaded = Follower::new(self).loaded(module).filter(|_| *module == parent.address.module && key.is_none());
        loaded.is_some_and(|loaded| {
            !self.is_referred_to(&loaded.module, &party.address.block()) && !self.may_close_circle(rule, &party.address)
        })
    }

    /// Whether, its link aside, it depends on a resource of its parent's type. Rules often stand alone for that reason.
    fn may_close_circle(&'s self, rule: &Rule, start: &Address) -> bool {
        let follower = Follower::new(self);
        let is_link = |name: &str| rule.relation.rivals.iter().any(|rival| rival.link[1] == name);
        let first: (Vec<ModuleStep>, String) = (start.module.clone(), start.block());
        let (mut pending, mut seen) = (vec![first.clone()], HashSet::default());
        while let Some(object) = pending.pop() {
            let (modules, address) = &object;
            let Some(block) = follower.loaded(modules).and_then(|it| it.module.blocks.get(address)) else {
                return true;
            };
            if rule.types.contains(&block.labels[0]) && block.kind == "resource" {
                return true;
            }
            let position = Position::new(modules, Holder::Block(block), None);
            for argument in arguments(block).into_iter().filter(|it| object != first || !is_link(&it.name)) {
                let objects = follower.ingredients_of(position.argument(argument)).objects;
                pending.extend(objects.into_iter().filter(|it| seen.insert(it.clone())));
            }
        }
        follower.is_cut_short()
    }

    /// The rival's own expressions and comments, under the parent's names. `None` if it sets what has no place there.
    fn inline_block(&self, rival: &Rival, parent: &Party<'_>, party: &Party<'_>, text: &str) -> Option<String> {
        let Owns::Block { fields, spread } = &rival.owns else { return None };
        let block: &Block = self.inputs.source?.block(&party.address).filter(|block| block.blocks.is_empty())?;
        let names: BTreeMap<_, _> = fields.iter().map(|(field, theirs)| (theirs, field)).collect();
        let example = &at(&parent.values, &rival.attribute)[0];
        // Only a number has no blank to stand for "not set".
        if fields.iter().any(|(field, theirs)| example[field].is_number() && !block.sets(theirs)) {
            return None;
        }
        let mut lines: Vec<_> = hcl::comments(text).into_iter().map(str::to_owned).collect();
        for name in block.attributes.iter().map(|attribute| &attribute.name) {
            if *name == rival.link[1] || rival.when.contains_key(name) {
                continue;
            }
            let field = names.get(name).copied().or(example.get(name).map(|_| name))?;
            let (written, is_one) = (hcl::written(text, name)?, party.values[name].is_string());
            let value = if is_one && spread.contains(field) { format!("[{written}]") } else { written.to_owned() };
            lines.push(format!("{field} = {value}"));
        }
        Some(literal::block(&rival.attribute, &lines.join("\n")))
    }
}

fn removed(address: &Address) -> String {
    literal::block(
        "removed",
        &format!("from = {}\n\n{}", address.block(), literal::block("lifecycle", "destroy = false")),
    )
}
