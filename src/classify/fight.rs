//! The facts of a fight: another resource in the plan writes to the same thing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::case::Case;
use super::context::Cx;
use crate::equivalence::empty::{is_empty, loosely};
use crate::equivalence::same_policy;
use crate::knowledge::{Owns, Rival, Rule, at};
use crate::plan::path::{AttrPath, Step};
use crate::plan::{Action, ChangeId, Mode};
use crate::source::eval::{Val, is_blank};

/// Resources with their planned values.
type Resources = Rc<Vec<(ChangeId, Value)>>;

#[derive(Default)]
pub(super) struct Memory {
    /// By type and attribute, then by the last segment of that attribute's value.
    surviving: RefCell<HashMap<(String, String), HashMap<String, Resources>>>,
    /// By resource, rule and contested path, which many leaves can share.
    fights: RefCell<HashMap<(ChangeId, String, AttrPath), Option<Fight>>>,
}

#[derive(Clone)]
pub(super) struct Fight {
    pub(super) rival: ChangeId,
    pub(super) path: AttrPath,
    /// The rival writes whatever value it likes, as an autoscaler does.
    pub(super) owns_anything: bool,
    /// The change removes only what rivals own, and adds nothing.
    pub(super) is_all_theirs: bool,
    /// `None` where the refresh found nothing changed.
    pub(super) last_apply: Option<LastApply>,
}

/// How what the last apply wrote stands to the live and the wanted value.
#[derive(Clone, Copy)]
pub(super) struct LastApply {
    /// The code still wants it.
    pub(super) is_wanted: bool,
    pub(super) is_live: bool,
    /// It held something that the change removes.
    pub(super) held_removed: bool,
}

/// The fight that a rule knows of at a changed path.
pub(super) fn over(cx: &Cx<'_>, case: &Case<'_, '_>, rule: &Rule, changed: &AttrPath) -> Option<Fight> {
    let is_over = |attribute: &str| attribute.starts_with(changed.root()) && changed.starts_with(&path_of(attribute));
    let rivals: Vec<_> = rule.relation.rivals.iter().filter(|it| is_over(&it.attribute)).collect();
    // A map is contested key by key, and anything else as a whole.
    let path = match rivals.first()? {
        Rival { owns: Owns::Entry { .. }, .. } => changed.clone(),
        rival => path_of(&rival.attribute),
    };
    let mut fights = cx.memos.fights.fights.borrow_mut();
    let key = (case.change, rule.id.clone(), path);
    fights.entry(key).or_insert_with_key(|(.., path)| weigh(cx, case, &rivals, path)).clone()
}

fn weigh(cx: &Cx<'_>, case: &Case<'_, '_>, rivals: &[&Rival], path: &AttrPath) -> Option<Fight> {
    let claims: Vec<_> = rivals.iter().filter_map(|rival| Claims::of(cx, case, rival, path)).collect();
    let first = claims.first().filter(|_| !case.values.unknown.touches(path))?;
    let parts = |whole: &Value| parts(path.get(whole), &first.rival.owns);
    let (live, wanted) = (parts(&case.values.before), parts(&case.values.after));
    let (live_set, wanted_set) = (Parts::of(&live), Parts::of(&wanted));
    let owner = |part: &Value| claims.iter().find_map(|claims| Some((claims.rival, claims.owner(part)?)));
    let removed: Vec<_> = live.iter().filter(|part| !wanted_set.has(part)).collect();
    let unconditional = || (first.rival.owns == Owns::Anything).then_some((first.rival, first.first));
    let (kind, rival) = removed.iter().find_map(|part| owner(part)).or_else(unconditional)?;

    let is_whole = matches!(kind.owns, Owns::Anything | Owns::Value(_));
    let last_apply = case.last_applied().map(parts).map(|applied| {
        let applied_set = Parts::of(&applied);
        let is_kept_or_theirs = |old| wanted_set.like(old).is_some() || (!is_whole && owner(old).is_some());
        LastApply {
            is_wanted: wanted.iter().all(|it| applied_set.like(it).is_some()) && applied.iter().all(is_kept_or_theirs),
            is_live: applied == live,
            held_removed: removed.iter().any(|part| applied_set.has(part)),
        }
    });
    let adds_nothing = is_whole || wanted.iter().all(|part| live_set.has(part));
    let is_all_theirs = adds_nothing && removed.iter().all(|part| owner(part).is_some());
    Some(Fight { rival, path: path.clone(), owns_anything: kind.owns == Owns::Anything, is_all_theirs, last_apply })
}

/// The resources of a type that exist and stay, and whose `attribute` may name `target`.
pub(super) fn surviving(cx: &Cx<'_>, kind: &str, attribute: &str, target: &Value) -> Resources {
    let build = || {
        let (mut index, mut seen) = (HashMap::<String, Resources>::default(), HashSet::default());
        for (change, resource) in cx.plan.changes().filter(|(_, it)| it.resource_type == kind) {
            let stays =
                resource.mode == Mode::Managed && matches!(resource.change.action, Action::NoOp | Action::Update);
            // Of identical resources, one speaks for all.
            if stays
                && seen.insert(resource.change.after.text())
                && let Ok(values) = resource.change.after.parse()
                && let Some(name) = last_segment(at(&values, attribute))
            {
                Rc::make_mut(index.entry(name).or_default()).push((change, values));
            }
        }
        index
    };
    let mut indexes = cx.memos.fights.surviving.borrow_mut();
    let index = indexes.entry((kind.to_owned(), attribute.to_owned())).or_insert_with(build);
    last_segment(target).and_then(|name| index.get(&name)).cloned().unwrap_or_default()
}

/// What the plan's rivals of one kind own of a resource.
struct Claims<'r> {
    rival: &'r Rival,
    first: ChangeId,
    owned: Parts<ChangeId>,
}

impl<'r> Claims<'r> {
    fn of(cx: &Cx<'_>, case: &Case<'_, '_>, rival: &'r Rival, path: &AttrPath) -> Option<Self> {
        let own = &case.values.before;
        let (mut first, mut owned) = (None, Parts::default());
        for kind in &rival.types {
            for (change, theirs) in surviving(cx, kind, &rival.link[1], at(own, &rival.link[0])).iter() {
                if *change != case.change && points_at(rival, theirs, own) {
                    first.get_or_insert(*change);
                    owned_by(&rival.owns, theirs, path).into_iter().for_each(|part| owned.add(part, *change));
                }
            }
        }
        Some(Self { rival, first: first?, owned })
    }

    fn owner(&self, part: &Value) -> Option<ChangeId> {
        match &self.rival.owns {
            Owns::Anything => Some(self.first),
            Owns::Block { fields, spread } => self.owned.like(&identity(part, fields, spread)),
            _ => self.owned.like(part),
        }
    }
}

fn owned_by(owns: &Owns, theirs: &Value, path: &AttrPath) -> Vec<Value> {
    match owns {
        Owns::Anything => Vec::new(),
        Owns::Value(attribute) => vec![loosely(at(theirs, attribute))],
        Owns::Item(attribute) => parts(at(theirs, attribute), owns),
        Owns::Entry { key, value } => {
            let is_theirs = matches!(path.0.last(), Some(Step::Key(name)) if at(theirs, key) == name);
            Vec::from_iter(is_theirs.then(|| at(theirs, value).clone()))
        }
        Owns::Block { fields, spread } => {
            let block: Value = fields.iter().map(|(field, attribute)| (field, at(theirs, attribute).clone())).collect();
            atoms(&block, spread).iter().map(|atom| identity(atom, fields, spread)).collect()
        }
    }
}

/// What of a block both owners state.
fn identity(block: &Value, fields: &BTreeMap<String, String>, spread: &[String]) -> Value {
    // Where a protocol has no ports, one side says 0 and the other -1.
    let plain = |value: &Value| if is_blank(value) || *value == -1 { Value::Null } else { value.clone() };
    fields.keys().chain(spread).map(|field| plain(&block[field])).collect()
}

/// Values to search among, each with a label.
struct Parts<T> {
    by_value: HashMap<Value, T>,
    documents: Vec<(String, T)>,
}

impl<T> Default for Parts<T> {
    fn default() -> Self {
        Self { by_value: HashMap::default(), documents: Vec::new() }
    }
}

impl Parts<()> {
    fn of(parts: &[Value]) -> Self {
        let mut all = Self::default();
        parts.iter().for_each(|part| all.add(part.clone(), ()));
        all
    }
}

impl<T: Copy> Parts<T> {
    fn add(&mut self, part: Value, label: T) {
        self.documents.extend(document(&part).map(|text| (text.to_owned(), label)));
        self.by_value.entry(part).or_insert(label);
    }

    fn has(&self, part: &Value) -> bool {
        self.by_value.contains_key(part)
    }

    /// The label of an equal value, or of a policy that means the same.
    fn like(&self, part: &Value) -> Option<T> {
        self.by_value.get(part).copied().or_else(|| {
            let policy = document(part)?;
            self.documents.iter().find(|(other, _)| same_policy(policy, other) == Some(true)).map(|(_, label)| *label)
        })
    }
}

fn document(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| text.trim_start().starts_with('{'))
}

/// The pieces of a value that can each have an owner.
fn parts(value: &Value, owns: &Owns) -> Vec<Value> {
    match (owns, value) {
        _ if is_empty(value) => Vec::new(),
        (Owns::Block { spread, .. }, Value::Array(blocks)) => {
            blocks.iter().flat_map(|block| atoms(block, spread)).collect()
        }
        (Owns::Item(_), Value::Array(items)) => items.iter().map(loosely).collect(),
        _ => vec![loosely(value)],
    }
}

/// A block, once for each value in its `spread` attributes: services merge rules that differ only there.
fn atoms(block: &Value, spread: &[String]) -> Vec<Value> {
    let set = block.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value));
    let (lists, shared): (BTreeMap<_, _>, BTreeMap<_, _>) = set.partition(|(name, _)| spread.contains(name));
    let with = |extra: Option<(&String, &Value)>| {
        shared
            .iter()
            .map(|(name, value)| (*name, *value))
            .chain(extra)
            .map(|(name, value)| (name, loosely(value)))
            .collect()
    };
    if lists.is_empty() {
        return vec![with(None)];
    }
    let values = lists.iter().flat_map(|(name, list)| {
        list.as_array().map_or(std::slice::from_ref(*list), Vec::as_slice).iter().map(|value| (*name, value))
    });
    values.map(|extra| with(Some(extra))).collect()
}

pub(super) fn path_of(dotted: &str) -> AttrPath {
    AttrPath(
        dotted.split('.').map(|step| step.parse().map_or_else(|_| Step::Key(step.to_owned()), Step::Index)).collect(),
    )
}

fn last_segment(name: &Value) -> Option<String> {
    name.as_str()?.rsplit(['/', ':']).next().filter(|segment| !segment.is_empty()).map(str::to_owned)
}

/// One side may hold an ARN or a path that ends in the other's name.
pub(super) fn points_at(rival: &Rival, theirs: &Value, own: &Value) -> bool {
    let ends_in = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|head| head.is_empty() || head.ends_with(['/', ':']))
    };
    let agree = |[mine, their]: &[String; 2]| {
        at(own, mine)
            .as_str()
            .zip(at(theirs, their).as_str())
            .is_some_and(|(one, other)| ends_in(one, other) || ends_in(other, one))
    };
    agree(&rival.link)
        && rival.also.iter().all(agree)
        && rival.when.iter().all(|(path, wanted)| Val::from(at(theirs, path)).text().as_deref() == Some(wanted))
}
