//! A scan around each point in turn, in the order of the slots.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::areas::Ball;
use super::party::{Batch, PARTY, Party};
use super::scan::{self, Scan};
use super::sorted::{Sorted, View};
use crate::simd::with_simd;

/// With this many neighbours each, points pay for a loop of their own.
const CROWDED: usize = 10;

impl<const D: usize> View<'_, D> {
    #[inline(always)]
    pub(super) fn pairs(&self, radius: f32, mut visit: impl FnMut(usize, usize)) {
        let indices = self.sorted().indices;
        self.sweep::<true>(0..u32::MAX, radius, |owners, slots, _| {
            for (&a, &slot) in owners.iter().zip(slots) {
                let b = indices[slot as usize];
                visit(a.min(b) as usize, a.max(b) as usize);
            }
        });
    }

    /// Visits the neighbours of the points that have `results`, whose indices start at `first`.
    #[inline(always)]
    pub(super) fn neighbours<T>(
        &self,
        radius: f32,
        first: usize,
        results: &mut [T],
        mut visit: impl FnMut(&mut T, usize, usize),
    ) {
        let (indices, asked) =
            (self.sorted().indices, first as u32..(first + results.len()) as u32);
        let mut visit = |result: &mut T, owner: u32, slot: u32| {
            visit(result, owner as usize, indices[slot as usize] as usize);
        };
        self.sweep::<false>(asked, radius, |owners, slots, centres| {
            if slots.len() < CROWDED * centres {
                for (&owner, &slot) in owners.iter().zip(slots) {
                    visit(&mut results[owner as usize - first], owner, slot);
                }
            } else {
                let mut done = 0;
                while let Some(&owner) = owners.get(done) {
                    let result = &mut results[owner as usize - first];
                    done += visit_first_owner(result, &owners[done..], &slots[done..], &mut visit);
                }
            }
        });
    }

    /// Gives `visit` each batch's owners and slots, and how many centres it is from. The loop is the
    /// caller's, so that what the user's closure captures can stay in registers.
    #[inline(always)]
    fn sweep<const ONCE: bool>(
        &self,
        asked: Range<u32>,
        radius: f32,
        mut visit: impl FnMut(&[u32], &[u32], usize),
    ) {
        let (party, slots) = (Party::new(asked, radius), 0..self.sorted().len());
        let mut sweep = Sweep::<D, ONCE> { party, has_plan: false, rest: None, slots };
        let mut batch = Batch { owners: [0; _], slots: [0; _], len: 0, centres: 0 };
        loop {
            let is_last = sweep.next_batch(self, &mut batch);
            visit(&batch.owners[..batch.len], &batch.slots[..batch.len], batch.centres);
            if is_last {
                return;
            }
        }
    }
}

/// With `ONCE`, a point meets only those in later slots.
struct Sweep<const D: usize, const ONCE: bool> {
    party: Party<D, ONCE>,
    /// Without one, each centre of the party has a scan of its own.
    has_plan: bool,
    /// What is left of such a scan.
    rest: Option<Scan>,
    /// Those after the party's.
    slots: Range<usize>,
}

impl<const D: usize, const ONCE: bool> Sweep<D, ONCE> {
    /// Says whether the batch is the last.
    #[inline(never)]
    fn next_batch(&mut self, view: &View<'_, D>, batch: &mut Batch) -> bool {
        (batch.len, batch.centres) = (0, 0);
        loop {
            let party = &mut self.party;
            if party.waiting == 0 {
                let slots = self.slots.start..self.slots.end.min(self.slots.start + PARTY);
                if slots.is_empty() {
                    return true;
                }
                self.slots.start = slots.end;
                self.has_plan =
                    with_simd!(|simd| party.plan(simd, &view.sorted(), slots)).is_some();
            } else if self.has_plan {
                with_simd!(|simd| match view.sorted() {
                    // A loop for each case, so that neither has to ask.
                    all @ Sorted { mask: None, .. } => party.scan(simd, &all, batch),
                    some => party.scan(simd, &some, batch),
                });
                if party.waiting != 0 {
                    return false;
                }
            } else if batch.len + scan::BATCH <= batch.slots.len() {
                self.scan_alone(view, batch);
            } else {
                return false;
            }
        }
    }

    /// Adds some or all of the first waiting centre's hits.
    fn scan_alone(&mut self, view: &View<'_, D>, batch: &mut Batch) {
        let (sorted, party) = (view.sorted(), &mut self.party);
        let centre = party.first + party.waiting.trailing_zeros() as usize;
        let (ball, mut len) = (Ball::new(sorted.point(centre), party.radius), batch.len);
        let mut buffer = [const { MaybeUninit::uninit() }; _];
        for &slot in view.next_batch(ball, &mut self.rest, &mut buffer) {
            batch.slots[len] = slot;
            len += usize::from(if ONCE { slot as usize > centre } else { slot as usize != centre });
        }
        batch.owners[batch.len..len].fill(sorted.indices[centre]);
        batch.len = len;
        if self.rest.is_none() {
            party.waiting &= party.waiting - 1;
            batch.centres += 1;
        }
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
