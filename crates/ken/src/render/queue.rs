//! Hands jobs to helper threads, and gives their results in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use ken_source::large_stack_thread;

/// A job, with the way back for its result.
type Order<T> = (T, SyncSender<T>);

/// Jobs under way. The caller does a job itself when the helpers are behind, or could not start.
pub struct Queue<'scope, T> {
    work: &'scope (dyn Fn(&mut T) + Sync),
    orders: SyncSender<Order<T>>,
    results: VecDeque<Receiver<T>>,
}

impl<'scope, T: Send + 'scope> Queue<'scope, T> {
    /// The helpers end when the queue is dropped.
    pub fn start(
        scope: &'scope Scope<'scope, '_>,
        helpers: usize,
        work: &'scope (dyn Fn(&mut T) + Sync),
    ) -> Self {
        let (orders, inbox) = sync_channel::<Order<T>>(2 * helpers);
        let inbox = Arc::new(Mutex::new(inbox));
        for _ in 0..helpers {
            let inbox = Arc::clone(&inbox);
            let next_order = move || inbox.lock().ok()?.recv().ok();
            let help = move || std::iter::from_fn(next_order).for_each(|order| carry_out(order, work));
            _ = large_stack_thread().spawn_scoped(scope, help);
        }
        Queue { work, orders, results: VecDeque::new() }
    }

    pub fn push(&mut self, job: T) {
        let (reply, result) = sync_channel(1);
        self.results.push_back(result);
        if let Err(TrySendError::Full(order) | TrySendError::Disconnected(order)) =
            self.orders.try_send((job, reply))
        {
            carry_out(order, self.work);
        }
    }

    /// How many results are yet to be taken.
    pub fn len(&self) -> usize {
        self.results.len()
    }

    /// Waits for the oldest job. If its helper panicked there is none, and the scope then panics too.
    pub fn pop(&mut self) -> Option<T> {
        self.results.pop_front()?.recv().ok()
    }
}

fn carry_out<T>((mut job, reply): Order<T>, work: &dyn Fn(&mut T)) {
    work(&mut job);
    // After an error, nobody waits for the result.
    _ = reply.send(job);
}
