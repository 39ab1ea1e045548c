//! Remembers texts that were searched and hold no secret. A plan repeats most of its keys, values and notes.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::FixedState;

use super::TextKind;

const SLOTS: usize = 4096;
/// How many slots a text may take.
const WAYS: usize = 4;
const LONGEST: usize = 1024;

/// Each slot keeps the first text that lands in it. Texts are compared whole, so a collision costs only a search.
pub(super) struct Clean(Vec<OnceLock<(TextKind, Box<str>)>>);

impl Default for Clean {
    fn default() -> Self {
        Self(vec![OnceLock::new(); SLOTS])
    }
}

impl Clean {
    /// What `search` finds, unless it has found nothing in the same text before.
    pub(super) fn or_search<T>(&self, text: &str, kind: TextKind, search: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if text.len() > LONGEST {
            return search();
        }
        let slots = &self.0[FixedState::default().hash_one((kind, text)) as usize % (SLOTS - WAYS)..][..WAYS];
        if slots.iter().map_while(OnceLock::get).any(|(known_kind, known)| *known_kind == kind && **known == *text) {
            return Vec::new();
        }
        let found = search();
        if let Some(slot) = slots.iter().find(|slot| found.is_empty() && slot.get().is_none()) {
            slot.get_or_init(|| (kind, text.into()));
        }
        found
    }
}
