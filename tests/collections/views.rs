//! Rows, ranges, chunks and iterators.

use std::hash::{BuildHasher, RandomState};
use std::slice::GetDisjointMutError::{IndexOutOfBounds, OverlappingIndices};

use hitchless::collections::SoaSlice;
use hitchless::{List, SoaList};

use crate::rows::{Role, role, roles};

fn ids(rows: SoaSlice<'_, Role>) -> Vec<u32> {
    rows.columns().id.to_vec()
}

#[test]
fn single_rows() {
    let mut list = roles(3);
    assert!(list.get(3).is_none() && list.get_mut(3).is_none());
    assert_eq!(list.set(1, role(7)), role(1));
    *list.first_mut().unwrap().id = 5;
    *list.last_mut().unwrap().id = 9;
    assert_eq!((*list.first().unwrap().id, *list.last().unwrap().id), (5, 9));
    assert_eq!((list.index_of(&role(7)), list.contains(&role(1))), (Some(1), false));
    assert!(roles(0).last().is_none() && roles(0).columns().id.last().is_none());
}

#[test]
fn disjoint_rows() {
    let mut list = roles(3);
    let [a, b] = list.get_disjoint_mut([2, 0]).unwrap();
    std::mem::swap(a.id, b.id);
    assert_eq!(list.columns().id, [2, 1, 0]);
    assert_eq!(list.get_disjoint_mut([1, 0, 1]).err(), Some(OverlappingIndices));
    assert_eq!(list.get_disjoint_mut([0, 3]).err(), Some(IndexOutOfBounds));
}

#[test]
fn ranges_and_chunks() {
    let mut list = roles(8);
    assert_eq!(ids(list.slice(2..7).slice(1..=2)), [3, 4]);
    assert_eq!(
        Vec::from_iter(list.chunks(3).rev().map(ids)),
        [&[6, 7][..], &[3, 4, 5], &[0, 1, 2]]
    );
    assert_eq!(list.chunks(usize::MAX).len(), 1);
    list.chunks_mut(3).for_each(|mut chunk| chunk.reverse());
    list.slice_mut(5..).for_each_mut(|role| *role.id += 10);
    assert_eq!(list.columns().id, [2, 1, 0, 5, 4, 13, 17, 16]);
    let mut copy = SoaList::new();
    copy.extend_from_rows(list.slice(..2));
    assert_eq!(copy, [role(2), role(1)]);
}

#[test]
fn iterators_run_from_both_ends_and_nest() {
    let mut list = roles(9);
    let mut rows = list.iter();
    assert_eq!((*rows.nth(1).unwrap().id, *rows.nth_back(2).unwrap().id, rows.len()), (1, 6, 4));
    assert!(rows.nth(usize::MAX).is_none() && rows.next_back().is_none());
    let ordered_pairs = list.iter().flat_map(|a| list.iter().filter(move |b| a.id < b.id));
    assert_eq!(ordered_pairs.count(), 36);

    let all = Vec::from_iter(list.iter_mut().rev());
    all.into_iter().zip(0..).for_each(|(role, id)| *role.id = id);
    assert!(list.columns().id.iter().copied().eq((0..9).rev()));
    let mut drain = list.drain(6..);
    drain.next();
    assert_eq!(ids(drain.as_slice()), [1, 0]);
}

#[test]
fn binary_search_finds_the_first_match_or_the_place_for_it() {
    for len in 0..12 {
        let (list, model) = (roles(len), Vec::from_iter(0..len));
        for wanted in 0..14 {
            let place = model.partition_point(|id| id / 2 * 2 < wanted);
            let found = model.iter().any(|id| id / 2 * 2 == wanted);
            let expected = if found { Ok(place) } else { Err(place) };
            assert_eq!(list.binary_search_by_key(&wanted, |role| role.id / 2 * 2), expected);
        }
    }
}

#[test]
fn lists_hash_and_print_as_vec_does() {
    #[derive(hitchless::Soa, Clone, Debug, Hash)]
    struct Pair(u8, #[soa(cold)] String);
    let (model, state) = (vec![Pair(1, "a".into()), Pair(2, "b".into())], RandomState::new());
    let (rows, items) = (SoaList::from(model.clone()), List::from(model.clone()));
    assert_eq!([state.hash_one(&rows), state.hash_one(&items)], [state.hash_one(&model); 2]);
    assert_eq!(format!("{rows:?} {items:?}"), format!("{model:?} {model:?}"));
}

/// Checked as a value, because the compiler's message for a missing `Send` names private types.
#[test]
fn send_and_sync_follow_the_rows_and_the_allocator() {
    use std::cell::Cell;
    use std::marker::PhantomData;
    use std::rc::Rc;
    use std::sync::MutexGuard;

    use hitchless::collections::{SoaSliceMut, Strided, StridedMut, list, soa_list};

    #[derive(hitchless::Soa)]
    struct Row<T>(T);
    struct Probe<T>(PhantomData<T>);
    trait Otherwise {
        const SEND: bool = false;
    }
    impl<T> Otherwise for Probe<T> {}
    impl<T: Send> Probe<T> {
        const SEND: bool = true;
    }
    /// Each type must be `Send` and `Sync` exactly when the first is, whatever `T` is.
    macro_rules! alike {
        ({$($T:ty),*} $Like:ty, $ours:tt) => {$({ type T = $T; alike!(@ $Like, $ours); })*};
        (@ $Like:ty, ($($Ours:ty),*)) => {$(assert_eq!(
            (Probe::<$Ours>::SEND, Probe::<&$Ours>::SEND),
            (Probe::<$Like>::SEND, Probe::<&$Like>::SEND),
            "{}", std::any::type_name::<$Ours>()
        );)*};
        ($Like:ty: $($Ours:ty),*) => {
            alike!({u8, Cell<u8>, MutexGuard<'static, u8>, Rc<u8>} $Like, ($($Ours),*))
        };
    }
    alike!(Vec<T>: List<T>, SoaList<Row<T>>, list::IntoIter<T>, list::Drain<T>, list::Cursor<T>);
    alike!(&[T]: SoaSlice<Row<T>>, soa_list::Iter<Row<T>>, Strided<T>);
    alike!(&mut [T]: SoaSliceMut<Row<T>>, soa_list::IterMut<Row<T>>, StridedMut<T>);
    alike!((T, Rc<u8>): List<T, &hitchless::Temp>, SoaList<Row<T>, &hitchless::Temp>);
}
