//! The lists behind one interface, each used in its fastest ordinary way.

use std::collections::VecDeque;

use hitchless::SoaList;

use super::rows::{Named, Role, Seed, Wide, checksum, for_soa_derive, for_soa_rs};

pub type SoaRs = soa_rs::Soa<for_soa_rs::Role>;
pub type SoaDerive = for_soa_derive::RoleVec;

pub trait Rows: Sized {
    const NAME: &str;
    type Row: From<Seed>;

    /// Holds a row for each seed, with room for `spare` more.
    fn build(seeds: &[Seed], spare: usize) -> Self;
    fn checksum(&self) -> u64;
    fn push(&mut self, row: Self::Row);
    fn pop(&mut self) -> Option<Self::Row>;
    fn insert(&mut self, index: usize, row: Self::Row);
    fn remove(&mut self, index: usize) -> Self::Row;
    fn swap_remove(&mut self, index: usize) -> Self::Row;

    #[inline(always)]
    fn push_front(&mut self, row: Self::Row) {
        self.insert(0, row);
    }

    #[inline(always)]
    fn pop_front(&mut self) -> Self::Row {
        self.remove(0)
    }
}

/// `$own` are the methods that differ, or else those of a list with `Vec`'s names.
macro_rules! rows {
    ($name:literal, $List:ty, $Row:ty) => {
        rows! { $name, $List, $Row,
            fn push(&mut self, row: $Row) {
                <$List>::push(self, row);
            }

            fn pop(&mut self) -> Option<$Row> {
                <$List>::pop(self)
            }

            fn remove(&mut self, index: usize) -> $Row {
                <$List>::remove(self, index)
            }

            fn swap_remove(&mut self, index: usize) -> $Row {
                <$List>::swap_remove(self, index)
            }
        }
    };
    ($name:literal, $List:ty, $Row:ty, $($own:item)*) => {
        impl Rows for $List {
            const NAME: &str = $name;
            type Row = $Row;

            fn build(seeds: &[Seed], spare: usize) -> Self {
                let mut list = <$List>::with_capacity(seeds.len() + spare);
                // Filling the spare room once keeps page faults out of every contender's time.
                for &seed in seeds.iter().chain(&seeds[..spare]) {
                    Rows::push(&mut list, seed.into());
                }
                list.truncate(seeds.len());
                list
            }

            fn checksum(&self) -> u64 {
                checksum(self.iter().map(|row| (row.hp.to_owned(), row.id.to_owned())))
            }

            #[inline(always)]
            fn insert(&mut self, index: usize, row: $Row) {
                <$List>::insert(self, index, row);
            }

            $(#[inline(always)] $own)*
        }
    };
}

rows!("hitchless", SoaList<Role>, Role);
rows!("hitchless", SoaList<Wide>, Wide);
rows!("hitchless", SoaList<Named>, Named);
rows!("Vec", Vec<Role>, Role);
rows!("Vec", Vec<Wide>, Wide);
rows!("Vec", Vec<Named>, Named);
rows!("soa-rs", SoaRs, for_soa_rs::Role);
rows!("soa_derive", SoaDerive, for_soa_derive::Role);

rows! { "VecDeque", VecDeque<Role>, Role,
    fn push(&mut self, row: Role) {
        self.push_back(row);
    }

    fn pop(&mut self) -> Option<Role> {
        self.pop_back()
    }

    fn remove(&mut self, index: usize) -> Role {
        VecDeque::remove(self, index).expect("a row")
    }

    fn swap_remove(&mut self, index: usize) -> Role {
        self.swap_remove_back(index).expect("a row")
    }

    fn push_front(&mut self, row: Role) {
        VecDeque::push_front(self, row);
    }

    fn pop_front(&mut self) -> Role {
        VecDeque::pop_front(self).expect("a row")
    }
}
