//! The values of names: variables, locals, module outputs, resources and the instance itself.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::Source;
use super::eval::{Budget, Entries, Environment, Evaluator, Mark, Val, constant, convert};
use super::graph::{Graph, Instance, ModuleInstance, Place};
use super::resolve::{Def, resolve};
use super::syntax::Block;
use crate::plan::Plan;
use crate::plan::address::{Key, ModuleStep};

const STEPS_FOR_ANY_PLAN: usize = 3_000_000;
const STEPS_PER_RESOURCE: usize = 2_000;
const MOST_INSTANCES: usize = 10_000;
const VARIABLE_PARTS: [&str; 9] =
    ["const", "default", "deprecated", "description", "ephemeral", "nullable", "sensitive", "type", "validation"];
const OUTPUT_PARTS: [&str; 8] =
    ["depends_on", "deprecated", "description", "ephemeral", "precondition", "sensitive", "type", "value"];

/// Evaluates expressions where they stand.
#[derive(Clone, Copy)]
pub(crate) struct Names<'n, 'e> {
    pub(crate) plan: &'e Plan,
    pub(crate) source: Option<&'e Source>,
    pub(crate) graph: &'n Graph<'e>,
    pub(crate) objects: &'n dyn Objects,
    pub(crate) memory: &'n Memory,
}

/// What resources, data sources and root variables are taken to be. `None` is unknown.
pub(crate) trait Objects {
    fn object(&self, instance: Instance) -> Option<Val>;

    fn variable(&self, name: &str) -> Option<Val>;

    /// Whether the plan's instances of a block are the ones to take.
    fn has_instances_of(&self, _scope: &Rc<ModuleInstance<'_>>, _block: &str) -> bool {
        true
    }
}

/// What has been worked out with one kind of `Objects`.
pub(crate) struct Memory {
    pub(crate) budget: Budget,
    /// By module instance and name.
    named: RefCell<HashMap<(usize, String), Val>>,
    files_read: RefCell<BTreeSet<String>>,
}

impl Memory {
    pub(crate) fn new(steps: usize) -> Self {
        Self { budget: Budget::new(steps), named: RefCell::default(), files_read: RefCell::default() }
    }

    pub(crate) fn for_plan(plan: &Plan) -> Self {
        Self::new(STEPS_FOR_ANY_PLAN + STEPS_PER_RESOURCE * plan.changes.len())
    }

    /// The paths that were given to `file()` and its kin.
    pub(crate) fn into_files_read(self) -> BTreeSet<String> {
        self.files_read.into_inner()
    }
}

/// Objects as the plan has them, with holes where it does not know.
impl Objects for Plan {
    fn object(&self, instance: Instance) -> Option<Val> {
        Some(match instance {
            Instance::Change(change) if !self.from_text => {
                let change = &self[change].change;
                Val::planned(&change.after.parse().ok()?, &change.after_unknown.mask())
                    .marked(&change.after_sensitive.mask(), Mark::Sensitive)
            }
            Instance::Change(_) => Val::unknown(),
            Instance::Lookup(lookup) => Val::from(&self[lookup].values.parse().ok()?)
                .marked(&self[lookup].sensitive_values.mask(), Mark::Sensitive)
                .with(&[Mark::Read { lookup }]),
        })
    }

    fn variable(&self, name: &str) -> Option<Val> {
        self.variables.get(name).map(Val::literal)
    }
}

/// Where an expression stands: a module instance, and perhaps one instance of a block in it.
struct Position<'p, 'e> {
    names: Names<'p, 'e>,
    scope: &'p Rc<ModuleInstance<'e>>,
    instance: Option<(&'p str, &'p Key)>,
}

impl Environment for Position<'_, '_> {
    fn resolve(&self, root: &str, keys: &[Val]) -> (Val, usize) {
        let Self { names, scope, instance } = *self;
        let [first, second] = [0, 1].map(|at| keys.get(at).and_then(Val::text));
        let written: Vec<_> =
            [Some(root), first.as_deref(), second.as_deref()].into_iter().map_while(|it| it).collect();
        let (def, used) = resolve(&scope.call.module, &written);
        let value = match (def, instance) {
            (Def::Local(name, Some(local)), _) => {
                names.remembered(scope, ["local.", name].concat(), || names.within(scope, |it| it.eval(&local.value)))
            }
            (Def::Variable(name, Some(declared)), _) => names.variable(scope, name, declared),
            (Def::Call(name, Some(call)), _) => return names.module(scope, name, call, &keys[1..]),
            (Def::Object(address), _) => names.instances(scope, &address),
            (Def::InstanceKey, Some((_, key))) => key_value(key),
            (Def::InstanceValue, Some((block, key))) => names.element(scope, block, key),
            (Def::ModuleFolder, _) => scope.call.folder.map_or_else(Val::unknown, Val::from),
            (Def::RootFolder, _) => ".".into(),
            (Def::Ephemeral, _) => Val::unknown().with(&[Mark::Sensitive]),
            _ => Val::unknown(),
        };
        (value, used - 1)
    }

    fn read_file(&self, path: &str) -> Option<String> {
        self.names.memory.files_read.borrow_mut().insert(path.to_owned());
        self.names.source?.read_file(path)
    }

    fn budget(&self) -> &Budget {
        &self.names.memory.budget
    }
}

impl<'e> Names<'_, 'e> {
    /// Evaluates inside one instance of a block.
    pub(crate) fn at<T>(&self, place: &Place<'e>, work: impl FnOnce(&mut Evaluator<'_>) -> T) -> T {
        let instance = place.key.as_ref().map(|key| (place.address.as_str(), key));
        work(&mut Evaluator::new(&Position { names: *self, scope: &place.scope, instance }))
    }

    /// Evaluates in a module instance, outside any block's instance.
    pub(crate) fn within<T>(&self, scope: &Rc<ModuleInstance<'e>>, work: impl FnOnce(&mut Evaluator<'_>) -> T) -> T {
        work(&mut Evaluator::new(&Position { names: *self, scope, instance: None }))
    }

    pub(crate) fn evaluate(&self, scope: &Rc<ModuleInstance<'e>>, block: &Block, argument: &str) -> Val {
        self.within(scope, |evaluator| evaluator.argument(block, argument))
    }

    /// An argument as its block spells it.
    pub(crate) fn written(&self, place: &Place<'e>, name: &str) -> Option<Val> {
        let block = place.block().filter(|block| block.sets(name))?;
        let value = self.at(place, |evaluator| evaluator.argument(block, name));
        // The plan's summary omits any dynamic blocks beside the ones that it lists.
        let may_be_incomplete = place.scope.call.module.summary && block.attribute(name).is_none();
        Some(if may_be_incomplete { value.with(&[Mark::Summarised]) } else { value })
    }

    /// Works a name out once. While that is under way it is unknown, which ends a circle of references.
    pub(crate) fn remembered(&self, scope: &ModuleInstance<'_>, name: String, work: impl FnOnce() -> Val) -> Val {
        let (key, named) = ((scope.id, name), &self.memory.named);
        if let Some(known) = named.borrow().get(&key) {
            return known.clone();
        }
        named.borrow_mut().insert(key.clone(), Val::unknown());
        let Some(value) = self.memory.budget.deeper(work) else {
            // Asked for from less deep, it may yet be worked out.
            named.borrow_mut().remove(&key);
            return Val::abandoned();
        };
        // Terraform would have stopped at an error here, so it is ours, and not one for `try` to catch.
        let value = if value.is_error() { Val::unknown().derived_from([&value]) } else { value };
        self.memory.budget.keep(&value);
        named.borrow_mut().insert(key, value.clone());
        value
    }

    /// One object, a list of them under `count`, or a map under `for_each`.
    fn instances(&self, scope: &Rc<ModuleInstance<'e>>, address: &str) -> Val {
        self.remembered(scope, address.to_owned(), || {
            let instances = self.graph.instances(scope, address);
            let object = |instance: &Instance| self.objects.object(*instance).unwrap_or_else(Val::unknown);
            // Each under a name of its own, so that the budget can end a list that is too large to build.
            let numbered = instances.iter().enumerate();
            let objects =
                numbered.map(|(at, (_, it))| self.remembered(scope, format!("{address} {at}"), || object(it)));
            let lists_all = !(self.plan.from_text || self.plan.partial || self.plan.errored);
            let repeats_by = |argument| lists_all && scope.block(address).is_some_and(|block| block.sets(argument));
            let is_numbered = || instances.iter().enumerate().all(|(at, (key, _))| *key == Some(Key::Index(at)));
            match instances {
                _ if !self.objects.has_instances_of(scope, address) => Val::unknown(),
                [(None, only)] => object(only),
                _ if repeats_by("count") && is_numbered() => Val::tuple(objects),
                _ if repeats_by("for_each") => {
                    let entries = instances.iter().zip(objects).map(|((key, _), object)| match key {
                        Some(Key::Name(name)) => Some((name.clone(), object)),
                        _ => None,
                    });
                    entries.collect::<Option<Entries>>().map_or_else(Val::unknown, Val::object)
                }
                _ => Val::unknown().derived_from(&objects.collect::<Vec<_>>()),
            }
        })
    }

    fn variable(&self, scope: &Rc<ModuleInstance<'e>>, name: &str, declared: &Block) -> Val {
        self.remembered(scope, ["var.", name].concat(), || {
            let given = match scope.call_place() {
                // Files, flags and the environment all outrank the default; only the plan knows which won.
                None => Some(self.objects.variable(name).unwrap_or_else(Val::unknown)),
                Some(call) if call.block().is_some() => self.written(&call, name),
                Some(_) => Some(Val::unknown()),
            };
            as_declared(or_default(given, declared), declared, &VARIABLE_PARTS)
        })
    }

    /// The keys of a block's instances, where they are certain.
    pub(crate) fn keys(&self, scope: &Rc<ModuleInstance<'e>>, address: &str) -> Option<Vec<Option<Key>>> {
        let block = scope.block(address)?;
        if block.sets("count") {
            let count = self.count(scope, address).filter(|count| *count <= MOST_INSTANCES)?;
            Some((0..count).map(|at| Some(Key::Index(at))).collect())
        } else if block.sets("for_each") {
            let names = instance_names(certain(&self.repetition(scope, address, "for_each"))?)?;
            Some(names.into_iter().map(|name| Some(Key::Name(name))).collect())
        } else {
            Some(Vec::from_iter(self.is_enabled(scope, block)?.then_some(None)))
        }
    }

    /// Whether a block has the instance with this key, where that is certain.
    pub(crate) fn has_instance(
        &self,
        scope: &Rc<ModuleInstance<'e>>,
        address: &str,
        key: Option<&Key>,
    ) -> Option<bool> {
        let block = scope.block(address)?;
        match key {
            Some(Key::Index(at)) if block.sets("count") => Some(*at < self.count(scope, address)?),
            Some(Key::Name(name)) if block.sets("for_each") => {
                let collection = self.repetition(scope, address, "for_each");
                match certain(&collection)?.entries() {
                    Some(entries) => Some(entries.contains_key(name)),
                    None => Some(instance_names(&collection)?.contains(name)),
                }
            }
            None if !block.sets("count") && !block.sets("for_each") => self.is_enabled(scope, block),
            _ => Some(false),
        }
    }

    fn count(&self, scope: &Rc<ModuleInstance<'e>>, address: &str) -> Option<usize> {
        certain(&self.repetition(scope, address, "count"))?.integer()?.try_into().ok()
    }

    pub(crate) fn repetition(&self, scope: &Rc<ModuleInstance<'e>>, block: &str, argument: &str) -> Val {
        self.remembered(scope, [argument, block].join(" "), || {
            scope.block(block).map_or_else(Val::unknown, |block| self.evaluate(scope, block, argument))
        })
    }

    fn element(&self, scope: &Rc<ModuleInstance<'e>>, block: &str, key: &Key) -> Val {
        let collection = self.repetition(scope, block, "for_each");
        // A set's elements are its keys.
        let element = if collection.items().is_some() { key_value(key) } else { collection.get(&key_value(key)) };
        if element.is_error() { Val::unknown().derived_from([&collection]) } else { element }
    }

    /// One output is evaluated alone where it is named, since modules may feed each other.
    fn module(&self, scope: &Rc<ModuleInstance<'e>>, name: &str, call: &Block, keys: &[Val]) -> (Val, usize) {
        let address = format!("module.{name}");
        let enter = |key| self.graph.enter(scope, ModuleStep { name: name.to_owned(), key });
        let select = |instance: Rc<ModuleInstance<'e>>, used: usize| match keys.get(used).and_then(Val::text) {
            Some(output) => (self.output(&instance, &output), used + 2),
            None => (self.outputs(&instance), used + 1),
        };
        if call.sets("count") {
            let count = self.repetition(scope, &address, "count");
            let Some(length) = self.count(scope, &address) else {
                return self.any_instance(keys.first().and_then(index).map(|at| select(enter(Some(at)), 1)), &count);
            };
            return match keys.first().and_then(index) {
                Some(Key::Index(at)) if at < length => select(enter(Some(Key::Index(at))), 1),
                _ => (
                    self.each_instance((0..length).map(|at| enter(Some(Key::Index(at)))))
                        .map_or_else(Val::abandoned, Val::tuple),
                    1,
                ),
            };
        }
        if !call.sets("for_each") {
            return match self.is_enabled(scope, call) {
                Some(true) => select(enter(None), 0),
                Some(false) => (Val::null(), 1),
                None => self.any_instance(Some(select(enter(None), 0)), &Val::unknown()),
            };
        }
        let collection = self.repetition(scope, &address, "for_each");
        let wanted = keys.first().and_then(Val::text).map(|name| name.to_string());
        let named = |name: String| select(enter(Some(Key::Name(name))), 1);
        if let Some(name) =
            wanted.clone().filter(|name| collection.entries().is_some_and(|entries| entries.contains_key(name)))
        {
            return named(name);
        }
        let Some(names) = certain(&collection).and_then(instance_names) else {
            return self.any_instance(wanted.map(named), &collection);
        };
        if let Some(name) = wanted.filter(|name| names.contains(name)) {
            return named(name);
        }
        let instances = self.each_instance(names.iter().map(|name| enter(Some(Key::Name(name.clone())))));
        (instances.map_or_else(Val::abandoned, |values| Val::object(names.into_iter().zip(values).collect())), 1)
    }

    /// OpenTofu's `enabled` makes a block null. `None` where that, or a call's block that we do not know, leaves it open.
    fn is_enabled(&self, scope: &Rc<ModuleInstance<'e>>, block: &Block) -> Option<bool> {
        let is_understood = |inner: &Block| inner.kind == "lifecycle" && has_only(inner, &["enabled"]);
        if block.kind == "module" && !block.blocks.iter().all(is_understood) {
            return None;
        }
        match block.nested("lifecycle").find(|lifecycle| lifecycle.sets("enabled")) {
            Some(lifecycle) => certain(&self.evaluate(scope, lifecycle, "enabled"))?.boolean(),
            None => Some(true),
        }
    }

    /// An instance that may not exist still tells what the value would depend on.
    fn any_instance(&self, selected: Option<(Val, usize)>, repetition: &Val) -> (Val, usize) {
        selected.map_or_else(
            || (Val::unknown().derived_from([repetition]), 1),
            |(value, used)| (value.with(&[Mark::Guess]), used),
        )
    }

    fn each_instance(&self, instances: impl Iterator<Item = Rc<ModuleInstance<'e>>>) -> Option<Vec<Val>> {
        instances
            .enumerate()
            .map(|(at, instance)| self.memory.budget.deeper(|| self.outputs(&instance)).filter(|_| at < MOST_INSTANCES))
            .collect()
    }

    fn outputs(&self, scope: &Rc<ModuleInstance<'e>>) -> Val {
        self.remembered(scope, "outputs".to_owned(), || {
            let names = scope.call.module.blocks.keys().filter_map(|address| address.strip_prefix("output."));
            let outputs: Entries = names.map(|name| (name.to_owned(), self.output(scope, name))).collect();
            if outputs.is_empty() { Val::unknown() } else { Val::object(outputs) }
        })
    }

    fn output(&self, scope: &Rc<ModuleInstance<'e>>, name: &str) -> Val {
        let address = format!("output.{name}");
        self.remembered(scope, address.clone(), || {
            scope.block(&address).map_or_else(Val::unknown, |block| {
                as_declared(self.evaluate(scope, block, "value"), block, &OUTPUT_PARTS)
            })
        })
    }
}

fn or_default(given: Option<Val>, declared: &Block) -> Val {
    let takes_null = declared.value("nullable").is_none_or(|nullable| constant(nullable).boolean() != Some(false));
    match given {
        Some(value) if takes_null || !value.is_null() => value,
        _ => declared.value("default").map_or_else(Val::unknown, constant).derived_from(&given),
    }
}

/// A variable's or an output's value, with its type and marks. A part that we do not know could alter it.
fn as_declared(value: Val, declared: &Block, known_parts: &[&str]) -> Val {
    let value = declared.value("type").map_or_else(|| value.clone(), |kind| convert(&value, kind));
    value.with(secrecy(declared)).with(if has_only(declared, known_parts) { &[] } else { &[Mark::Guess] })
}

fn has_only(block: &Block, parts: &[&str]) -> bool {
    let mut names = block.attributes.iter().map(|it| &it.name).chain(block.blocks.iter().map(|it| &it.kind));
    names.all(|name| parts.contains(&name.as_str()))
}

/// The keys that a `for_each` gives: a map's, or a set's elements.
fn instance_names(collection: &Val) -> Option<Vec<String>> {
    match collection.items() {
        Some(items) => items.iter().map(|item| Some(item.text()?.to_string())).collect(),
        None => Some(collection.entries()?.keys().cloned().collect()),
    }
}

fn key_value(key: &Key) -> Val {
    match key {
        Key::Index(index) => (*index).into(),
        Key::Name(name) => name.as_str().into(),
    }
}

fn index(key: &Val) -> Option<Key> {
    Some(Key::Index(key.integer()?.try_into().ok()?))
}

fn certain(value: &Val) -> Option<&Val> {
    (!value.own_marks().iter().any(|mark| matches!(mark, Mark::Summarised | Mark::Guess))).then_some(value)
}

fn secrecy(block: &Block) -> &'static [Mark] {
    let is_set = |name| block.value(name).is_some_and(|flag| constant(flag).boolean() != Some(false));
    if is_set("sensitive") || is_set("ephemeral") { &[Mark::Sensitive] } else { &[] }
}
