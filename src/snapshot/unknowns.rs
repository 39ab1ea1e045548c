//! What a `(known after apply)` is made from. Two of them agree only if their expressions and all their inputs do.
//!
//! References are followed through locals, variables and module outputs to values that the plan holds. Instances are not
//! told apart, so a digest covers at least what the value depends on.

use std::cell::{Cell, OnceCell, RefCell};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::digest::digest;
use super::spelling::{calls_reader, configures, file_path, member, shape};
use super::{Camera, Doubt};
use crate::plan::path::{AttrPath, Mask};
use crate::plan::{ChangeId, Mode, Raw, address};
use crate::redact::{marks, payloads_of};
use crate::schema;
use crate::source::LoadedModule;
use crate::source::graph::Graph;
use crate::source::resolve::{Def, resolve};
use crate::source::syntax::{Access, Attribute, Block, Call, Expr};

/// A longer chain of locals, variables and outputs is not followed.
const LONGEST_CHAIN: usize = 100;
/// Attributes that the provider computes from an argument of its own configuration.
const PROVIDER_DEFAULTS: &[(&str, &str)] =
    &[("tags_all", "default_tags"), ("terraform_labels", "default_labels"), ("effective_labels", "default_labels")];
/// As a name, it stands for all the arguments of a block, or all the attributes of an object.
const ALL: &str = "*";

#[derive(Clone, Copy, Default)]
pub(super) struct Inputs {
    pub(super) digest: u64,
    pub(super) is_secret: bool,
    pub(super) doubt: Option<Doubt>,
}

impl Inputs {
    fn doubted(doubt: Doubt) -> Self {
        Self { doubt: Some(doubt), ..Self::default() }
    }

    fn add(&mut self, other: Self) {
        self.add_text(&other.digest.to_string());
        self.is_secret |= other.is_secret;
        self.doubt = self.doubt.max(other.doubt);
    }

    fn add_text(&mut self, text: &str) {
        self.digest = digest([&self.digest.to_be_bytes(), text.as_bytes()]);
    }
}

/// Something that is written in a module, or held by the plan.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Local(String),
    Variable(String),
    /// A block's address, and the name of an argument or of nested blocks.
    Argument(String, String),
    /// A block's address, and an attribute of its instances.
    Planned(String, String),
}

/// One instance of a resource or a data source.
struct Object<'c> {
    address: &'c str,
    values: &'c Raw,
    marks: Mask,
    is_deferred: bool,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Site<'s> {
    calls: &'s [String],
    loaded: &'s LoadedModule,
    block: &'s str,
}

pub(super) struct Unknowns<'c> {
    camera: Camera<'c>,
    graph: Graph<'c>,
    /// By the address of their block from the root.
    objects: OnceCell<HashMap<String, Vec<Object<'c>>>>,
    known: RefCell<HashMap<(Vec<String>, Node), Inputs>>,
    depth: Cell<usize>,
}

impl<'c> Unknowns<'c> {
    pub(super) fn new(camera: Camera<'c>) -> Self {
        let graph = Graph::new(camera.plan, camera.source);
        Self { camera, graph, objects: OnceCell::new(), known: RefCell::default(), depth: Cell::new(0) }
    }

    /// `None` for a value that the provider computes.
    pub(super) fn of_resource(&self, change: ChangeId, path: &AttrPath) -> Option<Inputs> {
        let Some(place) = self.graph.place(change) else { return Some(Inputs::doubted(Doubt::Expression)) };
        let calls = &place.scope.call.names;
        let keys: Vec<_> = path.keys().map(String::as_str).collect();
        if place.block().is_some_and(|block| configures(block, &keys)) {
            return Some(self.attested(calls, Node::Argument(place.address.clone(), path.root().to_owned())));
        }
        if place.scope.call.module.summary || place.block().is_none() {
            let is_computed = schema::facts(place.resource_type(), path).is_some_and(|it| it.is_read_only(None));
            return (!is_computed && keys != ["id"]).then(|| Inputs::doubted(Doubt::NoSource));
        }
        let (_, argument) = PROVIDER_DEFAULTS.iter().find(|(attribute, _)| *attribute == path.root())?;
        let defaults = place.scope.outwards().flat_map(|scope| {
            let providers =
                scope.call.module.blocks.iter().filter(|(_, it)| it.kind == "provider" && it.sets(argument));
            providers
                .map(|(block, _)| self.attested(&scope.call.names, Node::Argument(block.clone(), (*argument).into())))
        });
        defaults.reduce(|mut all, one| {
            all.add(one);
            all
        })
    }

    pub(super) fn of_output(&self, name: &str) -> Inputs {
        self.attested(&[], Node::Argument(format!("output.{name}"), "value".into()))
    }

    /// What the plan says of a resource's provisioners: their constants and the names that they refer to.
    pub(super) fn provisioners(&self, change: ChangeId) -> Option<Value> {
        let provisioners = &self.graph.place(change)?.config()?.provisioners;
        (!provisioners.is_empty()).then(|| provisioners.clone().into())
    }

    fn attested(&self, calls: &[String], node: Node) -> Inputs {
        if self.camera.is_own_source { self.follow(calls, node) } else { Inputs::doubted(Doubt::Expression) }
    }

    fn follow(&self, calls: &[String], node: Node) -> Inputs {
        let Some(loaded) = self.camera.source.and_then(|source| source.module(calls.iter().map(String::as_str))) else {
            return Inputs::doubted(Doubt::Expression);
        };
        let key = (calls.to_vec(), node);
        if let Some(known) = self.known.borrow().get(&key) {
            return *known;
        }
        // This is also what a circle of references finds.
        let mut inputs = Inputs::doubted(Doubt::Input);
        self.known.borrow_mut().insert(key.clone(), inputs);
        if self.depth.replace(self.depth.get() + 1) < LONGEST_CHAIN {
            inputs = self.read(Site { calls, loaded, block: "" }, &key.1).unwrap_or(inputs);
        }
        self.depth.set(self.depth.get() - 1);
        self.known.borrow_mut().insert(key, inputs);
        inputs
    }

    fn read(&self, site: Site<'_>, node: &Node) -> Option<Inputs> {
        let (module, mut inputs) = (&site.loaded.module, Inputs::default());
        match node {
            Node::Local(name) => self.add_attribute(site, module.locals.get(name)?, &mut inputs),
            Node::Argument(block, name) => {
                self.add_block(Site { block, ..site }, module.blocks.get(block)?, name, &mut inputs)
            }
            Node::Planned(block, name) => self.add_planned(site, block, name, &mut inputs)?,
            Node::Variable(name) => {
                for part in ["type", "default", "nullable"] {
                    inputs.add(self.follow(site.calls, Node::Argument(format!("var.{name}"), part.into())));
                }
                if let Some((call, outer)) = site.calls.split_last() {
                    inputs.add(self.follow(outer, Node::Argument(format!("module.{call}"), name.clone())));
                } else {
                    let plan = self.camera.plan;
                    self.add_value(name, plan.variables.get(name)?, &mut inputs);
                    inputs.is_secret |= plan.configuration.root_module.variables.get(name)?.sensitive;
                }
            }
        }
        Some(inputs)
    }

    fn add_value(&self, name: &str, value: &Value, inputs: &mut Inputs) {
        inputs.add_text(&value.to_string());
        inputs.is_secret |= self.camera.secrets.exposes(&AttrPath::attribute(name), value);
    }

    fn add_block(&self, site: Site<'_>, block: &Block, name: &str, inputs: &mut Inputs) {
        let is_wanted = |it: &str| it == name || name == ALL && it != "depends_on";
        for attribute in block.attributes.iter().filter(|attribute| is_wanted(&attribute.name)) {
            self.add_attribute(site, attribute, inputs);
        }
        for nested in block.blocks.iter().filter(|nested| is_wanted(nested.produces())) {
            inputs.add_text(&json!([nested.kind, nested.labels]).to_string());
            self.add_block(site, nested, ALL, inputs);
            inputs.add_text("}");
        }
    }

    fn add_attribute(&self, site: Site<'_>, attribute: &Attribute, inputs: &mut Inputs) {
        inputs.add_text(&attribute.name);
        attribute.value.walk(&mut |expr| {
            inputs.add_text(&shape(expr));
            match expr {
                Expr::Literal(value) => self.add_value(&attribute.name, value, inputs),
                Expr::Reference(_, accesses) => self.add_reference(site, &expr.names(), accesses, inputs),
                Expr::Call(call) => inputs.add(self.of_call(site, call).unwrap_or(Inputs::doubted(Doubt::Input))),
                Expr::Summary(_) | Expr::Unreadable => inputs.add(Inputs::doubted(Doubt::Input)),
                _ => {}
            }
        });
    }

    fn add_reference(&self, site: Site<'_>, names: &[&str], accesses: &[Access], inputs: &mut Inputs) {
        let module = &site.loaded.module;
        let (def, used) = resolve(module, names);
        let selected = |block: &Block| member(block, &accesses[used - 1..]).unwrap_or(ALL).to_owned();
        match def {
            Def::Local(name, _) => inputs.add(self.follow(site.calls, Node::Local(name.into()))),
            Def::Variable(name, _) => inputs.add(self.follow(site.calls, Node::Variable(name.into()))),
            Def::InstanceValue => {
                inputs.add(self.follow(site.calls, Node::Argument(site.block.into(), "for_each".into())))
            }
            Def::Call(name, Some(call)) => self.add_outputs(site, name, &selected(call), inputs),
            Def::Call(_, None) | Def::Ephemeral => inputs.add(Inputs::doubted(Doubt::Input)),
            // With no such block, it is the variable of a `for` or of a dynamic block.
            Def::Object(address) => {
                let node = module.blocks.get(&address).map(|block| Node::Planned(address, selected(block)));
                node.into_iter().for_each(|node| inputs.add(self.follow(site.calls, node)));
            }
            Def::ModuleFolder => inputs.add_text(&site.loaded.folder),
            Def::InstanceKey | Def::RootFolder | Def::Ambient | Def::Unknown => {}
        }
    }

    fn add_outputs(&self, site: Site<'_>, call: &str, name: &str, inputs: &mut Inputs) {
        for repetition in ["count", "for_each"] {
            inputs.add(self.follow(site.calls, Node::Argument(format!("module.{call}"), repetition.into())));
        }
        let calls = [site.calls, &[call.to_owned()]].concat();
        let called = self.camera.source.and_then(|source| source.module(calls.iter().map(String::as_str)));
        let outputs: Vec<_> = match called.filter(|_| name == ALL) {
            Some(called) => called.module.blocks.keys().filter(|it| it.starts_with("output.")).cloned().collect(),
            None => vec![format!("output.{name}")],
        };
        for output in outputs {
            inputs.add_text(&output);
            inputs.add(self.follow(&calls, Node::Argument(output, "value".into())));
        }
    }

    /// What is unknown of a resource is that resource's own change, and is compared there. A deferred read is not.
    fn add_planned(&self, site: Site<'_>, block: &str, name: &str, inputs: &mut Inputs) -> Option<()> {
        let qualified = address::qualified(site.calls.iter().map(String::as_str), block);
        let path = if name == ALL { AttrPath::default() } else { AttrPath::attribute(name) };
        for object in self.objects().get(&qualified).into_iter().flatten() {
            inputs.add_text(object.address);
            self.add_value(name, path.get(&object.values.parse().ok()?), inputs);
            inputs.is_secret |= object.marks.touches(&path);
            if object.is_deferred {
                inputs.add(self.follow(site.calls, Node::Argument(block.into(), ALL.into())));
            }
        }
        Some(())
    }

    fn objects(&self) -> &HashMap<String, Vec<Object<'c>>> {
        self.objects.get_or_init(|| {
            let plan = self.camera.plan;
            let changes = plan.changes().filter_map(|(change, it)| {
                let (marks, is_deferred) = (marks::of_change(&it.change), it.mode == Mode::Data);
                Some((
                    self.graph.place(change)?,
                    Object { address: &it.address, values: &it.change.after, marks, is_deferred },
                ))
            });
            let lookups = plan.lookups().filter_map(|(lookup, it)| {
                let marks = it.sensitive_values.mask();
                Some((
                    self.graph.lookup_place(lookup)?,
                    Object { address: &it.address, values: &it.values, marks, is_deferred: false },
                ))
            });
            let mut objects = HashMap::<_, Vec<_>>::default();
            for (place, object) in changes.chain(lookups) {
                let marks = object.marks.union(payloads_of(place.resource_type()));
                objects.entry(place.qualified()).or_default().push(Object { marks, ..object });
            }
            objects.values_mut().for_each(|instances| instances.sort_by_key(|object| object.address));
            objects
        })
    }

    /// What a function reads besides its arguments. `None` if that cannot be told.
    fn of_call(&self, site: Site<'_>, call: &Call) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        match call.function() {
            "plantimestamp" => inputs.add_text(self.camera.plan.timestamp.as_deref()?),
            "fileset" | "templatestring" => return None,
            name if name.starts_with("file") || name == "templatefile" => {
                let text = self.camera.source?.read_file(&file_path(site.loaded, call.arguments.first()?)?)?;
                if name == "templatefile" && calls_reader(&text) {
                    return None;
                }
                self.add_value("", &text.into(), &mut inputs);
            }
            _ => {}
        }
        Some(inputs)
    }
}
