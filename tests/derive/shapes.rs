//! Every kind of struct.

use hitchless::{Soa, SoaList};

/// Takes rows from `$make` through growth, shifts, a sort and a filter, beside a `Vec`.
macro_rules! behaves_as_vec {
    ($make:expr) => {{
        let make = crate::shapes::from_byte($make);
        let (mut list, mut model) = (SoaList::new(), Vec::new());
        for number in 0..200 {
            let index = usize::from(number) * 7 % (model.len() + 1);
            list.insert(index, make(number));
            model.insert(index, make(number));
        }
        assert_eq!(list.remove(3), model.remove(3));
        assert_eq!(list.swap_remove(9), model.swap_remove(9));
        list.sort_by_key(|row| format!("{row:?}"));
        model.sort_by_key(|row| format!("{row:?}"));
        list.retain(|row| row != make(5));
        model.retain(|row| *row != make(5));
        let mut visits = 0;
        list.for_each_mut(|_| visits += 1);
        assert_eq!(visits, model.len());
        assert_eq!(list, model);
        assert_eq!(format!("{list:#?}"), format!("{model:#?}"));
        list.shrink_to_fit();
        assert_eq!(Vec::from(list.clone()), model);
    }};
}
pub(crate) use behaves_as_vec;

pub fn from_byte<T>(make: impl Fn(u8) -> T) -> impl Fn(u8) -> T {
    make
}

#[test]
fn tuple_struct() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Pair(u8, #[soa(cold)] String, u64);
    behaves_as_vec!(|n| Pair(n, n.to_string(), u64::from(n) << 40));
}

#[test]
fn generic_struct() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Generic<T: Clone, U = u8, const N: usize = 3>
    where
        U: Copy,
    {
        hot: [T; N],
        #[soa(cold)]
        cold: U,
    }
    behaves_as_vec!(|n| Generic { hot: [vec![n], vec![]], cold: f32::from(n) });
}

#[test]
fn borrowing_struct() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Words<'a, 'b, T: ?Sized> {
        first: &'a str,
        second: &'b str,
        #[soa(cold)]
        other: &'a T,
    }
    let text = "abcdefghij".repeat(30);
    behaves_as_vec!(|n| Words {
        first: &text[n.into()..],
        second: &text[..n.into()],
        other: &text
    });

    let mut list =
        SoaList::from(["b", "a"].map(|second| Words { first: &text, second, other: "" }));
    list.radix_sort_by_key(|row| row.second.as_bytes()[0]);
    list.retain(|row| row.first.len() == text.len());
    assert_eq!(list.columns().second, ["a", "b"]);
}

#[test]
fn mutably_borrowing_struct() {
    #[derive(Soa)]
    struct Counter<'a>(&'a mut u32);
    let mut counts = [2, 1];
    let mut list: SoaList<_> = counts.iter_mut().map(Counter).collect();
    list.sort_by_key(|row| **row.0);
    **list.row_mut(0).0 += 10;
    drop(list);
    assert_eq!(counts, [2, 11]);
}

#[test]
fn zero_sized_structs_and_fields() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Nothing;
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Empty((), #[soa(cold)] [u64; 0]);
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Mixed((), u8, [u64; 0], #[soa(cold)] ());
    behaves_as_vec!(|_| Nothing);
    behaves_as_vec!(|_| Empty((), []));
    behaves_as_vec!(|n| Mixed((), n, [], ()));
    assert_eq!(SoaList::<Empty>::new().capacity(), usize::MAX);
}

#[test]
fn over_aligned_fields_stay_aligned() {
    #[derive(Clone, PartialEq, Debug)]
    #[repr(align(8192))]
    struct Page(u8);
    #[derive(Clone, PartialEq, Debug)]
    #[repr(align(256))]
    struct Line(u8);
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Aligned(u8, Page, #[soa(cold)] u8, #[soa(cold)] Line);
    let make = |n| Aligned(n, Page(n), n, Line(n));
    behaves_as_vec!(make);

    let mut list = SoaList::<Aligned>::new();
    for n in 0..40 {
        assert_eq!(list.columns().1.as_ptr().addr() % 8192, 0);
        list.insert(0, make(n));
        assert_eq!(std::ptr::from_ref(list.row(0).3).addr() % 256, 0);
    }
}

#[test]
fn all_cold_struct() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Cold(#[soa(cold)] u8, #[soa(cold)] Box<u32>, #[soa(cold)] u16);
    behaves_as_vec!(|n| Cold(n, Box::new(n.into()), 7));
}

#[test]
fn packed_struct() {
    #[derive(Soa)]
    #[repr(C, packed)]
    struct Packed(u8, u64);
    let mut list = SoaList::from([Packed(1, 2)]);
    *list.row_mut(0).1 += 1;
    assert_eq!(list.pop().map(|Packed(a, b)| (a, b)), Some((1, 3)));
}

#[test]
fn struct_that_names_itself() {
    #[derive(Soa)]
    struct Node {
        weights: [u8; Self::WEIGHTS],
        next: Option<Box<Self>>,
        children: SoaList<Self>,
    }
    impl Node {
        const WEIGHTS: usize = 2;
    }
    let leaf = |n| Node { weights: [n; 2], next: None, children: SoaList::new() };
    let root = Node { next: Some(Box::new(leaf(1))), children: [leaf(2)].into(), ..leaf(0) };
    let list = SoaList::from([root]);
    assert_eq!(list.row(0).next.as_ref().unwrap().weights, [1, 1]);
    assert_eq!(list.row(0).children.columns().weights, [[2, 2]]);
}

#[test]
fn structs_that_hold_lists_of_each_other() {
    #[derive(Soa)]
    struct Squad {
        members: SoaList<Member>,
    }
    #[derive(Soa)]
    struct Member {
        rank: u8,
        escorts: SoaList<Squad>,
    }
    let squad = |rank, escorts| Squad { members: [Member { rank, escorts }].into() };
    let squads = SoaList::from([squad(1, [squad(2, SoaList::new())].into())]);
    assert_eq!(squads.row(0).members.row(0).escorts.row(0).members.columns().rank, [2]);
}

#[test]
fn struct_that_holds_itself_through_an_alias() {
    type Children = SoaList<Node>;
    #[derive(Soa)]
    struct Node(u8, Children);
    let nodes = SoaList::from([Node(1, [Node(2, Children::new())].into())]);
    assert_eq!(nodes.row(0).1.columns().0, [2]);
}

#[test]
fn fields_need_no_trait_and_may_be_private_types() {
    mod inner {
        struct Opaque;
        #[derive(hitchless::Soa)]
        struct Hidden(Opaque);
        #[derive(hitchless::Soa)]
        pub struct Public {
            pub shown: u8,
            opaque: Opaque,
            #[soa(flatten)]
            hidden: Hidden,
        }
        pub const ROW: Public = Public { shown: 4, opaque: Opaque, hidden: Hidden(Opaque) };
    }
    assert_eq!(SoaList::from([inner::ROW]).columns().shown, [4]);
}

#[test]
fn a_field_may_be_an_associated_type_or_a_raw_trait_object() {
    trait Game {
        type Id;
    }
    impl Game for &str {
        type Id = u8;
    }

    #[derive(Soa)]
    struct Piece<G: Game> {
        id: G::Id,
        #[soa(cold)]
        parent: G::Id,
        engine_object: *const dyn Send,
    }

    let engine_object: *const dyn Send = &7;
    let mut pieces = SoaList::from([Piece::<&str> { id: 1, parent: 2, engine_object }]);
    pieces.for_each_mut(|piece| *piece.id += *piece.parent);
    assert_eq!(pieces.columns().id, [3]);
}

#[test]
fn a_handle_to_the_struct_itself_is_not_recursion() {
    #[derive(Soa, Debug, PartialEq)]
    struct Threat(u8);

    #[derive(Soa)]
    struct Unit {
        threats: hitchless::SoaMap<hitchless::Handle<Self>, Threat>,
    }

    let units = SoaList::from([Unit { threats: hitchless::SoaMap::new() }]);
    assert_eq!(format!("{units:?}"), "[Unit { threats: {} }]");
}
