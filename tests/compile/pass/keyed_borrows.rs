use hitchless::{Soa, SoaMap, SoaSlots};

#[derive(Soa)]
struct Unit {
    hp: i32,
}

fn row_across_a_removal(map: &mut SoaMap<u32, Unit>) -> i32 {
    map.remove(&1);
    let row = map.row(0);
    *row.hp
}

fn iterator_across_an_insertion(slots: &mut SoaSlots<Unit>) -> usize {
    slots.insert(Unit { hp: 1 });
    let pairs = slots.iter();
    pairs.count()
}

fn changed_key(map: &mut SoaMap<u32, Unit>) {
    map.for_each_pair_mut(|key, row| *row.hp += *key as i32);
}

fn shortened_keys<'a, 'b>(map: &'a mut SoaMap<&'b str, Unit>) -> &'a mut SoaMap<&'b str, Unit> {
    map
}

fn main() {}
