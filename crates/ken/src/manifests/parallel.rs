//! Spreads work over threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use ken_source::{large_stack_thread, with_large_stack};

const LARGEST_BATCH: usize = 256;

/// `work` on each item, in order. The calling thread takes part, so a thread that cannot start is no loss.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    threads: NonZeroUsize,
    work: impl Fn(&T) -> R + Sync,
    progress: impl Fn(usize, usize),
) -> Vec<R> {
    let batch = (items.len() / threads.get() / 8).clamp(1, LARGEST_BATCH);
    let next = AtomicUsize::new(0);
    let take_batches = |progress: &dyn Fn(usize, usize)| {
        let mut done = Vec::new();
        loop {
            let start = next.fetch_add(batch, Ordering::Relaxed);
            let Some(rest) = items.get(start..).filter(|rest| !rest.is_empty()) else { return done };
            progress(start, items.len());
            done.push((start, rest.iter().take(batch).map(&work).collect::<Vec<_>>()));
        }
    };
    let mut batches = thread::scope(|scope| {
        let help = || take_batches(&|_, _| ());
        let spawn = |_| large_stack_thread().spawn_scoped(scope, help).ok();
        let helpers: Vec<_> = (1..threads.get().min(items.len())).filter_map(spawn).collect();
        let mut batches = with_large_stack(|| take_batches(&progress));
        for helper in helpers {
            batches.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|(start, _)| *start);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}
