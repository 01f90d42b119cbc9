//! One worker a core, each in a private one-thread pool.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::T5Error;

static CLAIMED: AtomicBool = AtomicBool::new(false);

/// Lets models that are loaded afterwards run one batch a core, which is much faster than sharing each operation.
///
/// Where they are unset, it sets `CANDLE_NUM_THREADS` and `RAYON_NUM_THREADS` to 1, since the pools that they size
/// would fight the workers. That affects all else in the process that uses Candle or rayon's global pool, and its
/// child processes, which is why this crate never does it unasked.
///
/// # Safety
/// It changes the environment, so no other thread may be using that. Call it at the start of `main`.
#[allow(unsafe_code)]
pub unsafe fn claim_cores() {
    // Candle reads the second before every matrix product, and without it counts the cores anew each time.
    for name in ["CANDLE_NUM_THREADS", "RAYON_NUM_THREADS"].into_iter().filter(|name| std::env::var_os(name).is_none())
    {
        // SAFETY: the caller promises that no other thread uses the environment.
        unsafe { std::env::set_var(name, "1") };
    }
    CLAIMED.store(true, Ordering::Relaxed);
}

pub(crate) struct Workers {
    idle: Mutex<Vec<ThreadPool>>,
    freed: Condvar,
    /// 0 when work stays on the caller's thread.
    count: usize,
}

impl Workers {
    pub(crate) fn new(threads: Option<usize>) -> Result<Self, T5Error> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let count = threads.or_else(|| CLAIMED.load(Ordering::Relaxed).then(cores)).unwrap_or(0);
        let pools = (0..count).map(|_| ThreadPoolBuilder::new().num_threads(1).build().map_err(T5Error::inference));
        Ok(Self { idle: Mutex::new(pools.collect::<Result<_, _>>()?), freed: Condvar::new(), count })
    }

    pub(crate) fn count(&self) -> usize {
        self.count.max(1)
    }

    /// Runs `work` on the next free worker, where rayon, and so Candle's matrix products, see one thread.
    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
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
