//! Edits a value where it is written: in a local, a variable's default, a variable file or a module call.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde_json::Value;

use super::follow::{End, Follower, Found, Hop, Position, Trail};
use super::hcl::{self, MOST_SPLICES, Operation};
use super::readers::{Meant, Reader};
use super::target::Target;
use super::workspace::Place;
use super::{Fixer, Obstacle, Remedy};
use crate::plan::ChangeId;
use crate::plan::address::Address;
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::{AttrPath, Step};
use crate::source::eval::{constant, is_blank};
use crate::source::syntax::Expr;

/// One edit that one instance needs.
pub(super) struct Wish<'s> {
    /// The instance's value that it is for.
    path: AttrPath,
    at: Position<'s>,
    via: Vec<Hop<'s>>,
    operation: Operation,
}

pub(super) type Wishes<'s> = Result<Vec<Wish<'s>>, Obstacle>;

impl<'s> Wish<'s> {
    pub(super) fn new(path: &AttrPath, End { at, via, .. }: End<'s>, operation: Operation) -> Self {
        Self { path: path.clone(), at, via, operation }
    }
}

/// A holder, and a route in it.
type Spot<'s> = (Place<'s>, AttrPath);

/// What all who lead to one spot want of it.
struct Demand<'s> {
    wish: Wish<'s>,
    is_disputed: bool,
    meant: Meant,
}

/// The wishes of all the blocks of a cause, since one local may feed them all.
pub(super) struct Upstream<'s> {
    fixer: &'s Fixer<'s>,
    demands: BTreeMap<Spot<'s>, Demand<'s>>,
    /// By the first noisy instance of each block.
    spots: HashMap<ChangeId, Result<BTreeSet<Spot<'s>>, Obstacle>>,
    made: RefCell<BTreeMap<Spot<'s>, Result<Remedy, Obstacle>>>,
}

impl<'s> Upstream<'s> {
    pub(super) fn new<'t, 'o: 't>(
        fixer: &'s Fixer<'s>,
        targets: impl IntoIterator<Item = &'t Target<'o>>,
        wishes: impl Fn(&Target<'_>, ChangeId, &Address) -> Wishes<'s>,
    ) -> Self {
        let mut upstream =
            Self { fixer, demands: BTreeMap::new(), spots: HashMap::default(), made: RefCell::default() };
        for target in targets {
            let spots = upstream.gather(target, &wishes);
            upstream.spots.insert(target.noisy[0].change, spots);
        }
        upstream
    }

    fn gather(
        &mut self,
        target: &Target<'_>,
        wishes: impl Fn(&Target<'_>, ChangeId, &Address) -> Wishes<'s>,
    ) -> Result<BTreeSet<Spot<'s>>, Obstacle> {
        let fixer = self.fixer;
        let address = |change: ChangeId| Address::parse(&fixer.inputs.plan[change].address).ok_or(Obstacle::Silent);
        let (mut all, mut paths, mut wished) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for finding in &target.noisy {
            let change = finding.change;
            if finding.leaves.iter().filter(|it| it.cause == Some(target.cause)).count() > MOST_SPLICES {
                return Err(Obstacle::TooLarge);
            }
            for wish in wishes(target, change, &address(change)?)? {
                let spot = fixer.spot(&wish.at).ok_or(Obstacle::Computed)?;
                paths.insert(wish.path.clone());
                wished.insert((change, spot.clone()));
                all.push((spot, wish));
            }
        }
        let spots: BTreeSet<_> = all.iter().map(|(spot, _)| spot.clone()).collect();
        let is_new = |spot: &&Spot<'_>| !self.demands.contains_key(*spot);
        if self.demands.len() + spots.iter().filter(is_new).count() > MOST_SPLICES || paths.len() > MOST_SPLICES {
            return Err(Obstacle::TooLarge);
        }
        // An instance that is content with the value must not lead to the same spot.
        for change in target.instances {
            let (address, followers) = (address(*change)?, [Follower::new(fixer), Follower::to_entries(fixer)]);
            let ends = paths.iter().flat_map(|path| followers.iter().flat_map(|it| it.path(&address, path).ends));
            let mut reached = ends.filter_map(|end| fixer.spot(&end.at));
            if reached.any(|spot| spots.contains(&spot) && !wished.contains(&(*change, spot))) {
                return Err(Obstacle::Shared);
            }
        }
        all.into_iter().for_each(|(spot, wish)| self.demand(spot, wish));
        Ok(spots)
    }

    fn demand(&mut self, spot: Spot<'s>, mut wish: Wish<'s>) {
        let (via, operation) = (std::mem::take(&mut wish.via), wish.operation.clone());
        let demand = self.demands.entry(spot).or_insert(Demand { wish, is_disputed: false, meant: Meant::default() });
        demand.is_disputed |= demand.wish.operation != operation;
        demand.meant.extend(&via);
        demand.wish.via.extend(via);
    }

    /// It is safe as far as other readers go.
    pub(super) fn remedy(&self, target: &Target<'_>) -> Result<Remedy, Obstacle> {
        let spots = self.spots.get(&target.noisy[0].change).ok_or(Obstacle::Silent)?.as_ref().map_err(Clone::clone)?;
        if spots.is_empty() {
            return Err(Obstacle::Silent);
        }
        let mut whole = Remedy::new(Vec::new());
        for spot in spots {
            let mut made = self.made.borrow_mut();
            let part = made.entry(spot.clone()).or_insert_with(|| self.make(&self.demands[spot])).clone()?;
            whole = whole.doubted(part.doubt);
            whole.edits.extend(part.edits);
        }
        Ok(whole)
    }

    fn make(&self, Demand { wish, is_disputed, meant }: &Demand<'s>) -> Result<Remedy, Obstacle> {
        if *is_disputed {
            return Err(Obstacle::Shared);
        }
        let edit = self.fixer.editable_at(&wish.at)?.edit(vec![wish.operation.clone()])?;
        let keeps_presence = match &wish.operation {
            Operation::Rewrite { live, planned, .. } => !is_blank(live) && !is_blank(planned),
            _ => true,
        };
        let doubt = match self.fixer.other_reader(&wish.via, meant, keeps_presence) {
            Some(Reader::Direct(reader)) => return Err(Obstacle::OtherReader(reader)),
            Some(Reader::Indirect(reader)) => Some(format!("`{reader}` reads the same value")),
            None => None,
        };
        Ok(Remedy::new(vec![edit]).doubted(doubt))
    }
}

impl<'s> Fixer<'s> {
    fn spot(&'s self, at: &Position<'s>) -> Option<Spot<'s>> {
        Some((self.holder_place(at.holder)?, at.route.clone()))
    }

    /// Edits that give an instance its live values at the paths.
    pub(super) fn mirror_wishes(&'s self, change: ChangeId, address: &Address, paths: &[AttrPath]) -> Wishes<'s> {
        let resource = &self.inputs.plan[change];
        let values = Values::of(&resource.change).map_err(|_| Obstacle::Silent)?;
        let (follower, mut wishes) = (Follower::new(self), Vec::new());
        for judged in self.leaves_at([change], paths).filter(|judged| judged.verdict.is_some()) {
            let Leaf { path, before, after, unknown, .. } = &judged.leaf;
            if self.secrets().guards(resource, &values, &judged.leaf) {
                return Err(Obstacle::Sensitive);
            }
            unknown.is_empty().then_some(()).ok_or(Obstacle::Computed)?;
            wishes.extend(self.rewriting(&follower, address, path, before, after)?);
        }
        Ok(wishes)
    }

    /// The whole value where it is written in one place, and else each part of it that differs.
    fn rewriting(
        &'s self,
        follower: &Follower<'s>,
        address: &Address,
        path: &AttrPath,
        live: &Value,
        planned: &Value,
    ) -> Wishes<'s> {
        if live.is_null() {
            return Ok(vec![self.dropping(address, path)?]);
        }
        let whole = self.writer_of(follower.path(address, path), planned).map(|end| {
            let operation =
                Operation::Rewrite { route: end.at.route.clone(), live: live.clone(), planned: planned.clone() };
            vec![Wish::new(path, end, operation)]
        });
        whole.or_else(|obstacle| {
            let parts = differing_parts(live, planned).filter(|_| !follower.is_cut_short()).ok_or(obstacle)?;
            let wishes = parts
                .into_iter()
                .map(|(step, live, planned)| self.rewriting(follower, address, &path.child(step), &live, &planned));
            Ok(wishes.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
        })
    }

    /// The one place in the user's own code that gives the planned value.
    fn writer_of(&'s self, trail: Trail<'s>, planned: &Value) -> Result<End<'s>, Obstacle> {
        let gives_it = |expr: &Expr| constant(expr).to_json().is_some_and(|value| hcl::alike(&value, planned));
        let is_candidate = |end: &End<'_>| match end.found {
            Found::Value(expr) | Found::Defaulted(expr) => gives_it(expr),
            Found::Missing => planned.is_null(),
            Found::Around(_) => false,
        };
        // Which of several is meant is told by value, so all of them must have one.
        let is_told = |end: &End<'_>| match end.found {
            Found::Value(expr) | Found::Defaulted(expr) => constant(expr).to_json().is_some(),
            Found::Missing => true,
            Found::Around(_) => false,
        };
        if trail.is_forked && (planned.is_null() || !trail.ends.iter().all(is_told)) {
            return Err(Obstacle::Computed);
        }
        // Where nothing is planned, a key that is missing comes before the `null` that stands in for it.
        let mut candidates: Vec<_> = trail.ends.into_iter().filter(is_candidate).collect();
        if candidates.iter().any(|end| matches!(end.found, Found::Missing)) {
            candidates.retain(|end| matches!(end.found, Found::Missing));
        }
        self.only_own(candidates)
    }

    /// Removes a map's key. It must be written once, or another entry would come to light.
    pub(super) fn dropping(&'s self, address: &Address, path: &AttrPath) -> Result<Wish<'s>, Obstacle> {
        let mut ends = Follower::to_entries(self).path(address, path).ends;
        ends.retain(|end| !matches!(end.found, Found::Missing));
        let is_entry = |end: &End<'_>| matches!(end.found, Found::Value(_)) && end.at.route.0.last() == path.0.last();
        if !path.is_map_entry() || ends.len() != 1 || !ends.iter().all(is_entry) {
            return Err(Obstacle::Computed);
        }
        let end = self.only_own(ends)?;
        let route = end.at.route.clone();
        Ok(Wish::new(path, end, Operation::Drop { route }))
    }

    fn only_own(&'s self, candidates: Vec<End<'s>>) -> Result<End<'s>, Obstacle> {
        let mut own = BTreeMap::<_, End<'s>>::new();
        let mut obstacle = Obstacle::Computed;
        for end in candidates {
            match (self.editable_at(&end.at), self.spot(&end.at)) {
                (Ok(_), Some(spot)) => match own.get_mut(&spot) {
                    Some(same) => same.via.extend(end.via),
                    None => drop(own.insert(spot, end)),
                },
                (Err(found), _) => obstacle = found,
                (Ok(_), None) => {}
            }
        }
        match (own.pop_first(), own.is_empty()) {
            (Some((_, end)), true) => Ok(end),
            (Some(_), false) => Err(Obstacle::Ambiguous),
            (None, _) => Err(obstacle),
        }
    }
}

/// Of a map, a JSON document, or a list whose items stay in place.
fn differing_parts(live: &Value, planned: &Value) -> Option<Vec<(Step, Value, Value)>> {
    let steps: Vec<_> = match (live, planned) {
        (Value::Object(old), Value::Object(new)) => {
            old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).cloned().map(Step::Key).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() && old.len() <= MOST_SPLICES => {
            let moves = old.iter().zip(new).any(|(was, now)| was != now && new.contains(was));
            (!moves).then(|| (0..old.len()).map(Step::Index).collect())?
        }
        (Value::String(old), Value::String(new)) => {
            let [old, new] = [old, new].map(|text| text.parse::<Value>().ok().filter(|it| !it.is_string()));
            return differing_parts(&old?, &new?);
        }
        _ => return None,
    };
    let parts = steps.into_iter().map(|step| (step.get(live).clone(), step.get(planned).clone(), step));
    let parts: Vec<_> = parts.filter(|(was, now, _)| was != now).map(|(was, now, step)| (step, was, now)).collect();
    (!parts.is_empty()).then_some(parts)
}
