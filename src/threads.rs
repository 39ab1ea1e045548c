//! Shares work with a second thread, where there is enough of it to pay for starting one.

use std::sync::{Mutex, PoisonError};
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
pub(crate) fn map<I, U: Send>(items: impl IntoIterator<IntoIter = I>, work: impl Fn(I::Item) -> U + Sync) -> Vec<U>
where
    I: DoubleEndedIterator + ExactSizeIterator + Send,
{
    let items = items.into_iter();
    let (count, items) = (items.len(), Mutex::new(items));
    let from_end = |next: fn(&mut I) -> Option<I::Item>| {
        let mut done = Vec::with_capacity(count);
        done.extend(iter::from_fn(|| next(&mut items.lock().unwrap_or_else(PoisonError::into_inner))).map(&work));
        done
    };
    let (mut all, later) = both(count >= MANY_ITEMS, || from_end(I::next), || from_end(I::next_back));
    all.extend(later.into_iter().rev());
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_every_item_in_order() {
        for count in [0, 1, MANY_ITEMS - 1, MANY_ITEMS, MANY_ITEMS + 1] {
            assert_eq!(map(0..count, |it| it + 1), Vec::from_iter(1..=count));
        }
    }
}
