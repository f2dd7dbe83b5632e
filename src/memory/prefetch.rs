//! A cache hint.
#![allow(unsafe_code)]

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: SSE is enabled, and a prefetch never faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

const CACHE_LINE: usize = 64;

/// Asks for `count` cache lines, from that of `address` on.
#[inline(always)]
pub(crate) fn prefetch_lines<T>(address: *const T, count: usize) {
    (0..count).for_each(|line| prefetch(address.wrapping_byte_add(line * CACHE_LINE)));
}

/// Asks for every cache line that the `bytes` from `address` may lie in.
#[inline(always)]
pub(crate) fn prefetch_bytes<T>(address: *const T, bytes: usize) {
    prefetch_lines(address, bytes.div_ceil(CACHE_LINE));
    prefetch(address.wrapping_byte_add(bytes - 1));
}
