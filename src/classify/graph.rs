//! Where each resource is: its module instance, and the block that declares it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use crate::plan::address::{self, Address, Key, ModuleStep};
use crate::plan::configuration::{ModuleConfig, ResourceConfig};
use crate::plan::{Action, Plan};
use crate::source::module::Module;
use crate::source::syntax::Block;
use crate::source::{Source, summary};

/// A module as it is called, whatever the instance.
pub(super) struct Call<'e> {
    pub(super) names: Vec<String>,
    /// From the source if that can be trusted, or else from the plan's summary.
    pub(super) module: Rc<Module>,
    pub(super) folder: Option<&'e str>,
    config: Option<&'e ModuleConfig<'e>>,
    resources: OnceCell<HashMap<&'e str, &'e ResourceConfig<'e>>>,
}

/// One instance of a module.
pub(super) struct Scope<'e> {
    pub(super) id: usize,
    pub(super) parent: Option<(Rc<Scope<'e>>, ModuleStep)>,
    pub(super) call: Rc<Call<'e>>,
}

impl<'e> Scope<'e> {
    /// This scope, then each that encloses it.
    pub(super) fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref().map(|(parent, _)| parent))
    }

    pub(super) fn block(&self, address: &str) -> Option<&Block> {
        self.call.module.blocks.get(address)
    }

    /// A block's address from the root, with no instance keys.
    pub(super) fn qualified(&self, block: &str) -> String {
        address::qualified(self.call.names.iter().map(String::as_str), block)
    }
}

pub(super) struct Place<'e> {
    pub(super) scope: Rc<Scope<'e>>,
    /// The block's address inside its module.
    pub(super) address: String,
    pub(super) key: Option<Key>,
}

impl<'e> Place<'e> {
    pub(super) fn block(&self) -> Option<&Block> {
        self.scope.block(&self.address)
    }

    pub(super) fn config(&self) -> Option<&'e ResourceConfig<'e>> {
        let call = &self.scope.call;
        let index = || call.config.iter().flat_map(|it| &it.resources).map(|it| (it.address.as_str(), it)).collect();
        call.resources.get_or_init(index).get(self.address.as_str()).copied()
    }

    pub(super) fn qualified(&self) -> String {
        self.scope.qualified(&self.address)
    }
}

/// Indexes the plan's changes, or its look-ups.
#[derive(Clone, Copy)]
pub(super) enum Instance {
    Change(usize),
    Lookup(usize),
}

type Instances = Vec<(Option<Key>, Instance)>;

pub(super) struct Graph<'e> {
    source: Option<&'e Source>,
    root: Rc<Scope<'e>>,
    /// The start of the last address, and the scope that it names. A plan lists a module's resources together.
    latest: (&'e str, Rc<Scope<'e>>),
    scopes: RefCell<HashMap<(usize, ModuleStep), Rc<Scope<'e>>>>,
    calls: RefCell<HashMap<Vec<String>, Rc<Call<'e>>>>,
    pub(super) changes: Vec<Option<Place<'e>>>,
    pub(super) lookups: Vec<Option<Place<'e>>>,
    /// The instances that will exist after the apply, by scope and block.
    instances: HashMap<usize, HashMap<String, Instances>>,
}

impl<'e> Graph<'e> {
    const DEEPEST_MODULE: usize = 64;

    pub(super) fn new(plan: &'e Plan<'e>, source: Option<&'e Source>) -> Self {
        let call = Rc::new(describe(Vec::new(), Some(&plan.configuration.root_module), source));
        let root = Rc::new(Scope { id: 0, parent: None, call });
        let mut graph = Self {
            source,
            latest: ("", Rc::clone(&root)),
            root,
            scopes: RefCell::default(),
            calls: RefCell::default(),
            changes: Vec::with_capacity(plan.changes.len()),
            lookups: Vec::new(),
            instances: HashMap::default(),
        };
        for (change, resource) in plan.changes.iter().enumerate() {
            let remains =
                resource.deposed.is_none() && !matches!(resource.change.action, Action::Delete | Action::Forget);
            let place = graph.add(&resource.address, remains.then_some(Instance::Change(change)));
            graph.changes.push(place);
        }
        for (lookup, resource) in plan.lookups.iter().enumerate() {
            let place = graph.add(&resource.address, Some(Instance::Lookup(lookup)));
            graph.lookups.push(place);
        }
        for instances in graph.instances.values_mut().flat_map(HashMap::values_mut) {
            // Older versions keep a deferred read's previous result in the state; the change comes first and wins.
            instances.sort_by(|one, other| one.0.cmp(&other.0));
            instances.dedup_by(|one, other| one.0 == other.0);
        }
        graph
    }

    fn add(&mut self, address: &'e str, instance: Option<Instance>) -> Option<Place<'e>> {
        let (start, latest) = &self.latest;
        let (outer, rest) = address.strip_prefix(start).map_or((&self.root, address), |rest| (latest, rest));
        let (steps, inside) = address::modules(rest)?;
        let parsed = Address::parse(inside).filter(|_| outer.call.names.len() + steps.len() <= Self::DEEPEST_MODULE)?;
        let scope = steps.into_iter().fold(Rc::clone(outer), |scope, step| self.enter(&scope, step));
        self.latest = (address.strip_suffix(inside)?, Rc::clone(&scope));
        let address = parsed.block();
        if let Some(instance) = instance {
            self.instances
                .entry(scope.id)
                .or_default()
                .entry(address.clone())
                .or_default()
                .push((parsed.key.clone(), instance));
        }
        Some(Place { scope, address, key: parsed.key })
    }

    pub(super) fn enter(&self, parent: &Rc<Scope<'e>>, step: ModuleStep) -> Rc<Scope<'e>> {
        let mut scopes = self.scopes.borrow_mut();
        let id = scopes.len() + 1;
        let scope = scopes.entry((parent.id, step)).or_insert_with_key(|(_, step)| {
            let names = [parent.call.names.as_slice(), std::slice::from_ref(&step.name)].concat();
            let config =
                parent.call.config.and_then(|config| config.module_calls.get(&step.name)).map(|call| &call.module);
            let mut calls = self.calls.borrow_mut();
            let call =
                calls.entry(names).or_insert_with_key(|names| Rc::new(describe(names.clone(), config, self.source)));
            Rc::new(Scope { id, parent: Some((Rc::clone(parent), step.clone())), call: Rc::clone(call) })
        });
        Rc::clone(scope)
    }

    /// Sorted by key.
    pub(super) fn instances(&self, scope: &Scope<'_>, block: &str) -> &[(Option<Key>, Instance)] {
        self.instances.get(&scope.id).and_then(|blocks| blocks.get(block)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn place(&self, change: usize) -> Option<&Place<'e>> {
        self.changes[change].as_ref()
    }

    /// For each change, the first that is an instance of the same block in the same module call.
    pub(super) fn first_instances(&self) -> Vec<usize> {
        let (mut firsts, mut seen) = (Vec::from_iter(0..self.changes.len()), HashMap::default());
        for (change, place) in self.placed() {
            firsts[change] = *seen.entry((Rc::as_ptr(&place.scope.call), &place.address)).or_insert(change);
        }
        firsts
    }

    /// The changes whose addresses could be read, with their places.
    pub(super) fn placed(&self) -> impl Iterator<Item = (usize, &Place<'e>)> {
        self.changes.iter().enumerate().filter_map(|(change, place)| Some((change, place.as_ref()?)))
    }
}

fn describe<'e>(names: Vec<String>, config: Option<&'e ModuleConfig<'e>>, source: Option<&'e Source>) -> Call<'e> {
    let loaded = source.and_then(|source| source.module(names.iter().map(String::as_str)));
    let summarised = || Rc::new(config.map_or_else(Module::default, summary::module));
    let module = loaded.map_or_else(summarised, |loaded| Rc::clone(&loaded.module));
    Call { names, module, folder: loaded.map(|loaded| loaded.folder.as_str()), config, resources: OnceCell::new() }
}
