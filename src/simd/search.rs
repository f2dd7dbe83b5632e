//! Linear search that compares a block of values at a time.

use super::primitive::is_primitive;
use super::vectorized;
use crate::memory::prefetch;

const BLOCK: usize = 64;

/// Has no early exit, so that it compiles to vector comparisons.
#[inline(always)]
fn block_has<T: PartialEq>(block: &[T; BLOCK], value: &T) -> bool {
    block.iter().fold(false, |found, each| found | (each == value))
}

/// The processor's own prefetcher falls behind once a column outgrows the second-level cache.
#[inline(always)]
fn prefetch_ahead<T>(block: &[T; BLOCK]) {
    for line in (0..size_of_val(block)).step_by(128) {
        prefetch(block.as_ptr().wrapping_byte_add(4096 + line));
    }
}

/// Whether comparing a whole block costs less than stopping at the first match.
#[inline(always)]
fn suits_blocks<T>(len: usize) -> bool {
    let is_plain = size_of::<T>() <= 8 && !core::mem::needs_drop::<T>();
    len >= BLOCK && (is_primitive::<T>() || is_plain && size_of::<T>() <= align_of::<T>())
}

/// The index of the first element of `column` that equals `value`.
///
/// It is vectorised for numbers, and for small plain types such as ids and enums. It may compare
/// a few elements beyond the match.
///
/// ```
/// use hitchless::simd::{contains, index_of, last_index_of};
///
/// let hp = [5, 0, 7, 0];
/// assert_eq!((index_of(&hp, &0), last_index_of(&hp, &0)), (Some(1), Some(3)));
/// assert!(!contains(&hp, &6));
/// ```
#[inline]
pub fn index_of<T: PartialEq>(column: &[T], value: &T) -> Option<usize> {
    let mut start = 0;
    if suits_blocks::<T>(column.len()) {
        start = vectorized(
            #[inline(always)]
            move || {
                let (blocks, _) = column.as_chunks();
                let mut passed = 0;
                while passed < blocks.len() && !block_has(&blocks[passed], value) {
                    prefetch_ahead(&blocks[passed]);
                    passed += 1;
                }
                passed * BLOCK
            },
        );
    }
    column[start..].iter().position(|each| each == value).map(|index| start + index)
}

/// The index of the last element of `column` that equals `value`. See [`index_of`].
#[inline]
pub fn last_index_of<T: PartialEq>(column: &[T], value: &T) -> Option<usize> {
    let mut end = column.len();
    if suits_blocks::<T>(column.len()) {
        end = vectorized(
            #[inline(always)]
            move || {
                let (rest, blocks) = column.as_rchunks();
                let mut left = blocks.len();
                while left > 0 && !block_has(&blocks[left - 1], value) {
                    left -= 1;
                }
                rest.len() + left * BLOCK
            },
        );
    }
    column[..end].iter().rposition(|each| each == value)
}

/// Whether an element of `column` equals `value`. See [`index_of`].
#[inline]
pub fn contains<T: PartialEq>(column: &[T], value: &T) -> bool {
    index_of(column, value).is_some()
}
