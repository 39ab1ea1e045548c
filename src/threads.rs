//! Shares work with a second thread, where there is enough of it to pay for starting one.

use std::sync::{Mutex, PoisonError};
use std::vec::IntoIter;
use std::{iter, panic, thread};

pub(crate) const MANY_BYTES: usize = 1 << 20;
pub(crate) const MANY_ITEMS: usize = 64;

/// Does both jobs, at once if they are large.
pub(crate) fn both<A, B: Send>(are_large: bool, own: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    if !are_large {
        return (own(), other());
    }
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (own(), other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    })
}

/// Frees a large value without waiting for it.
pub(crate) fn discard(is_large: bool, value: impl Send + 'static) {
    if is_large {
        thread::spawn(|| drop(value));
    }
}

/// The threads start at either end, and meet wherever their work is even.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    let (count, items) = (items.len(), Mutex::new(items.into_iter()));
    let from_end = |next: fn(&mut IntoIter<T>) -> Option<T>| {
        let mut done = Vec::with_capacity(count);
        done.extend(iter::from_fn(|| next(&mut items.lock().unwrap_or_else(PoisonError::into_inner))).map(&work));
        done
    };
    let (mut all, later) = both(count >= MANY_ITEMS, || from_end(IntoIter::next), || from_end(IntoIter::next_back));
    all.extend(later.into_iter().rev());
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_every_item_in_order() {
        for count in [0, 1, MANY_ITEMS - 1, MANY_ITEMS, MANY_ITEMS + 1] {
            assert_eq!(map((0..count).collect(), |it| it + 1), Vec::from_iter(1..=count));
        }
    }
}
