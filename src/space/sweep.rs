//! A scan around each point in turn, in the order of the slots.
#![allow(unsafe_code)]

use core::ops::Range;

use super::areas::Ball;
use super::party::{BATCH, Batch, PARTY, Party};
use super::sorted::{Sorted, View};
use crate::simd::with_simd;

/// With this many neighbours each, points pay for a loop of their own.
const CROWDED: usize = 10;
/// Finding the neighbours of this many points takes longer than waking a thread.
#[cfg(feature = "parallel")]
const POINTS_PER_PART: usize = 1024;

/// Takes a batch's owners, its slots, and how many centres it is from.
type Visit<'a> = &'a mut dyn FnMut(&[u32], &[u32], usize);

impl<const D: usize> View<'_, D> {
    #[inline(always)]
    pub(super) fn pairs(&self, radius: f32, mut visit: impl FnMut(usize, usize)) {
        let sorted = self.sorted();
        let indices = sorted.indices;
        self.sweep::<true>(0..sorted.len(), radius, &mut move |owners, slots, _| {
            for (&a, &slot) in owners.iter().zip(slots) {
                let b = indices[slot as usize];
                visit(a.min(b) as usize, a.max(b) as usize);
            }
        });
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn neighbours<T>(
        &self,
        radius: f32,
        results: &mut [T],
        visit: impl FnMut(&mut T, usize, usize),
    ) {
        self.check_results(results.len());
        // SAFETY: all the results are ours.
        unsafe { self.neighbours_of(0..self.sorted().len(), radius, results.as_mut_ptr(), visit) };
    }

    #[cfg(feature = "parallel")]
    #[inline(always)]
    #[track_caller]
    pub(super) fn par_neighbours<T: Send>(
        &self,
        radius: f32,
        results: &mut [T],
        visit: impl Fn(&mut T, usize, usize) + Sync,
    ) {
        use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

        self.check_results(results.len());
        // Unlike a plain pointer, it can be shared.
        let results = AtomicPtr::new(results.as_mut_ptr());
        crate::collections::for_each_part(self.sorted().len(), POINTS_PER_PART, |slots| {
            // SAFETY: no slot is in two parts, and no point in two slots.
            unsafe { self.neighbours_of(slots, radius, results.load(Relaxed), &visit) };
        });
    }

    #[track_caller]
    fn check_results(&self, results: usize) {
        let points = self.points;
        assert!(results == points, "the grid has {points} points, but there are {results} results");
    }

    /// # Safety
    /// There is a result for each point, and nothing else uses those of the points in `slots`.
    #[inline(always)]
    unsafe fn neighbours_of<T>(
        &self,
        slots: Range<usize>,
        radius: f32,
        results: *mut T,
        mut visit: impl FnMut(&mut T, usize, usize),
    ) {
        let results = core::ptr::slice_from_raw_parts_mut(results, self.points);
        // SAFETY: the caller's promise, as an owner is the index of a point in `slots`.
        let result_of = move |owner: u32| unsafe { &mut (*results)[owner as usize] };
        let indices = self.sorted().indices;
        let mut visit = move |result: &mut T, owner: u32, slot: u32| {
            visit(result, owner as usize, indices[slot as usize] as usize);
        };
        self.sweep::<false>(slots, radius, &mut move |owners, slots, centres| {
            if slots.len() < CROWDED * centres {
                for (&owner, &slot) in owners.iter().zip(slots) {
                    visit(result_of(owner), owner, slot);
                }
            } else {
                let mut done = 0;
                while let Some(&owner) = owners.get(done) {
                    let (owners, slots) = (&owners[done..], &slots[done..]);
                    done += visit_first_owner(result_of(owner), owners, slots, &mut visit);
                }
            }
        });
    }

    /// With `ONCE`, a point meets only those in later slots.
    #[inline(never)]
    fn sweep<const ONCE: bool>(&self, slots: Range<usize>, radius: f32, visit: Visit<'_>) {
        let mut batch = Batch { owners: [0; _], slots: [0; _], len: 0, centres: 0 };
        let mut party = Party::<D, ONCE>::EMPTY;
        let mut hand_over = |batch: &mut Batch| {
            visit(&batch.owners[..batch.len], &batch.slots[..batch.len], batch.centres);
            (batch.len, batch.centres) = (0, 0);
        };
        for first in slots.clone().step_by(PARTY) {
            let slots = first..slots.end.min(first + PARTY);
            let plan = with_simd!(|simd| party.plan(simd, &self.sorted(), slots, radius));
            while party.waiting != 0 {
                if plan.is_none() {
                    let centre = first + party.waiting.trailing_zeros() as usize;
                    party.waiting &= party.waiting - 1;
                    self.scan_alone::<ONCE>(centre, radius, &mut batch, &mut hand_over);
                    continue;
                }
                with_simd!(|simd| match self.sorted() {
                    // A loop for each case, so that neither has to ask.
                    all @ Sorted { mask: None, .. } => party.scan(simd, &all, radius, &mut batch),
                    some => party.scan(simd, &some, radius, &mut batch),
                });
                if party.waiting != 0 {
                    hand_over(&mut batch);
                }
            }
        }
        hand_over(&mut batch);
    }

    #[inline(never)]
    fn scan_alone<const ONCE: bool>(
        &self,
        centre: usize,
        radius: f32,
        batch: &mut Batch,
        hand_over: &mut dyn FnMut(&mut Batch),
    ) {
        let (sorted, mut len) = (self.sorted(), batch.len);
        let (ball, owner) = (Ball::new(sorted.point(centre), radius), sorted.indices[centre]);
        self.for_each_in(ball, |slot| {
            if len >= BATCH {
                batch.len = core::mem::take(&mut len);
                hand_over(batch);
            }
            (batch.owners[len], batch.slots[len]) = (owner, slot as u32);
            len += usize::from(if ONCE { slot > centre } else { slot != centre });
        });
        (batch.len, batch.centres) = (len, batch.centres + 1);
    }
}

/// Visits and counts the hits of the first owner. As an argument, `result` is known to overlap
/// nothing else, so it can stay in a register.
#[inline(never)]
fn visit_first_owner<T>(
    result: &mut T,
    owners: &[u32],
    slots: &[u32],
    visit: &mut impl FnMut(&mut T, u32, u32),
) -> usize {
    let (first, mut count) = (owners[0], 0);
    for (_, &slot) in owners.iter().zip(slots).take_while(|&(&owner, _)| owner == first) {
        visit(result, first, slot);
        count += 1;
    }
    count
}
