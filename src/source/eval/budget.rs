//! Bounds on evaluation. What lies past one is unknown, and marked as abandoned.

use std::cell::Cell;
use std::rc::Rc;

use super::value::{Data, Val};

const DEEPEST_EVALUATION: usize = 160;
/// Shared parts let a few lines of HCL describe a huge value.
const HEAVIEST_VALUE: usize = 8 << 20;
const DEEPEST_VALUE: u8 = 64;
const MOST_BYTES_KEPT: usize = 256 << 20;
/// A map has room for this many as soon as it has one.
const ENTRIES_IN_A_NODE: usize = 11;

/// Bounds the work, the recursion and the memory of all the evaluation for one plan.
pub(crate) struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
    bytes_kept: Cell<usize>,
    exceeded: Cell<Option<&'static str>>,
}

impl Budget {
    pub(crate) fn new(steps: usize) -> Self {
        Self { steps: Cell::new(steps), depth: Cell::new(0), bytes_kept: Cell::new(0), exceeded: Cell::new(None) }
    }

    fn is_spent(&self) -> bool {
        self.steps.get() == 0
    }

    /// The first limit that was hit, in words for a warning.
    pub(crate) fn exceeded(&self) -> Option<&'static str> {
        self.exceeded.get()
    }

    fn require(&self, holds: bool, limit: &'static str) -> bool {
        if !holds && self.exceeded().is_none() {
            self.exceeded.set(Some(limit));
        }
        holds
    }

    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_sub(steps));
        self.require(!self.is_spent(), "the limit on steps")
    }

    /// Runs `work` one level deeper, unless a limit has been reached.
    pub(crate) fn deeper<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let has_room = self.depth.get() < DEEPEST_EVALUATION;
        if !self.require(has_room, "the limit of 160 nested expressions and references") || !self.spend(1) {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    /// Counts a value that is about to be remembered. Past the limit, nothing more is evaluated.
    pub(crate) fn keep(&self, value: &Val) {
        self.bytes_kept.set(self.bytes_kept.get() + unshared_bytes(value));
        if !self.require(self.bytes_kept.get() <= MOST_BYTES_KEPT, "the limit of 256 MiB on all values") {
            self.steps.set(0);
        }
    }

    pub(super) fn has_room_for(&self, weight: usize) -> bool {
        self.require(weight <= HEAVIEST_VALUE, "the limit of 8 MiB on a value")
    }

    /// The value, or only its marks if it is too large or the steps ran out on the way to it.
    pub(super) fn admit(&self, value: Val) -> Val {
        let is_shallow = self.require(value.depth() <= DEEPEST_VALUE, "the limit of 64 levels in a value");
        let is_whole = is_shallow && self.has_room_for(value.weight()) && !self.is_spent();
        if is_whole { value } else { Val::abandoned().derived_from([&value]) }
    }
}

/// What another value holds too has been counted with that one.
fn unshared_bytes(value: &Val) -> usize {
    let (holders, own) = match &value.data {
        Data::Text(text) => (Rc::strong_count(text), text.len()),
        Data::Form(form) => (1, form.weight()),
        Data::Json(inner) => (Rc::strong_count(inner), size_of::<Val>()),
        Data::List(items) | Data::Set(items) => (Rc::strong_count(items), size_of_val(&**items)),
        Data::Map(entries) | Data::Block(entries) if !entries.is_empty() => {
            let slots = entries.len().max(ENTRIES_IN_A_NODE) * size_of::<(String, Val)>();
            (Rc::strong_count(entries), slots + entries.keys().map(String::len).sum::<usize>())
        }
        _ => return 0,
    };
    if holders > 1 { 0 } else { own + value.data.children().map(unshared_bytes).sum::<usize>() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_counts_once_however_many_names_share_it() {
        let (budget, text) = (Budget::new(10), "a".repeat(1 << 20));
        let shared = Val::from(text.as_str());
        (0..300).for_each(|_| budget.keep(&Val::tuple([shared.clone()])));
        assert_eq!(budget.deeper(|| 1), Some(1));

        (0..300).for_each(|_| budget.keep(&Val::tuple([text.as_str().into()])));
        assert_eq!((budget.deeper(|| 1), budget.exceeded()), (None, Some("the limit of 256 MiB on all values")));
    }
}
