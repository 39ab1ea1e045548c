//! The changes around a resource, for where no expression can be followed.

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

use crate::classify::context::Cx;
use crate::plan::{Change, ChangeId, Mode};
use crate::source::graph::ModuleInstance;

/// Every guess looks through its neighbours.
pub(super) const MOST_NEIGHBOURS: usize = 32;
/// A shorter value could be anywhere by chance.
const SHORTEST_TELLING_VALUE: usize = 6;

type ByModuleInstance = HashMap<usize, Vec<ChangeId>>;

#[derive(Default)]
pub(in crate::classify) struct Memory {
    reads: OnceCell<ByModuleInstance>,
    replaced: OnceCell<ByModuleInstance>,
    recomputed: RefCell<HashMap<ChangeId, Vec<String>>>,
}

/// The first deferred reads in or below a module instance.
pub(super) fn reads_under<'c>(cx: &'c Cx<'_>, scope: &ModuleInstance<'_>) -> &'c [ChangeId] {
    let reads = cx.memos.neighbours.reads.get_or_init(|| {
        let mut reads = ByModuleInstance::default();
        for (change, place) in cx.graph.placed().filter(|(change, _)| cx.plan[*change].mode == Mode::Data) {
            place.scope.outwards().for_each(|scope| reads.entry(scope.id).or_default().push(change));
        }
        reads
    });
    first_few(reads, scope)
}

/// The first replacements in a module instance.
pub(super) fn replaced_in<'c>(cx: &'c Cx<'_>, scope: &ModuleInstance<'_>) -> &'c [ChangeId] {
    let replaced = cx.memos.neighbours.replaced.get_or_init(|| {
        let mut replaced = ByModuleInstance::default();
        for (change, place) in cx.graph.placed().filter(|(change, _)| cx.plan[*change].change.action.is_replace()) {
            replaced.entry(place.scope.id).or_default().push(change);
        }
        replaced
    });
    first_few(replaced, scope)
}

fn first_few<'c>(index: &'c ByModuleInstance, scope: &ModuleInstance<'_>) -> &'c [ChangeId] {
    index.get(&scope.id).map_or(&[], |changes| &changes[..changes.len().min(MOST_NEIGHBOURS)])
}

/// Whether `text` holds the old value of something that a change leaves unknown.
pub(super) fn holds_value_of(cx: &Cx<'_>, text: &str, change: ChangeId) -> bool {
    let mut known = cx.memos.neighbours.recomputed.borrow_mut();
    known.entry(change).or_insert_with(|| recomputed(&cx.plan[change].change)).iter().any(|value| text.contains(value))
}

fn recomputed(change: &Change) -> Vec<String> {
    let before = change.before.parse().unwrap_or_default();
    let unknown = change.after_unknown.mask();
    let old = unknown.paths().iter().filter_map(|path| path.get(&before).as_str());
    old.filter(|value| value.len() >= SHORTEST_TELLING_VALUE).map(str::to_owned).collect()
}
