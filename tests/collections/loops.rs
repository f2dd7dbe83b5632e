//! The vectorised loop, searches and filters, on both instruction sets.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hitchless::simd::{InstructionSet, contains, index_of, last_index_of};
use hitchless::{Soa, SoaList};

use crate::rows::roles;
use crate::support::small;

fn on_both_sets(test: impl Fn()) {
    test();
    #[cfg(feature = "std")]
    InstructionSet::with_portable(test);
}

#[test]
#[cfg(all(target_arch = "x86_64", feature = "std"))]
fn avx2_is_chosen_where_it_exists_unless_portable_is_forced() {
    let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    assert_eq!(InstructionSet::with_portable(InstructionSet::current), InstructionSet::Portable);
    assert_eq!(InstructionSet::current() != InstructionSet::Portable, has_avx2);
    let has_avx512 = is_x86_feature_detected!("avx512vbmi2");
    assert_eq!(InstructionSet::current() == InstructionSet::Avx512, has_avx512);
}

#[test]
fn each_row_is_visited_once_in_order_at_any_alignment() {
    on_both_sets(|| {
        for (len, removed) in
            [0, 1, 9, 300].into_iter().flat_map(|len| (0..9).map(move |n| (len, n)))
        {
            let mut list = roles(len + removed);
            list.drain(..removed as usize);
            let (mut model, mut visited) = (list.to_vec(), Vec::new());
            list.for_each_mut(|role| {
                visited.push(*role.id);
                if *role.hp > 0 {
                    *role.x = role.x.mul_add(0.1, *role.hp as f32 / 3.0);
                    *role.camp ^= 1;
                }
            });
            for role in model.iter_mut().filter(|role| role.hp > 0) {
                role.x = role.x.mul_add(0.1, role.hp as f32 / 3.0);
                role.camp ^= 1;
            }
            assert_eq!(list, model);
            assert!(visited.into_iter().eq(removed..len + removed));
        }
    });
}

#[test]
fn every_primitive_is_written_back_and_look_alikes_are_left_alone() {
    #[allow(non_camel_case_types)]
    type u32 = Option<Box<u8>>;
    #[derive(Soa, Clone, Debug, PartialEq)]
    struct Mixed(bool, char, i8, u16, f64, usize, i128, u32, (u8, u16));
    on_both_sets(|| {
        let mut list = SoaList::from(vec![Mixed(false, 'a', 1, 2, 3.0, 4, 5, None, (6, 7)); 70]);
        list.for_each_mut(|row| {
            (*row.0, *row.1, *row.2, *row.3, *row.4) = (true, '🦀', -1, 0xABCD, -0.5);
            (*row.5, *row.6, *row.7, row.8.1) = (usize::MAX, -5, Some(Box::new(8)), 9);
        });
        let expected =
            Mixed(true, '🦀', -1, 0xABCD, -0.5, usize::MAX, -5, Some(Box::new(8)), (6, 9));
        assert_eq!(list, vec![expected; 70]);
    });
}

#[test]
fn a_panic_keeps_the_writes_before_it() {
    on_both_sets(|| {
        let mut list = roles(500);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            list.for_each_mut(|role| {
                *role.x = -1.0;
                if *role.id == 332 {
                    crate::support::injected_panic();
                }
            });
        }));
        assert!(outcome.is_err());
        assert_eq!(last_index_of(list.columns().x, &-1.0), Some(332));
        assert!(list.columns().x[..333].iter().all(|&x| x == -1.0));
        assert_eq!(list.slice(333..), roles(500).slice(333..));
    });
}

#[test]
fn a_users_own_loop_runs_over_the_columns() {
    on_both_sets(|| {
        let mut list = roles(100);
        let total = list.with_columns_mut(|roles| {
            roles.hp.iter_mut().zip(&*roles.x).for_each(|(hp, x)| *hp = *x as i32);
            roles.id.iter().sum::<u32>()
        });
        assert_eq!(total, 4950);
        assert!(list.columns().hp.iter().copied().eq(0..100));
    });
}

#[test]
fn searches_find_the_first_and_last_match_at_every_position() {
    fn check<T: PartialEq + Clone>(filler: T, wanted: T) {
        for len in [0, 1, 63, 64, 65, 200] {
            let mut column = vec![filler.clone(); len];
            assert!(!contains(&column, &wanted) && last_index_of(&column, &wanted).is_none());
            for first in 0..len {
                let last = (first + 70).min(len - 1);
                (column[first], column[last]) = (wanted.clone(), wanted.clone());
                assert_eq!(index_of(&column, &wanted), Some(first));
                assert_eq!(last_index_of(&column, &wanted), Some(last));
                (column[first], column[last]) = (filler.clone(), filler.clone());
            }
        }
    }
    on_both_sets(|| {
        check(0_u8, 1);
        check(7_i32, -7);
        check(1_u64 << 40, 0);
        check(f32::NAN, 0.0);
        check("a", "b");
        assert_eq!(index_of(&[-0.0_f32; 100], &0.0), Some(0));
        assert_eq!(index_of(&[f64::NAN; 100], &f64::NAN), None);
    });
}

#[test]
fn filters_match_vec_for_every_cell_size_and_density() {
    #[derive(Soa, Clone, Debug, PartialEq)]
    struct Sizes(u8, u32, (u8, u16), Box<u32>, [u8; 5], [u32; 3], [u32; 25], f32, u64);
    let row = |n: u32| {
        let (byte, wide) = (n as u8, u64::from(n) * 0x1_0000_0003);
        Sizes(byte, n, (1, n as u16), Box::new(n), [byte; 5], [n; 3], [n; 25], n as f32, wide)
    };
    on_both_sets(|| {
        for len in [7, 64, 2047, 2048, 4101].map(small) {
            for removed_in_256 in [0, 1, 10, 128, 255, 256] {
                let keep = |n: u32| n.wrapping_mul(2_654_435_761) >> 24 >= removed_in_256;
                let expected = Vec::from_iter((0..len).filter(|&n| keep(n)).map(row));
                let doomed = Vec::from_iter((0..len as usize).filter(|&n| !keep(n as u32)));
                let mut retained = SoaList::from_iter((0..len).map(row));
                let mut removed = retained.clone();
                retained.retain(|row| keep(*row.1));
                removed.remove_indices(&doomed);
                assert!(retained == expected && removed == expected, "{len}, {removed_in_256}");
            }
        }
    });
}
