//! The allocator, and how soon it gives freed memory back to the system.

use std::time::Duration;

use libmimalloc_sys::{mi_collect, mi_option_set, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, which the bindings do not name.
const PURGE_DELAY_OPTION: mi_option_t = 15;
const PURGE_DELAY: Duration = Duration::from_secs(10);
const TIGHT_PURGE_DELAY: Duration = Duration::from_millis(5);
/// Under a smaller memory limit, a low peak matters more than speed.
const ROOMY_BYTES: u64 = 1_000_000_000;

/// With room, keeps freed memory for a while, so that the next query need not fault it in again. Without, gives it
/// back almost at once, and does without huge pages, each of which stays whole while any part of it is in use.
pub fn tune(memory_limit: u64) {
    let roomy = memory_limit >= ROOMY_BYTES;
    let delay = if roomy { PURGE_DELAY } else { TIGHT_PURGE_DELAY };
    // SAFETY: it stores one number, and the threads that allocate much have not started yet.
    unsafe { mi_option_set(PURGE_DELAY_OPTION, delay.as_millis() as _) };
    #[cfg(target_os = "linux")]
    if !roomy {
        // SAFETY: it sets a flag of the process, and takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_usize, 0_usize, 0_usize, 0_usize) };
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
