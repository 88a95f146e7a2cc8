//! The allocator, and how soon it gives freed memory back to the system.

use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_set, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, which the bindings do not name.
const PURGE_DELAY_OPTION: mi_option_t = 15;
const PURGE_DELAY: Duration = Duration::from_secs(10);
/// Under a smaller memory limit, a low peak matters more than speed.
const ROOMY_BYTES: u64 = 2_000_000_000;

/// Keeps freed memory for a while, so that the next query need not fault it in again.
pub fn tune(memory_limit: u64) {
    if memory_limit >= ROOMY_BYTES {
        // SAFETY: it stores one number, and the threads that allocate much have not started yet.
        unsafe { mi_option_set(PURGE_DELAY_OPTION, PURGE_DELAY.as_millis() as _) };
    }
}

/// mimalloc gives memory back only in the course of other work, so an idle server must ask it to.
pub async fn release_regularly() {
    loop {
        tokio::time::sleep(PURGE_DELAY / 2).await;
        // SAFETY: any thread may call it at any time.
        _ = tokio::task::spawn_blocking(|| unsafe { mi_collect(false) }).await;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_option_is_still_the_one_whose_default_is_a_second() {
        // SAFETY: it reads one number.
        assert_eq!(unsafe { libmimalloc_sys::mi_option_get(super::PURGE_DELAY_OPTION) }, 1000);
    }
}
