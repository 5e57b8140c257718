//! The workers, shared out so that slow programs hold up only one another.
//!
//! A call starts in one of a few lanes. If it is not done after [`QUICK`], it leaves the lane to the next
//! call, which gets another worker. When as many slow calls are under way as there may be, a call gets only a
//! [`TRIAL`]. If it needs more, it is stopped and waits for its turn among them. Evaluation is pure, so it can
//! simply start again.
//!
//! With two lanes, four calls may be slow at a time:
//!
//! ```text
//! slow calls 1 to 4   each leaves its lane after 50 ms, and goes on with the whole timeout
//! slow call 5         is stopped after 500 ms, and starts again once one of the four has ended
//! a quick call        finishes within its trial, without waiting for any of the five to end
//! ```

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ken_sandbox::{Error, Sandbox, Worker};
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const QUICK: Duration = Duration::from_millis(50);
const TRIAL: Duration = Duration::from_millis(500);
/// The number of slow calls that may run, beyond one for each lane.
const SLOW_CALLS: usize = 2;
/// Each program has a queue before the lanes, so that many calls of one program do not delay another's.
const QUEUES: usize = 256;

/// Does the call on a worker, within a time. It may be run twice.
pub type Work = Arc<dyn Fn(&mut Worker, Duration) -> Result<Vec<u8>, Error> + Send + Sync>;

/// The workers, and the permits that decide which call gets one.
pub struct Pool {
    sandbox: Sandbox,
    setup: Arc<[u8]>,
    /// The idle workers. The last was used most recently, and has the most programs compiled.
    idle: Mutex<Vec<Worker>>,
    most_idle: usize,
    queues: Vec<Arc<Semaphore>>,
    hasher: RandomState,
    lanes: Arc<Semaphore>,
    /// One permit for each call that may take the whole timeout.
    slow_permits: Arc<Semaphore>,
    busy: Gauge,
}

impl Pool {
    pub fn new(sandbox: Sandbox, setup: Arc<[u8]>, lanes: usize, busy: Gauge) -> Pool {
        let permits = |count| Arc::new(Semaphore::new(count));
        Pool {
            sandbox,
            setup,
            idle: Mutex::default(),
            most_idle: lanes,
            queues: (0..QUEUES).map(|_| permits(lanes)).collect(),
            hasher: RandomState::new(),
            lanes: permits(lanes),
            slow_permits: permits(lanes + SLOW_CALLS),
            busy,
        }
    }

    /// Runs `work` on a worker. `program` is the key that chooses its queue.
    pub async fn run(self: &Arc<Pool>, program: &str, work: Work) -> Result<Vec<u8>, Error> {
        let queue = &self.queues[self.hasher.hash_one(program) as usize % QUEUES];
        let lane = [acquire(queue).await?, acquire(&self.lanes).await?];
        if let Ok(permit) = Arc::clone(&self.slow_permits).try_acquire_owned() {
            let mut call = std::pin::pin!(self.call(work, self.sandbox.timeout, permit));
            if let Ok(result) = tokio::time::timeout(QUICK, &mut call).await {
                return result;
            }
            drop(lane);
            return call.await;
        }
        match self.call(Arc::clone(&work), TRIAL, lane).await {
            Err(Error::TimedOut(_)) if TRIAL < self.sandbox.timeout => {
                self.call(work, self.sandbox.timeout, acquire(&self.slow_permits).await?).await
            }
            result => result,
        }
    }

    /// Runs `work` once. `permits` are held until it ends, even if the client hangs up.
    async fn call(
        self: &Arc<Pool>,
        work: Work,
        time: Duration,
        permits: impl Send + 'static,
    ) -> Result<Vec<u8>, Error> {
        let pool = Arc::clone(self);
        let call = tokio::task::spawn_blocking(move || {
            let idle = || pool.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let warm = idle().pop();
            let mut worker = warm.unwrap_or_else(|| pool.sandbox.worker(Arc::clone(&pool.setup)));
            pool.busy.inc();
            let result = work(&mut worker, time);
            pool.busy.dec();
            let surplus = {
                let mut idle = idle();
                idle.extend(worker.id().map(|_| worker));
                (idle.len() > pool.most_idle).then(|| idle.remove(0))
            };
            drop((surplus, permits));
            result
        });
        call.await.map_err(|error| Error::Died(format!("was lost: {error}")))?
    }
}

async fn acquire(permits: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Error> {
    Arc::clone(permits).acquire_owned().await.map_err(|error| Error::Unavailable(error.to_string()))
}
