//! One worker a core, each in a private one-thread pool.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::T5Error;

static CLAIMED: AtomicBool = AtomicBool::new(false);

/// Lets models that are loaded afterwards run one batch a core, which is much faster than sharing each operation.
///
/// It shrinks Candle's process-wide pool to one thread, since that pool would fight the workers. Any other Candle
/// model in the process is affected too, which is why this crate never does it unasked.
///
/// # Safety
/// It sets the environment variable `CANDLE_NUM_THREADS` for a moment, so no other thread may be using the
/// environment. Call it at the start of `main`.
#[allow(unsafe_code)]
pub unsafe fn claim_cores() {
    const NAME: &str = "CANDLE_NUM_THREADS";
    if std::env::var_os(NAME).is_none() {
        // SAFETY: the caller promises that no other thread uses the environment.
        unsafe { std::env::set_var(NAME, "1") };
        // Candle reads the variable once, here. Child processes need not inherit it.
        candle_core::utils::barrier_pool();
        // SAFETY: as above; a pool of one starts no thread.
        unsafe { std::env::remove_var(NAME) };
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
