//! Every mutator of both lists, beside `Vec`.

use std::cell::Cell;

use hitchless::{List, SoaList};
use proptest::prelude::*;

use crate::rows::{Owner, TRACKED_PER_ROW};
use crate::support::ledger::Ledger;
use crate::support::seeded;

const OPERATIONS: u8 = 38;

/// The two lists share their method names but no trait. `$key` reaches a row's key from a row
/// view or a reference; for `Vec` it is always a reference.
macro_rules! model_test {
    ($name:ident, $List:ident, |$row:ident| $key:expr) => {
        proptest! {
            #![proptest_config(seeded(150))]
            #[test]
            fn $name(steps in prop::collection::vec((0..OPERATIONS, 0..999_usize, 0..999_usize), 0..90)) {
                let (ledger, serial) = (Ledger::default(), Cell::new(0));
                let make = || Owner::new(&ledger, serial.replace(serial.get() + 1));
                let (mut list, mut model) = ($List::<Owner>::new(), Vec::<Owner>::new());
                for (operation, a, b) in steps {
                    let (len, capacity) = (model.len(), list.capacity());
                    let (at, to) = (a % (len + 1), b % (len + 1));
                    let (range, count, small) = (at.min(to)..at.max(to), b % 9, b as u8 % 11);
                    let (row, rows) = (make(), Vec::from_iter((0..count).map(|_| make())));
                    let (has_rows, mut resizes) = (at < len && to < len, false);
                    macro_rules! both {
                        (|$each:ident| $call:expr) => {
                            assert_eq!({ let $each = &mut list; $call }, { let $each = &mut model; $call })
                        };
                    }
                    match operation {
                        0 => both!(|l| l.push(row.clone())),
                        1 => both!(|l| l.insert(at, row.clone())),
                        2 => both!(|l| l.insert(0, row.clone())),
                        3 => both!(|l| l.pop()),
                        4 if has_rows => both!(|l| l.remove(at)),
                        5 if has_rows => both!(|l| l.swap_remove(at)),
                        6 if has_rows => both!(|l| l.swap(at, to)),
                        7 => both!(|l| l.truncate(len - count.min(len))),
                        8 if a < 200 => both!(|l| l.clear()),
                        9 => both!(|l| l.extend(rows.iter().filter(|_| true).cloned())),
                        10 => both!(|l| l.extend_from_slice(&rows)),
                        11 if len < 60 => both!(|l| l.extend_from_within(range.clone())),
                        12 => both!(|l| l.append(&mut rows.iter().cloned().collect())),
                        13 => both!(|l| Vec::from(l.split_off(at))),
                        14 => both!(|l| l.resize(at + count, row.clone())),
                        15 => both!(|l| l.resize_with(at + count, || row.clone())),
                        16 => both!(|l| l.reverse()),
                        17 => both!(|l| l.rotate_left(at)),
                        18 => both!(|l| l.rotate_right(at)),
                        19 => both!(|l| l.dedup()),
                        20 => both!(|l| {
                            let mut drain = l.drain(range.clone());
                            (drain.next_back(), drain.len(), drain.take(count).fold(0, |sum, row| sum + row.serial()))
                        }),
                        21 => {
                            list.retain(|$row| $key != small);
                            model.retain(|row| row.key != small);
                        }
                        22 => {
                            list.retain_mut(|$row| { $key ^= 1; $key > small / 2 });
                            model.retain_mut(|row| { row.key ^= 1; row.key > small / 2 });
                        }
                        23 => {
                            list.retain_unordered(|$row| $key % 3 != 0);
                            while let Some(index) = model.iter().position(|row| row.key % 3 == 0) {
                                model.swap_remove(index);
                            }
                        }
                        24 => {
                            list.dedup_by_key(|$row| $key / 4);
                            model.dedup_by_key(|row| row.key / 4);
                        }
                        25 => {
                            let indices = Vec::from_iter(range.step_by(count + 1));
                            list.remove_indices(&indices);
                            indices.iter().rev().for_each(|&index| drop(model.remove(index)));
                        }
                        26 => {
                            // One iterator knows its length, and the other only part of it.
                            let (known, unknown) = rows.split_at(a % (count + 1));
                            list.insert_many(at, known.iter().chain(unknown.iter().filter(|_| true)).cloned());
                            model.splice(at..at, rows.clone());
                        }
                        27 => {
                            list.replace_range(range.clone(), rows.clone());
                            model.splice(range, rows.clone());
                        }
                        28 => {
                            list.remove_range(range.clone());
                            model.drain(range);
                        }
                        29 => {
                            let wanted = model.get(at).unwrap_or(&row).clone();
                            let found = model.iter().position(|row| *row == wanted);
                            assert_eq!(list.remove_item(&wanted), found.map(|index| model.remove(index)));
                        }
                        30 => {
                            let taken = list.extract_if(range.clone(), |$row| $key > small).take(count);
                            assert!(taken.eq(model.extract_if(range, |row| row.key > small).take(count)));
                        }
                        31 => {
                            let mut cursor = list.cursor();
                            let mut index = 0;
                            for _ in 0..to {
                                let key = cursor.next().map(|$row| $key).unwrap();
                                assert_eq!(cursor.index(), Some(index));
                                if key % 2 == 0 {
                                    assert_eq!(cursor.remove(), model.remove(index));
                                } else {
                                    index += 1;
                                }
                                if key < small {
                                    cursor.push(row.clone());
                                    model.push(row.clone());
                                }
                                resizes |= model.len() > capacity;
                            }
                            assert!(to < len || cursor.next().is_none());
                        }
                        32 => {
                            if a % 2 == 0 {
                                list.sort_by_key(|$row| $key);
                            } else {
                                list.radix_sort_by_key(|$row| $key);
                            }
                            model.sort_by_key(|row| row.key);
                        }
                        33 => both!(|l| l.sort()),
                        34 => {
                            resizes = true;
                            match a % 5 {
                                0 => list.reserve(count),
                                1 => list.reserve_exact(count),
                                2 => list.shrink_to(to + count),
                                3 => list.shrink_to_fit(),
                                _ => list.reserve_sort_scratch(),
                            }
                        }
                        35 => both!(|l| l.clone_from(&rows.iter().cloned().collect())),
                        36 => assert_eq!(list.pop_if(|$row| $key > 5), model.pop_if(|row| row.key > 5)),
                        _ => {
                            list.for_each_mut(|$row| $key = ($key + small) % 11);
                            model.iter_mut().for_each(|row| row.key = (row.key + small) % 11);
                        }
                    }
                    drop((row, rows));
                    assert_eq!(list, model, "after operation {operation}");
                    assert_eq!(ledger.alive(), 2 * TRACKED_PER_ROW * model.len());
                    assert!(list.len() <= list.capacity());
                    assert!(resizes || list.len() > capacity || list.capacity() == capacity);
                }
                let mut rest = list.into_iter();
                assert_eq!((rest.next_back(), rest.next()), (model.pop(), model.drain(..).next()));
                drop(rest);
                assert_eq!(ledger.alive(), 0);
            }
        }
    };
}

model_test!(soa_list_matches_vec, SoaList, |row| *row.key);
model_test!(list_matches_vec, List, |row| row.key);
