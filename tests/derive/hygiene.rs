//! Derived code depends on no name in the user's scope, and adds none.

use hitchless::SoaList;

use crate::shapes::behaves_as_vec;

#[no_implicit_prelude]
#[allow(non_camel_case_types, non_upper_case_globals, dead_code)]
mod bare {
    use ::hitchless as engine;

    pub struct usize;
    pub struct bool;
    pub struct Option;
    pub struct RowRef(pub u8);
    pub const at: u8 = 0;
    pub const len: u8 = 0;

    #[derive(engine::Soa)]
    #[soa(crate = engine)]
    pub struct Inner(pub u8);

    #[derive(engine::Soa)]
    #[soa(crate = "self::engine")]
    pub struct Row<'row> {
        pub r#type: RowRef,
        pub as_ref: &'row u8,
        #[soa(cold)]
        pub to_owned: for<'a> fn(&'a u8) -> &'a u8,
        #[soa(flatten)]
        pub borrow: Inner,
        #[soa(lanes = [u8; 2])]
        pub pointers: (u8, u8),
    }
}

#[test]
fn derives_without_the_prelude_under_another_crate_name() {
    let (r#type, borrow) = (bare::RowRef(1), bare::Inner(3));
    let row = bare::Row { r#type, as_ref: &2, to_owned: |x| x, borrow, pointers: (4, 5) };
    let list = SoaList::from([row]);
    let row = list.row(0).as_ref().r#type.0;
    let hitchless::Ref::<bare::Row<'_>> { as_ref, to_owned, borrow, pointers, .. } = list.row(0);
    assert_eq!((row, *to_owned(as_ref), *borrow.0, *pointers), (1, 2, 3, (4, 5)));
}

macro_rules! declare {
    ($name:ident { $field:ident: $ty:ty }) => {
        #[derive(hitchless::Soa)]
        struct $name {
            $field: $ty,
            #[soa(cold)]
            extra: $ty,
        }
    };
}

#[test]
fn derives_inside_a_macro() {
    declare!(Made { value: u16 });
    let list = SoaList::from([Made { value: 1, extra: 2 }]);
    assert_eq!((list.columns().value[0], list.columns().extra[0]), (1, 2));
}

#[test]
fn the_trait_does_not_hide_a_users_read_and_write() {
    use ::hitchless::Soa;

    trait Wire {
        fn read(byte: ::core::primitive::u8) -> Self;
        fn write(self) -> ::core::primitive::u8;
    }

    #[derive(Soa)]
    struct Packet(::core::primitive::u8);

    impl Wire for Packet {
        fn read(byte: ::core::primitive::u8) -> Self {
            Self(byte)
        }

        fn write(self) -> ::core::primitive::u8 {
            self.0
        }
    }

    ::core::assert_eq!(Packet::write(Packet::read(7)), 7);
}

#[allow(non_camel_case_types)]
mod same_names {
    macro_rules! byte_types {
        ($($name:ident)*) => {$(
            #[derive(Clone, Copy, Debug, PartialEq, Hash)]
            pub struct $name(pub u8);
        )*};
    }
    byte_types!(__Visitor __Hasher __Row __RowRef __RowRef_ __SoaPointers __SoaTypes __at);

    /// The derive cannot see this name.
    macro_rules! unseen {
        () => {
            __Visitor
        };
    }

    pub const fn __len() -> usize {
        2
    }

    #[derive(hitchless::Soa, Clone, Debug, PartialEq)]
    pub struct Row<'__any>(
        pub __Hasher,
        pub (__Row, __RowRef, r#__RowRef_, __SoaPointers, __SoaTypes, __at),
        pub unseen!(),
        #[soa(lanes = [u8; __len()])] pub [u8; 2],
        pub &'__any u8,
    );

    pub fn row(n: u8) -> Row<'static> {
        let rest = (__Row(n), __RowRef(n), __RowRef_(n), __SoaPointers(n), __SoaTypes(n), __at(n));
        Row(__Hasher(n), rest, __Visitor(n), [n, 1], &7)
    }
}

#[test]
fn no_generated_name_captures_a_users() {
    behaves_as_vec!(same_names::row);

    let mut rows: SoaList<_> = (0..100).map(same_names::row).collect();
    rows.swap(0, 99);
    assert!(rows.iter().map(|row| row.2.0).eq([99].into_iter().chain(1..99).chain([0])));
}

#[test]
fn self_in_lanes_means_the_struct() {
    #[derive(hitchless::Soa, Clone, Debug, PartialEq)]
    struct Row(#[soa(lanes = [<Self as Split>::Lane; Self::LANES])] [u16; 3]);
    trait Split {
        type Lane;
    }
    impl Split for Row {
        type Lane = u16;
    }
    impl Row {
        const LANES: usize = 3;
    }
    behaves_as_vec!(|n| Row([n.into(), 1, 2]));
}
