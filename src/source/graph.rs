//! Where each resource is: its module instance, and the block that declares it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use crate::plan::address::{self, Key, ModuleStep};
use crate::plan::configuration::{ModuleConfig, ProviderConfig, ResourceConfig};
use crate::plan::{Action, ChangeId, LookupId, Plan};
use crate::source::module::{Module, provider_address};
use crate::source::syntax::Block;
use crate::source::{Source, summary};

/// A module as it is called, whatever the instance.
pub(crate) struct Call<'e> {
    pub(crate) names: Vec<String>,
    /// From the source if that can be trusted, or else from the plan's summary.
    pub(crate) module: Rc<Module>,
    pub(crate) folder: Option<&'e str>,
    config: Option<&'e ModuleConfig>,
    resources: OnceCell<HashMap<&'e str, &'e ResourceConfig>>,
}

/// One instance of a module.
pub(crate) struct ModuleInstance<'e> {
    pub(crate) id: usize,
    pub(crate) parent: Option<(Rc<ModuleInstance<'e>>, ModuleStep)>,
    pub(crate) call: Rc<Call<'e>>,
}

impl<'e> ModuleInstance<'e> {
    /// This scope, then each that encloses it.
    pub(crate) fn outwards(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_ref().map(|(parent, _)| parent))
    }

    /// The instance of the `module` block that calls it.
    pub(crate) fn call_place(&self) -> Option<Place<'e>> {
        let (outer, step) = self.parent.as_ref()?;
        Some(Place { scope: Rc::clone(outer), address: ["module.", &step.name].concat(), key: step.key.clone() })
    }

    pub(crate) fn block(&self, address: &str) -> Option<&Block> {
        self.call.module.blocks.get(address)
    }

    /// A block's address from the root, with no instance keys.
    pub(crate) fn qualified(&self, block: &str) -> String {
        address::qualified(self.call.names.iter().map(String::as_str), block)
    }
}

#[derive(Clone)]
pub(crate) struct Place<'e> {
    pub(crate) scope: Rc<ModuleInstance<'e>>,
    /// The block's address inside its module.
    pub(crate) address: String,
    pub(crate) key: Option<Key>,
}

impl<'e> Place<'e> {
    /// In a module instance, but in none of its blocks.
    pub(crate) fn outside(scope: &Rc<ModuleInstance<'e>>) -> Self {
        Self { scope: Rc::clone(scope), address: String::new(), key: None }
    }

    /// Where the provider of a resource or a data source is configured.
    pub(crate) fn provider(&self, plan: &'e Plan) -> Option<(Self, &'e ProviderConfig)> {
        let (providers, key) = (&plan.configuration.provider_config, &self.config()?.provider_config_key);
        let is_own = |provider: &&ProviderConfig| provider.module_address.is_none() || !provider.expressions.is_null();
        let provider = providers.get(key).filter(is_own).or_else(|| {
            // Older plans do not say which provider a module is handed, which matters only if there are several.
            let name = key.rsplit(':').next()?.split('.').next()?;
            let mut candidates = providers.values().filter(is_own).filter(|provider| provider.name == name);
            candidates.next().filter(|_| candidates.next().is_none())
        })?;
        let depth = provider.module_address.as_ref().map_or(0, |address| address.split('.').count() / 2);
        let scope = Rc::clone(self.scope.outwards().find(|scope| scope.call.names.len() == depth)?);
        let address = provider_address(&provider.name, provider.alias.as_deref());
        Some((Self { scope, address, key: None }, provider))
    }

    pub(crate) fn block(&self) -> Option<&Block> {
        self.scope.block(&self.address)
    }

    pub(crate) fn config(&self) -> Option<&'e ResourceConfig> {
        let call = &self.scope.call;
        let index = || call.config.iter().flat_map(|it| &it.resources).map(|it| (it.address.as_str(), it)).collect();
        call.resources.get_or_init(index).get(self.address.as_str()).copied()
    }

    pub(crate) fn resource_type(&self) -> &str {
        self.address.rsplit('.').nth(1).unwrap_or_default()
    }

    pub(crate) fn qualified(&self) -> String {
        self.scope.qualified(&self.address)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Instance {
    Change(ChangeId),
    Lookup(LookupId),
}

type Instances = Vec<(Option<Key>, Instance)>;

pub(crate) struct Graph<'e> {
    source: Option<&'e Source>,
    root: Rc<ModuleInstance<'e>>,
    /// The start of the last address, and the scope that it names. A plan lists a module's resources together.
    latest: (&'e str, Rc<ModuleInstance<'e>>),
    scopes: RefCell<HashMap<(usize, ModuleStep), Rc<ModuleInstance<'e>>>>,
    calls: RefCell<HashMap<Vec<String>, Rc<Call<'e>>>>,
    changes: Vec<Option<Place<'e>>>,
    lookups: Vec<Option<Place<'e>>>,
    /// The instances that will exist after the apply, by scope and block.
    instances: Rc<HashMap<usize, HashMap<&'e str, Instances>>>,
    lookups_by_type: HashMap<String, Vec<LookupId>>,
    pending: OnceCell<HashMap<String, Vec<ChangeId>>>,
}

impl<'e> Graph<'e> {
    const DEEPEST_MODULE: usize = 64;

    fn empty(plan: &'e Plan, source: Option<&'e Source>) -> Self {
        let call = Rc::new(describe(Vec::new(), Some(&plan.configuration.root_module), source));
        let root = Rc::new(ModuleInstance { id: 0, parent: None, call });
        Self {
            source,
            latest: ("", Rc::clone(&root)),
            root,
            scopes: RefCell::default(),
            calls: RefCell::default(),
            changes: Vec::new(),
            lookups: Vec::new(),
            instances: Rc::default(),
            lookups_by_type: HashMap::default(),
            pending: OnceCell::new(),
        }
    }

    /// The same instances in another tree's modules, to evaluate names there. It places no change or look-up.
    pub(crate) fn in_tree(&self, plan: &'e Plan, source: &'e Source) -> Self {
        let other = Self { instances: Rc::clone(&self.instances), ..Self::empty(plan, Some(source)) };
        let mut own: Vec<_> = self.scopes.borrow().values().cloned().collect();
        // Entered in the same order, they get the same ids.
        own.sort_by_key(|scope| scope.id);
        let mut entered = vec![Rc::clone(&other.root)];
        for (outer, step) in own.iter().filter_map(|scope| scope.parent.as_ref()) {
            entered.push(other.enter(&entered[outer.id], step.clone()));
        }
        other
    }

    pub(crate) fn new(plan: &'e Plan, source: Option<&'e Source>) -> Self {
        let mut graph = Self { changes: Vec::with_capacity(plan.changes.len()), ..Self::empty(plan, source) };
        for (change, resource) in plan.changes() {
            let remains =
                resource.deposed.is_none() && !matches!(resource.change.action, Action::Delete | Action::Forget);
            let place = graph.add(&resource.address, remains.then_some(Instance::Change(change)));
            graph.changes.push(place);
        }
        for (lookup, resource) in plan.lookups() {
            let place = graph.add(&resource.address, Some(Instance::Lookup(lookup)));
            if let Some(place) = &place {
                graph.lookups_by_type.entry(place.resource_type().to_owned()).or_default().push(lookup);
            }
            graph.lookups.push(place);
        }
        for instances in Rc::make_mut(&mut graph.instances).values_mut().flat_map(HashMap::values_mut) {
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
        let (block, key) =
            address::block(inside).filter(|_| outer.call.names.len() + steps.len() <= Self::DEEPEST_MODULE)?;
        let scope = steps.into_iter().fold(Rc::clone(outer), |scope, step| self.enter(&scope, step));
        self.latest = (address.strip_suffix(inside)?, Rc::clone(&scope));
        if let Some(instance) = instance {
            Rc::make_mut(&mut self.instances)
                .entry(scope.id)
                .or_default()
                .entry(block)
                .or_insert_with(|| Vec::with_capacity(1))
                .push((key.clone(), instance));
        }
        Some(Place { scope, address: block.to_owned(), key })
    }

    pub(crate) fn enter(&self, parent: &Rc<ModuleInstance<'e>>, step: ModuleStep) -> Rc<ModuleInstance<'e>> {
        let mut scopes = self.scopes.borrow_mut();
        let id = scopes.len() + 1;
        let scope = scopes.entry((parent.id, step)).or_insert_with_key(|(_, step)| {
            let names = [parent.call.names.as_slice(), std::slice::from_ref(&step.name)].concat();
            let config =
                parent.call.config.and_then(|config| config.module_calls.get(&step.name)).map(|call| &call.module);
            let mut calls = self.calls.borrow_mut();
            let call =
                calls.entry(names).or_insert_with_key(|names| Rc::new(describe(names.clone(), config, self.source)));
            Rc::new(ModuleInstance { id, parent: Some((Rc::clone(parent), step.clone())), call: Rc::clone(call) })
        });
        Rc::clone(scope)
    }

    pub(crate) fn root(&self) -> &Rc<ModuleInstance<'e>> {
        &self.root
    }

    /// Sorted by key.
    pub(crate) fn instances(&self, scope: &ModuleInstance<'_>, block: &str) -> &[(Option<Key>, Instance)] {
        self.instances.get(&scope.id).and_then(|blocks| blocks.get(block)).map_or(&[], Vec::as_slice)
    }

    /// The instance of a block that a key, spelled as text, selects.
    pub(crate) fn instances_at(
        &self,
        scope: &ModuleInstance<'_>,
        block: &str,
        key: &str,
    ) -> &[(Option<Key>, Instance)] {
        let all = self.instances(scope, block);
        let key = match all.first() {
            Some((Some(Key::Index(_)), _)) => key.parse().ok().map(Key::Index),
            _ => Some(Key::Name(key.to_owned())),
        };
        all.binary_search_by(|(own, _)| own.cmp(&key)).map_or(&[], |at| &all[at..=at])
    }

    /// The pending changes in a block or a module call, by its address from the root with no instance keys.
    pub(crate) fn pending_under(&self, plan: &Plan, address: &str) -> &[ChangeId] {
        let index = self.pending.get_or_init(|| {
            let mut index = HashMap::<String, Vec<ChangeId>>::default();
            for (change, place) in self.placed().filter(|(change, _)| plan[*change].is_pending()) {
                let calls = place.scope.outwards().filter_map(|scope| Some(scope.call_place()?.qualified()));
                calls.chain([place.qualified()]).for_each(|address| index.entry(address).or_default().push(change));
            }
            index
        });
        index.get(address).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn place(&self, change: ChangeId) -> Option<&Place<'e>> {
        self.changes[change.0].as_ref()
    }

    pub(crate) fn lookup_place(&self, lookup: LookupId) -> Option<&Place<'e>> {
        self.lookups[lookup.0].as_ref()
    }

    pub(crate) fn lookups_of(&self, resource_type: &str) -> &[LookupId] {
        self.lookups_by_type.get(resource_type).map_or(&[], Vec::as_slice)
    }

    /// For each change, the first that is an instance of the same block in the same module call.
    pub(crate) fn first_instances(&self) -> Vec<ChangeId> {
        let (mut firsts, mut seen) = (Vec::from_iter((0..self.changes.len()).map(ChangeId)), HashMap::default());
        for (change, place) in self.placed() {
            firsts[change.0] = *seen.entry((Rc::as_ptr(&place.scope.call), &place.address)).or_insert(change);
        }
        firsts
    }

    /// The changes whose addresses could be read, with their places.
    pub(crate) fn placed(&self) -> impl Iterator<Item = (ChangeId, &Place<'e>)> {
        self.changes.iter().enumerate().filter_map(|(change, place)| Some((ChangeId(change), place.as_ref()?)))
    }
}

fn describe<'e>(names: Vec<String>, config: Option<&'e ModuleConfig>, source: Option<&'e Source>) -> Call<'e> {
    let loaded = source.and_then(|source| source.module(names.iter().map(String::as_str)));
    let summarised = || Rc::new(config.map_or_else(Module::default, summary::module));
    let module = loaded.map_or_else(summarised, |loaded| Rc::clone(&loaded.module));
    Call { names, module, folder: loaded.map(|loaded| loaded.folder.as_str()), config, resources: OnceCell::new() }
}
