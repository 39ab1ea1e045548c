//! Hands prepared changes to the judge, in order. Another thread prepares them, and the judge's own helps rather than
//! wait.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;

use super::prepare::Prepared;
use crate::plan::ChangeId;

const BATCH: usize = 16;

/// How many batches may wait, so that little of a plan is ever held parsed: a thirtieth, within bounds.
fn most_waiting(changes: &[ChangeId]) -> usize {
    (changes.len() / BATCH / 30).clamp(2, 8)
}

type Batch = Vec<(ChangeId, Option<Prepared>)>;
type Prepare<'p> = &'p (dyn Fn(ChangeId) -> Option<Prepared> + Sync);

struct Work<'w> {
    prepare: Prepare<'w>,
    changes: &'w [ChangeId],
    claimed: AtomicUsize,
}

impl Work<'_> {
    /// The first batch that no thread has taken, and its number.
    fn take(&self) -> Option<(usize, Batch)> {
        let number = self.claimed.fetch_add(1, Ordering::Relaxed);
        let changes = self.changes.chunks(BATCH).nth(number)?;
        Some((number, changes.iter().map(|change| (*change, (self.prepare)(*change))).collect()))
    }
}

pub(super) struct Queue<'w> {
    work: Arc<Work<'w>>,
    ready: Receiver<Batch>,
    /// Memory is freed fastest by the thread that allocated it.
    give_back: Sender<Batch>,
}

impl<'w> Queue<'w> {
    pub(super) fn start<'s>(scope: &'s Scope<'s, 'w>, prepare: Prepare<'w>, changes: &'w [ChangeId]) -> Self {
        let work = Arc::new(Work { prepare, changes, claimed: AtomicUsize::new(0) });
        let ((hand_over, ready), (give_back, spent)) = (mpsc::sync_channel(most_waiting(changes)), mpsc::channel());
        let shared = Arc::clone(&work);
        if changes.len() > 2 * BATCH {
            scope.spawn(move || {
                while shared.take().is_some_and(|(_, batch)| hand_over.send(batch).is_ok()) {
                    spent.try_iter().for_each(drop);
                }
            });
        }
        Self { work, ready, give_back }
    }

    pub(super) fn for_each(self, mut judge: impl FnMut(ChangeId, Option<&mut Prepared>)) {
        let mut own = BTreeMap::new();
        for due in 0..self.work.changes.len().div_ceil(BATCH) {
            let mut received = self.receive(due, &mut own);
            let mut kept = own.remove(&due);
            for (change, prepared) in received.iter_mut().chain(&mut kept).flatten() {
                judge(*change, prepared.as_mut());
            }
            _ = received.map(|batch| self.give_back.send(batch));
        }
    }

    /// The other thread's next batch, which is the one `due` unless that ends up in `own`.
    fn receive(&self, due: usize, own: &mut BTreeMap<usize, Batch>) -> Option<Batch> {
        while !own.contains_key(&due) {
            if let Ok(batch) = self.ready.try_recv() {
                return Some(batch);
            }
            let Some((number, batch)) =
                (own.len() < most_waiting(self.work.changes)).then(|| self.work.take()).flatten()
            else {
                return self.ready.recv().ok();
            };
            own.insert(number, batch);
        }
        None
    }
}
