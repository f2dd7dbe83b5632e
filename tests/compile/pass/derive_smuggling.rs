use hitchless::{Soa, SoaList};

#[derive(Clone, Copy)]
struct Tag;

type Lane = u8;

impl From<Tag> for [Lane; 1] {
    fn from(_: Tag) -> Self {
        [Default::default()]
    }
}

impl From<[Lane; 1]> for Tag {
    fn from(_: [Lane; 1]) -> Self {
        Tag
    }
}

fn splits<F: hitchless::collections::LaneValue<Lane, 1>>() {}

#[derive(Soa, Clone)]
struct Unique(u8);

fn main() {
    splits::<Tag>();
    let list = SoaList::from([Unique(1)]);
    let _twin: Unique = hitchless::collections::CloneFields::clone_row(list.row(0));
}
