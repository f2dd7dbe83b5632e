//! Every mutator, against a `Vec` of pairs for the order and a `HashMap` for the look-ups.

use std::collections::{HashMap, HashSet};

use hitchless::collections::soa_map::Entry;
use hitchless::{Handle, SoaMap, SoaSlots};
use proptest::prelude::*;

use crate::support::ledger::{Ledger, Tracked};
use crate::support::seeded;
use crate::{Crowded, Owner, Plain, plain};

const KEYS: i64 = 90;
const SHARED_KINDS: u8 = 17;

/// A kind of call, and a number for it to use.
type Step = (u8, u8);

/// Insertions are the kinds from `SHARED_KINDS + 9` on, which makes containers grow large.
fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec(
        (prop_oneof![0..SHARED_KINDS + 10, SHARED_KINDS..200], any::<u8>()),
        0..200,
    )
}

/// Makes a call that both containers have. `$key` turns a key, or a borrow of one, into the model's.
macro_rules! shared_step {
    ($rows:ident, $model:ident, $spare:ident, $kind:ident, $number:ident, $Key:ty, |$any:ident| $key:expr) => {{
        let (amount, len) = (i32::from($number), $model.len());
        let (index, doomed) = (usize::from($number) % len.max(1), |hp: i32| (hp + amount) % 5 == 0);
        let taken = |($any, row): ($Key, Owner)| ($key, row.plain());
        match $kind {
            0 if len > 0 => {
                assert_eq!(taken($rows.swap_remove_index(index)), $model.swap_remove(index))
            }
            1 => {
                let mut seen = Vec::new();
                $rows.retain(|$any, row| {
                    seen.push($key);
                    *row.hp += 1;
                    !doomed(*row.hp)
                });
                assert_eq!((seen.len(), HashSet::<_>::from_iter(&seen).len()), (len, len));
                $model.iter_mut().for_each(|(_, row)| row.0 += 1);
                extract(&mut $model, doomed, len);
            }
            2 => {
                let found =
                    Vec::from_iter($rows.extract_if(|_, row| doomed(*row.hp)).take(2).map(taken));
                assert_eq!(found, extract(&mut $model, doomed, 2));
            }
            3 if amount < 60 => {
                let first = Vec::from_iter($rows.drain().take(3).map(taken));
                assert_eq!(first, Vec::from_iter($model.drain(..).take(3)));
            }
            4 if amount < 60 => {
                $rows.clear();
                $model.clear();
            }
            5 => {
                $rows.sort_by(|a, b| b.hp.cmp(a.hp));
                $model.sort_by_key(|(_, row)| -row.0);
            }
            6 => {
                $rows.sort_by_key(|row| *row.hp % 7);
                $model.sort_by_key(|(_, row)| row.0 % 7);
            }
            7 => {
                $rows.radix_sort_by_key(|row| *row.hp ^ amount);
                $model.sort_by_key(|(_, row)| row.0 ^ amount);
            }
            8 if amount % 3 != 0 => {
                let before = $rows.capacity();
                $rows.reserve_lazily(usize::from($number) * 8);
                assert!($rows.capacity() >= before.max(len + usize::from($number) * 8));
            }
            8 => {
                $rows.reserve(usize::from($number) * 8);
                assert!($rows.capacity() >= len + usize::from($number) * 8);
            }
            9 => {
                let before = $rows.capacity();
                $rows.shrink_to(index * 2);
                assert_eq!($rows.capacity(), before.min(len.max(index * 2)));
            }
            10 => {
                $rows.shrink_to_fit();
                assert_eq!($rows.capacity(), len);
            }
            11 => {
                $spare.clone_from(&$rows);
                assert!($spare == $rows);
                std::mem::swap(&mut $spare, &mut $rows);
            }
            12 => {
                let copy = $rows.clone();
                let old = std::mem::replace(&mut $rows, copy);
                assert_eq!(Vec::from_iter(old.into_iter().map(taken)), $model);
            }
            13 => {
                let mut order = $model.iter_mut();
                $rows.for_each_pair_mut(|$any, row| {
                    let (key, expected) = order.next().unwrap();
                    assert_eq!($key, *key);
                    (*row.hp, expected.0) = (*row.hp ^ amount, expected.0 ^ amount);
                });
            }
            14 => {
                $rows.for_each_mut(|row| *row.hp += 1);
                $rows.values_mut().for_each(|row| *row.hp += 2);
                $rows.columns_mut().hp.iter_mut().for_each(|hp| *hp += 4);
                $rows.with_columns_mut(|columns| columns.hp.iter_mut().for_each(|hp| *hp += 8));
                $rows.keyed_columns_mut().1.hp.iter_mut().for_each(|hp| *hp += 16);
                $model.iter_mut().for_each(|(_, row)| row.0 += 31);
            }
            15 => {
                for (($any, row), (key, expected)) in
                    $rows.iter_mut().rev().zip($model.iter_mut().rev())
                {
                    assert_eq!($key, *key);
                    (*row.hp, expected.0) = (amount - *row.hp, amount - expected.0);
                }
            }
            16 if len > 0 => (*$rows.row_mut(index).hp, $model[index].1.0) = (amount, amount),
            _ => {}
        }
    }};
}

fn extract<K>(
    model: &mut Vec<(K, Plain)>,
    wanted: impl Fn(i32) -> bool,
    most: usize,
) -> Vec<(K, Plain)> {
    let next = || model.iter().position(|(_, row)| wanted(row.0)).map(|at| model.swap_remove(at));
    std::iter::from_fn(next).take(most).collect()
}

fn map_step(
    map: &mut SoaMap<Tracked, Owner, Crowded>,
    model: &mut Vec<(i64, Plain)>,
    ledger: &Ledger,
    (kind, number): Step,
    id: i64,
) {
    let (key, row) = (i64::from(number) % KEYS, (i32::from(number), id));
    let (real_key, real_row) = (ledger.track(key), Owner::new(ledger, row));
    let at = model.iter().position(|pair| pair.0 == key);
    let old = at.map(|at| model[at].1);
    // What the key has afterwards.
    let new = match kind - SHARED_KINDS {
        0 | 1 => {
            assert_eq!(map.remove(&real_key).map(Owner::plain), old);
            None
        }
        2 => {
            let removed = map.remove_entry(&real_key).map(|(key, row)| (key.value(), row.plain()));
            assert_eq!(removed, old.map(|row| (key, row)));
            None
        }
        3 => {
            match map.entry(real_key) {
                Entry::Occupied(entry) => {
                    assert_eq!((Some(entry.index()), Some(plain(entry.get()))), (at, old));
                    assert_eq!(Some(entry.remove().plain()), old);
                }
                Entry::Vacant(entry) => assert_eq!((entry.into_key().value(), old), (key, None)),
            }
            None
        }
        4 => {
            let entry = map.entry(real_key).and_modify(|row| *row.hp += 1);
            assert_eq!(entry.key().value(), key);
            *entry.or_insert_with(|| real_row).hp *= -1;
            Some(old.map_or((-row.0, id), |(hp, id)| (-hp - 1, id)))
        }
        5 => {
            assert_eq!(plain(map.entry(real_key).insert_entry(real_row).get()), row);
            Some(row)
        }
        6 => {
            map.get_mut(&real_key).into_iter().for_each(|row| *row.hp = 7);
            old.map(|(_, id)| (7, id))
        }
        7 => {
            map.sort_keys();
            return model.sort_unstable();
        }
        8 => {
            map.extend([(real_key.clone(), Owner::new(ledger, (0, -1))), (real_key, real_row)]);
            Some(row)
        }
        9..50 => {
            assert_eq!(map.try_insert(real_key, real_row).unwrap().map(Owner::plain), old);
            Some(row)
        }
        _ => {
            assert_eq!(map.insert(real_key, real_row).map(Owner::plain), old);
            Some(row)
        }
    };
    match (at, new) {
        (Some(at), Some(row)) => model[at].1 = row,
        (Some(at), None) => drop(model.swap_remove(at)),
        (None, new) => model.extend(new.map(|row| (key, row))),
    }
}

fn slots_step(
    slots: &mut SoaSlots<Owner>,
    model: &mut Vec<(Handle<Owner>, Plain)>,
    issued: &mut Vec<Handle<Owner>>,
    ledger: &Ledger,
    (kind, number): Step,
) {
    let row = (i32::from(number), issued.len() as i64);
    let real_row = Owner::new(ledger, row);
    // Live or stale.
    let known = issued.get(usize::from(number) % issued.len().max(1)).copied();
    let at = model.iter().position(|pair| Some(pair.0) == known);
    let handle = match (kind - SHARED_KINDS, known) {
        (0..5, Some(handle)) => {
            let removed = slots.remove(handle).map(Owner::plain);
            return assert_eq!(removed, at.map(|at| model.swap_remove(at).1));
        }
        (5, Some(handle)) => {
            let old = slots.set(handle, real_row).map(Owner::plain).map_err(Owner::plain);
            return assert_eq!(
                old,
                at.map(|at| std::mem::replace(&mut model[at].1, row)).ok_or(row)
            );
        }
        (6, Some(handle)) => {
            let written = slots.get_mut(handle).map(|row| *row.hp = 7);
            return assert_eq!(written, at.map(|at| model[at].1.0 = 7));
        }
        (7..20, _) => {
            let mut promised = None;
            let handle = slots.insert_with_handle(|handle| {
                promised = Some(handle);
                real_row
            });
            assert_eq!(promised, Some(handle));
            handle
        }
        (20..30, _) => {
            slots.extend([real_row]);
            *slots.handles().last().unwrap()
        }
        (30..50, _) => slots.try_insert(real_row).unwrap(),
        _ => slots.insert(real_row),
    };
    assert!(!issued.contains(&handle), "{handle:?} was given out twice");
    issued.push(handle);
    model.push((handle, row));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_map_matches_the_model_whatever_the_hasher(
        steps in steps(),
        distinct in prop::sample::select(&[1, 3, 20, u64::MAX]),
        salt: u64,
    ) {
        let (ledger, mut model) = (Ledger::default(), Vec::<(i64, Plain)>::new());
        let mut map = SoaMap::<Tracked, Owner, _>::with_hasher(Crowded { distinct, salt });
        let mut spare = SoaMap::with_hasher(Crowded { distinct: 7, salt: 0 });
        let keys = Vec::from_iter((0..KEYS).map(|key| Ledger::default().track(key)));
        for (id, (kind, number)) in (0..).zip(steps) {
            if kind < SHARED_KINDS {
                shared_step!(map, model, spare, kind, number, Tracked, |key| key.value());
            } else {
                map_step(&mut map, &mut model, &ledger, (kind, number), id);
            }
            let pairs = map.iter().map(|(key, row)| (key.value(), plain(row)));
            assert_eq!(Vec::from_iter(pairs), model);
            let indices: HashMap<_, _> = model.iter().map(|pair| pair.0).zip(0..).collect();
            for key in keys.iter().skip(id as usize % 3).step_by(3) {
                assert_eq!(map.index_of(key), indices.get(&key.value()).copied());
            }
            assert_eq!(ledger.alive(), 3 * (map.len() + spare.len()));
        }
        drop((map, spare));
        assert_eq!(ledger.alive(), 0);
    }

    #[test]
    fn slots_match_the_model(steps in steps()) {
        let (ledger, mut issued) = (Ledger::default(), Vec::new());
        let mut model = Vec::<(Handle<Owner>, Plain)>::new();
        let (mut slots, mut spare) = (SoaSlots::<Owner>::new(), SoaSlots::new());
        for (kind, number) in steps {
            if kind < SHARED_KINDS {
                shared_step!(slots, model, spare, kind, number, Handle<Owner>, |handle| handle);
            } else {
                slots_step(&mut slots, &mut model, &mut issued, &ledger, (kind, number));
            }
            assert_eq!(Vec::from_iter(slots.iter().map(|(handle, row)| (handle, plain(row)))), model);
            let rows: HashMap<_, _> = model.iter().copied().collect();
            for handle in &issued {
                assert_eq!(slots.get(*handle).map(plain), rows.get(handle).copied());
            }
            assert_eq!(ledger.alive(), 2 * (slots.len() + spare.len()));
        }
        drop((slots, spare));
        assert_eq!(ledger.alive(), 0);
    }
}
