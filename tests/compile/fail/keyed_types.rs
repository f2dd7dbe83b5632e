use hitchless::{Soa, SoaMap, SoaSlots};

#[derive(Soa)]
struct Unit {
    hp: i32,
}

#[derive(Soa)]
struct Bullet {
    damage: i32,
}

fn handle_of_another_row_type(units: &mut SoaSlots<Unit>, bullets: &mut SoaSlots<Bullet>) {
    let handle = bullets.insert(Bullet { damage: 1 });
    units.remove(handle);
}

fn rows_moved_without_their_keys(map: &mut SoaMap<u32, Unit>) {
    map.as_mut_slice().reverse();
}

fn main() {}
