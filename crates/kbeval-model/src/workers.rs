//! Workers that each have a private one-thread pool, so that a matrix product stays on its core.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ModelError;

/// How many cores this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

/// A fixed number of workers, shared by any number of callers.
pub struct Workers {
    idle: Mutex<Vec<ThreadPool>>,
    freed: Condvar,
    count: usize,
}

impl Workers {
    /// With a `count` of 0, work stays on the caller's thread and rayon's global pool.
    pub fn new(count: usize) -> Result<Self, ModelError> {
        let pools = (0..count).map(|_| ThreadPoolBuilder::new().num_threads(1).build().map_err(ModelError::inference));
        Ok(Self { idle: Mutex::new(pools.collect::<Result<_, _>>()?), freed: Condvar::new(), count })
    }

    /// How many jobs can run at once.
    pub fn count(&self) -> usize {
        self.count.max(1)
    }

    /// Does `work` on each job, on as many workers as are free, and returns the results in order.
    pub fn map<J: Sync, T: Send>(&self, jobs: &[J], work: impl Fn(&J) -> T + Sync) -> Vec<T> {
        let mut results: Vec<Option<T>> = jobs.iter().map(|_| None).collect();
        let queue = Mutex::new(jobs.iter().zip(&mut results));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = || {
            while let Some((job, result)) = next() {
                *result = Some(self.run(|| work(job)));
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.count().min(jobs.len()) {
                scope.spawn(drain);
            }
            drain();
        });
        results.into_iter().flatten().collect()
    }

    fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if self.count == 0 {
            return work();
        }
        let lock = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = self.freed.wait_while(lock(), |idle| idle.is_empty()).unwrap_or_else(PoisonError::into_inner).pop();
        let pool = pool.expect("the wait ends only when a pool is idle");
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pool.install(work)));
        lock().push(pool);
        self.freed.notify_one();
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
