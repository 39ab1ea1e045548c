//! Takes the fingerprint of a plan.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::digest::{Key, Stamp, digest, path_id};
use super::unknowns::{Inputs, Unknowns};
use super::{Act, Doubt, Entry, Part, Print, Snapshot};
use crate::plan::leaves::{Leaf, Values};
use crate::plan::path::{AttrPath, Mask};
use crate::plan::{Action, Change, ChangeId, Invocation, Plan, ResourceChange};
use crate::redact::Secrets;
use crate::source::Source;
use crate::verdict::Hazard;

/// The groups that prints are folded into, where history has no use for them one by one.
pub(super) const KNOWN: &str = "(known)";
const COMPUTED: &str = "(computed)";
const CONFIGURED: &str = "(configured)";

/// What the classifier says of one change.
#[derive(Default)]
pub(crate) struct Judgement {
    /// All of it is proven or accepted noise.
    pub(crate) is_noise: bool,
    /// The values that are.
    pub(crate) noise: Mask,
    /// Unknowns that only follow such values. They are noise too, where the provider computes them.
    pub(crate) followers: Mask,
    /// A value is marked, or evaluation found a secret in it.
    pub(crate) has_secret: bool,
    pub(crate) hazards: BTreeSet<Hazard>,
}

#[derive(Clone, Copy)]
pub(crate) struct Camera<'c> {
    pub(crate) plan: &'c Plan,
    pub(crate) secrets: &'c Secrets,
    pub(crate) key: Option<&'c Key>,
    /// Every value counts as a secret.
    pub(crate) no_values: bool,
    pub(crate) source: Option<&'c Source>,
    /// False where the source may be a later one than the plan was made from.
    pub(crate) is_own_source: bool,
}

impl<'c> Camera<'c> {
    /// Without source: enough for history.
    pub(crate) fn new(plan: &'c Plan, secrets: &'c Secrets, key: Option<&'c Key>) -> Self {
        Self { plan, secrets, key, no_values: false, source: None, is_own_source: false }
    }

    pub(crate) fn take(self, judgements: &HashMap<ChangeId, Judgement>) -> Snapshot {
        let (plan, unknowns, unjudged) = (self.plan, Unknowns::new(self), Judgement::default());
        let mut entries = Vec::new();
        for (change, resource) in plan.changes().filter(|(_, resource)| resource.is_pending()) {
            let part = if resource.deposed.is_some() { Part::Deposed } else { Part::Change };
            let judgement = judgements.get(&change).unwrap_or(&unjudged);
            let mut entry = self.resource(resource, part, judgement, &|path| unknowns.of_resource(change, path));
            let provisioners = unknowns.provisioners(change).filter(|_| resource.change.action != Action::Update);
            entry
                .prints
                .extend(provisioners.map(|it| Print { is_noise: entry.is_noise, ..self.fact("provisioner", it) }));
            entries.push(entry);
        }
        // A refresh-only plan lists no change at all, not even `no-op`.
        let refreshed = if plan.changes.is_empty() { &plan.drift[..] } else { &[] };
        entries.extend(refreshed.iter().map(|it| self.resource(it, Part::Refresh, &unjudged, &|_| None)));
        entries.extend(plan.changes.iter().chain(refreshed).flat_map(|resource| self.arrivals(resource)));
        let outputs = plan.outputs.iter().filter(|(_, change)| change.action != Action::NoOp);
        entries.extend(outputs.map(|(name, change)| self.output(name, change, &unknowns)));
        entries.extend(plan.invocations.iter().map(|invocation| self.invocation(invocation)));

        entries.iter_mut().for_each(|entry| entry.prints.sort());
        entries.sort_by(|one, other| {
            (&one.address, one.part, &one.prints).cmp(&(&other.address, other.part, &other.prints))
        });
        let doubt = plan.errored.then_some(Doubt::Errored).or(plan.from_text.then_some(Doubt::TextPlan));
        Snapshot { doubt, key: self.key.map(Key::id), entries }
    }

    /// `inputs` says what an unknown is made from, unless the provider computes it.
    pub(super) fn resource(
        self,
        resource: &ResourceChange,
        part: Part,
        judgement: &Judgement,
        inputs: &dyn Fn(&AttrPath) -> Option<Inputs>,
    ) -> Entry {
        let mut entry = self.entry(&resource.address, part, &resource.change.action);
        entry.is_tainted = is_tainted(resource);
        entry.prints.extend(resource.deposed.as_deref().map(|key| self.fact("deposed", key.into())));
        let Ok(values) = Values::of(&resource.change) else { return entry.unreadable() };
        (entry.is_noise, entry.hazards) = (judgement.is_noise, judgement.hazards.clone());

        let guard = self.secrets.guard(resource, &values);
        let is_whole = matches!(entry.action, Act::Create | Act::Delete | Act::Forget);
        let mut groups = BTreeMap::<_, Vec<Print>>::new();
        let leaves = values.leaves();
        // Any value that changes beside a secret may be a hash of it.
        let is_secret = judgement.has_secret
            || leaves.iter().any(|leaf| guard.hides(leaf) || self.secrets.exposes(&leaf.path, &leaf.after));
        for leaf in leaves {
            let inputs = (!leaf.unknown.is_empty()).then(|| inputs(&leaf.path));
            let group = match &inputs {
                None => KNOWN,
                Some(None | Some(Inputs { doubt: Some(Doubt::NoSource), .. })) => COMPUTED,
                Some(Some(_)) => CONFIGURED,
            };
            let is_noise = judgement.is_noise
                || judgement.noise.covers(&leaf.path)
                || group == COMPUTED && judgement.followers.covers(&leaf.path);
            let print = Print { is_noise, ..self.leaf(&leaf, is_secret, inputs.flatten().unwrap_or_default()) };
            if is_whole || group == COMPUTED {
                groups.entry((group, print.is_secret, is_noise)).or_default().push(print);
            } else {
                entry.prints.push(print);
            }
        }
        entry.prints.extend(groups.into_iter().map(|((name, ..), prints)| fold(name, &prints)));
        entry
    }

    /// The move and the import of a resource, which count whatever its change is.
    fn arrivals(self, resource: &ResourceChange) -> impl Iterator<Item = Entry> {
        let from = resource.previous_address.as_deref().filter(|from| *from != resource.address).map(Value::from);
        let arrivals = [(Part::Move, from), (Part::Import, resource.change.importing.clone())];
        arrivals.into_iter().filter_map(move |(part, from)| {
            let print = self.fact("from", from?);
            let mut entry = self.entry(&resource.address, part, &Action::Update);
            entry.prints.push(print);
            Some(entry)
        })
    }

    fn output(self, name: &str, change: &Change, unknowns: &Unknowns<'_>) -> Entry {
        let mut entry = self.entry(&format!("output.{name}"), Part::Output, &change.action);
        let Ok(values) = Values::of(change) else { return entry.unreadable() };
        let leaf = Leaf { path: AttrPath::attribute(name), ..values.leaf(&AttrPath::default()) };
        let is_secret = !self.secrets.of_output(self.plan, name, change).is_empty() || self.is_masked(&leaf);
        let inputs = if leaf.unknown.is_empty() { Inputs::default() } else { unknowns.of_output(name) };
        entry.prints.push(self.leaf(&leaf, is_secret, inputs));
        entry
    }

    fn invocation(self, invocation: &Invocation) -> Entry {
        let mut entry = self.entry(&invocation.address, Part::Invocation, &Action::Create);
        let Ok(values) = Values::of(&invocation.config) else { return entry.unreadable() };
        let leaf = values.leaf(&AttrPath::default());
        let inputs = Inputs { doubt: (!leaf.unknown.is_empty()).then_some(Doubt::Input), ..Inputs::default() };
        let is_secret = !leaf.sensitive.is_empty() || self.is_masked(&leaf);
        entry.prints.extend([self.leaf(&leaf, is_secret, inputs), self.fact("trigger", json!(invocation.trigger))]);
        entry
    }

    fn entry(self, address: &str, part: Part, action: &Action) -> Entry {
        let (shown, mut prints) = (self.secrets.address(address), Vec::new());
        if shown != address {
            prints.push(self.leaf(&stated("address", address.into()), true, Inputs::default()));
        }
        let action = match action {
            Action::Create => Act::Create,
            Action::Update => Act::Update,
            Action::Replace { create_first: false } => Act::Replace,
            Action::Replace { create_first: true } => Act::ReplaceCreatingFirst,
            Action::Delete => Act::Delete,
            Action::Forget => Act::Forget,
            other => {
                prints.push(self.fact("action", format!("{other:?}").into()));
                Act::Other
            }
        };
        Entry { address: shown, part, action, is_noise: false, is_tainted: false, hazards: BTreeSet::new(), prints }
    }

    /// Something about a change that is not one of its values.
    fn fact(self, name: &str, value: Value) -> Print {
        let leaf = stated(name, value);
        self.leaf(&leaf, self.is_masked(&leaf), Inputs::default())
    }

    fn is_masked(self, leaf: &Leaf) -> bool {
        [&leaf.before, &leaf.after].into_iter().any(|side| self.secrets.exposes(&leaf.path, side))
    }

    fn leaf(self, leaf: &Leaf, is_secret: bool, inputs: Inputs) -> Print {
        let is_secret = is_secret || self.no_values || inputs.is_secret;
        let stamp = if is_secret {
            self.key.map(|key| Stamp::secret(&leaf.path, key))
        } else {
            Some(Stamp::public(&leaf.path))
        };
        let (path, before, after) = match stamp {
            None => (path_id(leaf.path.root()), 0, 0),
            Some(stamp) if leaf.unknown.is_empty() => stamp.diff(&leaf.before, &leaf.after),
            Some(stamp) => {
                let unknown: Vec<_> = leaf.unknown.paths().iter().map(|path| &path.0).collect();
                stamp.diff(&leaf.before, &json!({"\0known": leaf.after, "unknown": unknown, "inputs": inputs.digest}))
            }
        };
        Print { path, before, after, is_secret, is_noise: false, doubt: inputs.doubt }
    }
}

impl Entry {
    fn unreadable(mut self) -> Self {
        let doubt = Some(Doubt::Unreadable);
        self.prints.push(Print { path: 0, before: 0, after: 0, is_secret: false, is_noise: false, doubt });
        self
    }
}

pub(super) fn is_tainted(resource: &ResourceChange) -> bool {
    resource.action_reason.as_deref() == Some("replace_because_tainted")
}

fn stated(name: &str, value: Value) -> Leaf {
    Leaf { path: AttrPath::attribute(&format!("({name})")), after: value, ..Leaf::default() }
}

/// One print for several that are alike in being secret and in being noise.
fn fold(name: &str, prints: &[Print]) -> Print {
    let parts = prints.iter().flat_map(|it| [it.path.into(), it.before.into(), it.after].map(u64::to_be_bytes));
    let doubt = prints.iter().filter_map(|print| print.doubt).max();
    let name = if prints[0].is_secret { format!("{name} secret") } else { name.to_owned() };
    Print { path: path_id(&name), before: 0, after: digest(parts), doubt, ..prints[0] }
}
