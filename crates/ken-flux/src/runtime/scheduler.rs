//! The scheduler. Each run has a task of its own, and the tasks share `--concurrent` slots.
//!
//! It takes the place of kube's `Controller`, where a reconcile counts against the limit until it returns. Here a run
//! gives up its slot whenever it waits, and a change ends the wait. With one slot:
//!
//! ```text
//! run A   render, apply | waits for health, without a slot | check, save the status
//! run B                 | render, apply, save the status   |
//! ```

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;

use super::Controller;
use crate::api::Key;
use crate::failure::Halt;
use crate::locked;
use crate::reconcile::{Memory, reconcile};

/// One run's claim on the shared slots. The run may work only while it holds one.
#[derive(Clone)]
pub struct Slot {
    all: Arc<Semaphore>,
    held: Arc<Mutex<Option<OwnedSemaphorePermit>>>,
}

impl Slot {
    /// Waits for `download`, and lets another run work in the meantime if that takes longer than `grace`. The grace
    /// keeps thousands of runs from all starting their quick downloads at once.
    pub async fn lend_during<T>(&self, grace: Duration, download: impl Future<Output = T>) -> T {
        let mut download = pin!(download);
        if let Ok(done) = timeout(grace, &mut download).await {
            return done;
        }
        self.release();
        let done = download.await;
        self.take().await;
        done
    }

    fn release(&self) {
        locked(&self.held).take();
    }

    /// Waits for a free slot. Returns false once the controller is stopping.
    async fn take(&self) -> bool {
        if locked(&self.held).is_some() {
            return true;
        }
        let Ok(permit) = self.all.clone().acquire_owned().await else { return false };
        *locked(&self.held) = Some(permit);
        true
    }
}

/// What a reconcile uses to wait: the run's slot, and the signal that the run has changed.
pub struct TaskHandle {
    slot: Slot,
    woken: watch::Receiver<u64>,
    /// How often the run had been woken when this reconcile began.
    pub wakeups: u64,
}

impl TaskHandle {
    /// Waits without a slot, so that a run which waits holds up no other. A change to the run or to one of
    /// its inputs ends the wait, and the reconcile with it.
    pub async fn pause(&mut self, duration: Duration) -> Result<(), Halt> {
        if self.rest(duration).await {
            return Err(Halt::Interrupted);
        }
        self.resume().await
    }

    /// Like [`Slot::lend_during`]. Once the grace is over, a change ends the download as it ends a pause.
    pub async fn download<T>(
        &mut self,
        grace: Duration,
        download: impl Future<Output = T>,
    ) -> Result<T, Halt> {
        let is_woken = async {
            tokio::time::sleep(grace).await;
            self.woken.changed().await
        };
        let done = tokio::select! {
            biased;
            done = self.slot.lend_during(grace, download) => done,
            _ = is_woken => return Err(Halt::Interrupted),
        };
        self.resume().await.map(|()| done)
    }

    /// Takes a slot again, if a wait that was cut short has left the run without one.
    pub async fn resume(&self) -> Result<(), Halt> {
        if self.slot.take().await { Ok(()) } else { Err(Halt::Interrupted) }
    }

    /// A handle to the slot, for work on another thread.
    pub fn slot(&self) -> Slot {
        self.slot.clone()
    }

    /// Releases the slot and sleeps. Returns whether the run was woken before the time was up.
    async fn rest(&mut self, duration: Duration) -> bool {
        self.slot.release();
        timeout(duration, self.woken.changed()).await.is_ok()
    }
}

/// The task of one run. It reconciles the run whenever that is woken or due, until the run is gone.
pub async fn attend(controller: Arc<Controller>, key: Key, woken: watch::Receiver<u64>) {
    let slot = Slot { all: controller.slots.clone(), held: Arc::default() };
    let mut task = TaskHandle { slot, woken, wakeups: 0 };
    let mut memory = Memory::default();
    while task.slot.take().await {
        let working = controller.working.read().await;
        task.wakeups = *task.woken.borrow_and_update();
        if controller.slots.is_closed() || controller.runs.retire(&key, || controller.metrics.forget(&key)) {
            return;
        }
        if !controller.fence.is_open() {
            drop(working);
            task.rest(controller.flags.requeue_dependency).await;
            continue;
        }
        // Boxed, so that a run at rest takes little room.
        let work = Box::pin(reconcile(&controller, &key, &mut memory, &mut task));
        // A panic in a library must not end the run's task.
        let next = AssertUnwindSafe(work).catch_unwind().await.unwrap_or(controller.flags.requeue_dependency);
        controller.runs.mark_served(&key, task.wakeups);
        drop(working);
        task.rest(next).await;
    }
}
