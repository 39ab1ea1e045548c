//! Shares work with a second thread, where there is enough of it to pay for starting one.

use std::{panic, thread};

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

pub(crate) fn map<T: Send, U: Send>(mut items: Vec<T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    let (count, mut all) = (items.len(), Vec::with_capacity(items.len()));
    let later = items.split_off(count / 2);
    let map_earlier = || all.extend(items.into_iter().map(&work));
    let ((), later) = both(count >= MANY_ITEMS, map_earlier, || Vec::from_iter(later.into_iter().map(&work)));
    all.extend(later);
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
