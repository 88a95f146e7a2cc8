//! Keys of any types, as integers.
//!
//! Grouping and joining compare keys, and comparing machine words is much cheaper than comparing typed columns. So
//! each key column becomes one or two *lanes* of 64-bit integers, equal exactly where the values are (strings get
//! a number from an interner), and a [`Layout`] packs the lanes into as few bits as their ranges allow. Nearly every
//! real key then fits one word, and many are small enough to index an array with no hashing at all.

mod groups;
mod hash;
mod index;
mod interner;
mod lanes;
mod layout;
mod memo;

pub use groups::GroupTable;
pub use hash::hash_rows;
pub use index::{HashIndex, MISSING};
pub use lanes::{KeyCoder, Lane, number_lanes};
pub use layout::{Layout, Packed, bits_for};

/// Asks for memory that a later iteration will read.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect but on the cache, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(item).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
