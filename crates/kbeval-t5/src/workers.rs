//! Claiming one core for each batch.

use std::sync::atomic::{AtomicBool, Ordering};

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

/// How many workers a model gets unless it is told: one a core once they are claimed, and otherwise none.
pub(crate) fn default_count() -> usize {
    if CLAIMED.load(Ordering::Relaxed) { kbeval_model::internal::cores() } else { 0 }
}
