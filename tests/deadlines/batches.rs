//! The rules of `Due`, and prefetching.

use std::time::Duration;

use hitchless::time::{Deadline, Due};
use hitchless::{Handle, Soa, SoaSlots};

use crate::support::heap::heap_calls;
use crate::support::panic_message;
use crate::{MS, NS, SECOND, YEAR};

#[derive(Soa, Clone)]
struct Unit {
    hp: u32,
    next_attack: Deadline,
    #[soa(cold)]
    id: u32,
}

fn army(len: u32) -> SoaSlots<Unit> {
    (0..len).map(|id| Unit { hp: id, next_attack: Deadline::at(id % 7 * MS), id }).collect()
}

fn attackers(units: &mut SoaSlots<Unit>, now: Duration) -> Vec<u32> {
    let (mut due, units) = (Due::new(), units.columns_mut());
    due.scan(units.next_attack, now, |row, deadline| (units.id[row], deadline + 10 * MS));
    due.drain_with_ties_by(|&id| id).to_vec()
}

#[test]
fn a_deadline_dies_moves_and_rolls_back_with_its_row() {
    let mut units = army(9);
    let snapshot = units.clone();
    units.remove(units.handles()[0]);
    assert_eq!(attackers(&mut units, 11 * MS), [7, 1, 8, 2, 3, 4, 5, 6, 7, 1, 8]);

    units.clone_from(&snapshot);
    assert_eq!(attackers(&mut units, MS), [0, 7, 1, 8]);
}

#[test]
fn a_row_fires_1024_times_in_a_scan_and_the_rest_later() {
    let (mut due, mut column) = (Due::new(), [Deadline::at(MS)]);
    let counts = [(); 4].map(|()| {
        due.scan(&mut column, 2500 * MS, |_, deadline| ((), deadline + MS));
        due.drain().len()
    });
    assert_eq!((counts, column), ([1024, 1024, 452, 0], [Deadline::at(2501 * MS)]));
}

#[test]
fn a_deadline_that_does_not_move_on_fires_once_a_scan() {
    let (mut due, mut column) = (Due::new(), [Deadline::at(SECOND); 2]);
    for _ in 0..3 {
        due.scan(&mut column, YEAR, |row, deadline| (row, [deadline, Deadline::at(MS)][row]));
        assert_eq!(due.drain_with_ties_by(|&row| row).len(), 2);
    }
}

#[test]
fn any_times_come_out_in_order() {
    let key_range = Duration::from_nanos(1 << 32);
    for last in [key_range - NS, key_range, 500 * YEAR, Duration::MAX] {
        let mut due = Due::new();
        for (time, name) in [(last, 'c'), (Duration::ZERO, 'a'), (last, 'd'), (NS, 'b')] {
            due.push(time, name);
        }
        assert_eq!(due.drain(), ['a', 'b', 'c', 'd'], "{last:?}");
        assert_eq!(due.drain(), []);
    }
}

#[test]
fn a_panic_in_either_closure_loses_no_firing() {
    let (mut due, mut column) = (Due::new(), [Deadline::at(MS); 3]);
    panic_message(|| {
        due.scan(&mut column, MS, |row, _| {
            assert_ne!(row, 1);
            (row, Deadline::NEVER)
        });
    });
    due.scan(&mut column, MS, |row, _| (row, Deadline::NEVER));
    panic_message(|| due.drain_with_ties_by(|_| -> u8 { panic!("no key") }).len());
    assert_eq!(due.drain(), [0, 1, 2]);
}

#[test]
fn a_full_batch_makes_no_heap_call_and_nor_does_its_copy() {
    const LEN: usize = 3000;
    assert_eq!(heap_calls(|| drop(Due::<u8>::new())), 0);
    let mut original = Due::with_capacity(LEN);
    original.push(MS, LEN);
    let mut copy = original.clone();
    assert_eq!(format!("{copy:?}"), "{1ms: 3000}");
    assert_eq!((original.drain(), copy.drain()), (&[LEN][..], &[LEN][..]));

    for mut due in [original, copy] {
        // All tied, close together, and too far apart for the radix sort.
        for gap in [Duration::ZERO, NS, SECOND] {
            let mut column: Vec<_> = (0..LEN as u32).map(|row| Deadline::at(row * gap)).collect();
            let calls = heap_calls(|| {
                due.scan(&mut column, YEAR, |row, _| (row, Deadline::NEVER));
                assert_eq!(due.drain_with_ties_by(|&row| LEN - row).len(), LEN);
            });
            assert_eq!(calls, 0);
        }
    }
}

#[test]
fn an_impossible_capacity_is_an_error() {
    assert!(Due::<u64>::try_with_capacity(usize::MAX).is_err());
}

#[test]
fn a_scan_may_be_told_of_any_columns() {
    let (mut due, mut column) = (Due::new(), [Deadline::at(MS); 100]);
    for _ in 0..20 {
        due.prefetch(&[0_u64; 3]).prefetch::<u8>(&[]).prefetch(&[(); 5]);
    }
    due.scan(&mut column, MS, |row, _| (row, Deadline::NEVER));
    assert!(due.drain().iter().copied().eq(0..100));
}

#[test]
fn prefetching_takes_stale_and_foreign_handles() {
    let mut units = army(40_000);
    let mut handles = units.handles()[..1000].to_vec();
    handles[..500].iter().for_each(|&handle| _ = units.remove(handle));
    handles.extend([Handle::default(), Handle::from_bits(1 << 32 | 50_000).unwrap()]);

    for len in [0, 1, 64, 65, handles.len()] {
        let mut read = 0;
        let counted = handles[..len].iter().copied().inspect(|_| read += 1);
        assert_eq!(heap_calls(|| units.prefetch(counted, |unit| unit.id)), 0);
        assert_eq!(read, len);
    }
    army(9).prefetch(std::iter::from_fn(|| panic!("a small container reads none")), |unit| unit.hp);
}
