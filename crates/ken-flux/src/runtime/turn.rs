//! Each run has a task of its own, and the tasks take turns at `--concurrent` slots.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;

use super::Controller;
use crate::api::Key;
use crate::failure::Halt;
use crate::reconcile::{Memory, reconcile};

pub struct Turn {
    slots: Arc<Semaphore>,
    slot: Option<OwnedSemaphorePermit>,
    woken: watch::Receiver<u64>,
    /// How often the run had been woken when this reconcile began.
    pub count: u64,
}

impl Turn {
    /// Waits without a slot, so that a run which waits holds up no other. A change to the run or to one of
    /// its inputs ends the wait, and the reconcile with it.
    pub async fn pause(&mut self, duration: Duration) -> Result<(), Halt> {
        if self.rest(duration).await || !self.take_slot().await {
            return Err(Halt::Interrupted);
        }
        Ok(())
    }

    /// Whether the run was woken before the time was up.
    async fn rest(&mut self, duration: Duration) -> bool {
        self.slot = None;
        timeout(duration, self.woken.changed()).await.is_ok()
    }

    /// False once the controller is stopping.
    async fn take_slot(&mut self) -> bool {
        self.slot = self.slots.clone().acquire_owned().await.ok();
        self.slot.is_some()
    }
}

pub async fn attend(controller: Arc<Controller>, key: Key, woken: watch::Receiver<u64>) {
    let mut turn = Turn { slots: controller.slots.clone(), slot: None, woken, count: 0 };
    let mut memory = Memory::default();
    while turn.take_slot().await {
        let working = controller.working.read().await;
        turn.count = *turn.woken.borrow_and_update();
        if controller.slots.is_closed() || controller.runs.retire(&key, || controller.metrics.forget(&key)) {
            return;
        }
        // Boxed, so that a run at rest takes little room.
        let work = Box::pin(reconcile(&controller, &key, &mut memory, &mut turn));
        // A panic in a library must not leave the run with nobody to attend it.
        let next = AssertUnwindSafe(work).catch_unwind().await.unwrap_or(controller.flags.requeue_dependency);
        controller.runs.mark_served(&key, turn.count);
        drop(working);
        turn.rest(next).await;
    }
}
