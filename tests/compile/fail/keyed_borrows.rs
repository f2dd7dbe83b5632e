use hitchless::{Soa, SoaMap, SoaSlots};

#[derive(Soa)]
struct Unit {
    hp: i32,
}

fn row_across_a_removal(map: &mut SoaMap<u32, Unit>) -> i32 {
    let row = map.row(0);
    map.remove(&1);
    *row.hp
}

fn iterator_across_an_insertion(slots: &mut SoaSlots<Unit>) -> usize {
    let pairs = slots.iter();
    slots.insert(Unit { hp: 1 });
    pairs.count()
}

fn changed_key(map: &mut SoaMap<u32, Unit>) {
    map.for_each_pair_mut(|key, _| *key += 1);
}

fn shortened_keys<'a, 'b>(map: &'a mut SoaMap<&'static str, Unit>) -> &'a mut SoaMap<&'b str, Unit> {
    map
}

fn main() {}
