//! Whether the pull request edits anything that a change depends on.
//!
//! Each value's inputs are followed through the head and set against the base's. Where their text differs, both trees
//! are evaluated, and an edit that leaves the value alone is dropped. What cannot be followed is a gap.

mod change;
mod expressions;
mod files;
mod fragments;
mod objects;
mod surroundings;
mod trace;
mod trees;
mod variables;

pub(crate) use change::Traces;
pub(crate) use trace::{Edit, Trace};

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use crate::files::{Overlay, repository_root};
use crate::plan::address::Key;
use crate::plan::path::Step;
use crate::plan::{ChangeId, LookupId, Plan};
use crate::source::graph::Graph;
use crate::source::names::Memory;
use crate::source::{LoadedModule, Source};

/// Finds the origins of one plan's changes.
pub(crate) struct Origins<'e> {
    plan: &'e Plan,
    head: &'e Source,
    base: &'e Base<'e>,
    graph: Rc<Graph<'e>>,
    /// Built only if something has to be evaluated in the base.
    base_graph: OnceCell<Graph<'e>>,
    /// By the address of a call, since its instances share their code.
    loaded: RefCell<HashMap<usize, [Option<&'e LoadedModule>; 2]>>,
    /// Of the head, and of the base.
    evaluated: [Memory; 2],
    /// `None` while it is being traced.
    traced: RefCell<HashMap<Node, Option<Trace>>>,
    surroundings: surroundings::Memory,
    variables: variables::Memory,
}

/// The root module as the base commit has it.
pub(crate) struct Base<'b> {
    source: Source,
    head: &'b Source,
    overlay: &'b Overlay,
    /// The root module's real path.
    root: PathBuf,
    repository: PathBuf,
    /// The head's source files that neither commit has.
    generated: Vec<usize>,
}

impl<'b> Base<'b> {
    /// Fails with the reason why no origin can be told.
    pub(crate) fn read(head: Option<&'b Source>, overlay: &'b Overlay) -> Result<Self, &'static str> {
        if overlay.is_incomplete {
            return Err("not all of the pull request's files are known");
        }
        let head = head.filter(|head| head.module([]).is_some()).ok_or("the source that was planned is not at hand")?;
        let (source, root) =
            head.under(overlay).zip(head.resolve(".")).ok_or("the checkout is not what was planned")?;
        let is_generated = |at: &usize| head.files[*at].path.as_ref().is_some_and(|path| overlay.is_untracked(path));
        let generated = (0..head.files.len()).filter(is_generated).collect();
        // With no repository, the changed files show where the tree starts.
        let holds_all = |folder: &&Path| overlay.changed().all(|(path, _)| path.starts_with(folder));
        let repository = repository_root(&root).ancestors().find(holds_all).unwrap_or(&root).to_owned();
        Ok(Self { source, head, overlay, root, repository, generated })
    }
}

/// Something whose trace is remembered. A `usize` is a module instance.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Name(usize, String, Vec<Step>),
    /// Whether a block has an instance.
    Instance(usize, String, Option<Key>),
    Change(ChangeId),
    Lookup(LookupId),
    Path(String),
}

impl<'e> Origins<'e> {
    pub(crate) fn new(plan: &'e Plan, base: &'e Base<'e>, graph: Rc<Graph<'e>>) -> Self {
        Self {
            plan,
            head: base.head,
            base,
            graph,
            base_graph: OnceCell::new(),
            loaded: RefCell::default(),
            evaluated: [Memory::for_plan(plan), Memory::for_plan(plan)],
            traced: RefCell::default(),
            surroundings: surroundings::Memory::default(),
            variables: variables::Memory::default(),
        }
    }

    fn remembered(&self, node: Node, work: impl FnOnce() -> Trace) -> Trace {
        if let Some(known) = self.traced.borrow().get(&node) {
            return known.clone().unwrap_or_else(|| Trace::gap("its inputs refer to each other"));
        }
        self.traced.borrow_mut().insert(node.clone(), None);
        let trace = self.evaluated[0].budget.deeper(work);
        let trace = trace.unwrap_or_else(|| Trace::gap("its inputs lie too many references away"));
        self.traced.borrow_mut().insert(node, Some(trace.clone()));
        trace
    }
}
