//! A stable sort that uses whatever buffer it is given, and so never allocates.
//!
//! It skips merges of runs that are already in order, so a nearly sorted list is cheap. Whatever a
//! comparison does, the slice ends up holding each element once.
#![allow(unsafe_code)]

use core::hint::select_unpredictable;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::{ptr, slice};

const INSERTION_LEN: usize = 12;
const STACK_BYTES: usize = 4096;

/// As many `T` as fit in `bytes`.
pub(super) fn typed<T>(bytes: &mut [MaybeUninit<u8>]) -> &mut [MaybeUninit<T>] {
    let skipped = bytes.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let Some(bytes) = bytes.get_mut(skipped..) else { return &mut [] };
    let len = bytes.len().checked_div(size_of::<T>()).unwrap_or(0);
    // SAFETY: the start is aligned, the elements fit, and any bytes are valid as `MaybeUninit`.
    unsafe { slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), len) }
}

/// Sorts with `scratch`, or a little of the stack if that is more. Half the items' size is enough
/// for full speed.
pub(super) fn sort<T>(
    items: &mut [T],
    scratch: &mut [MaybeUninit<u8>],
    mut is_less: impl FnMut(&T, &T) -> bool,
) {
    if size_of::<T>() != 0 {
        let mut stack = [MaybeUninit::uninit(); STACK_BYTES];
        let buffer = if scratch.len() > STACK_BYTES { scratch } else { &mut stack };
        sort_halves(items, typed(buffer), &mut is_less);
    }
}

fn sort_halves<T>(
    items: &mut [T],
    buffer: &mut [MaybeUninit<T>],
    is_less: &mut impl FnMut(&T, &T) -> bool,
) {
    if items.len() <= INSERTION_LEN {
        return insertion_sort(items, is_less);
    }
    let mid = items.len() / 2;
    sort_halves(&mut items[..mid], buffer, is_less);
    sort_halves(&mut items[mid..], buffer, is_less);
    merge(items, mid, buffer, is_less);
}

/// Elements that are out of the slice, and the hole that they go back to on drop.
struct Hole<T> {
    next: *const T,
    end: *const T,
    hole: *mut T,
}

impl<T> Drop for Hole<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: whoever makes a `Hole` keeps the hole as long as `next..end`, and apart from it.
        unsafe {
            self.hole.copy_from_nonoverlapping(self.next, self.end.offset_from_unsigned(self.next))
        };
    }
}

fn insertion_sort<T>(items: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
    let (len, start) = (items.len(), items.as_mut_ptr());
    for index in 1..len {
        // SAFETY: all pointers stay within `start..=start + index`. The held element is compared
        // in its own place, and `Hole` puts it back even on a panic.
        unsafe {
            let item = start.add(index);
            if !is_less(&*item, &*item.sub(1)) {
                continue;
            }
            let held = ManuallyDrop::new(item.read());
            let next = ptr::from_ref::<T>(&held);
            let mut gap = Hole { next, end: next.add(1), hole: item };
            loop {
                gap.hole.copy_from_nonoverlapping(gap.hole.sub(1), 1);
                gap.hole = gap.hole.sub(1);
                if gap.hole == start || !is_less(&*next, &*gap.hole.sub(1)) {
                    break;
                }
            }
        }
    }
}

/// Merges the sorted runs on either side of `mid`.
fn merge<T>(
    items: &mut [T],
    mid: usize,
    buffer: &mut [MaybeUninit<T>],
    is_less: &mut impl FnMut(&T, &T) -> bool,
) {
    let len = items.len();
    if mid == 0 || mid == len || !is_less(&items[mid], &items[mid - 1]) {
        return;
    }
    if mid <= buffer.len() {
        return merge_through(items, &mut buffer[..mid], is_less);
    }
    if len == 2 {
        return items.swap(0, 1);
    }
    // Halve the longer run, find where its middle belongs in the other, and swap the inner parts.
    let (left, right) = items.split_at(mid);
    let (left_cut, right_cut) = if left.len() >= right.len() {
        (mid / 2, right.partition_point(|item| is_less(item, &left[mid / 2])))
    } else {
        let cut = right.len() / 2;
        (left.partition_point(|item| !is_less(&right[cut], item)), cut)
    };
    items[left_cut..mid + right_cut].rotate_left(mid - left_cut);
    let (front, back) = items.split_at_mut(left_cut + right_cut);
    merge(front, left_cut, buffer, is_less);
    merge(back, mid - left_cut, buffer, is_less);
}

/// Merges two runs, of which the first is as long as `buffer`.
fn merge_through<T>(
    items: &mut [T],
    buffer: &mut [MaybeUninit<T>],
    is_less: &mut impl FnMut(&T, &T) -> bool,
) {
    assert!(buffer.len() <= items.len());
    let (items, mid) = (items.as_mut_ptr_range(), buffer.len());
    let buffer = buffer.as_mut_ptr().cast::<T>();
    // SAFETY: the first run moves to the buffer. The hole is always as long as what is left of it
    // and ends at `right`, so a copy never overlaps, and `Hole` fills it even on a panic.
    unsafe {
        buffer.copy_from_nonoverlapping(items.start, mid);
        let mut left = Hole { next: buffer, end: buffer.add(mid), hole: items.start };
        let mut right = items.start.add(mid).cast_const();
        while left.next != left.end && right != items.end {
            let take_right = is_less(&*right, &*left.next);
            left.hole
                .copy_from_nonoverlapping(select_unpredictable(take_right, right, left.next), 1);
            left.hole = left.hole.add(1);
            right = right.add(usize::from(take_right));
            left.next = left.next.add(usize::from(!take_right));
        }
    }
}
