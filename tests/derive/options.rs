//! `flatten`, `lanes` and `named_views`, and the methods of the views.

use glam::{Vec2, Vec3, vec2, vec3};
use hitchless::{Mut, Soa, SoaList};

use crate::shapes::behaves_as_vec;

#[derive(Soa, Clone, PartialEq, Debug)]
struct Body {
    #[soa(lanes = [f32; 3])]
    at: Vec3,
    mass: u16,
    #[soa(cold)]
    material: String,
}

#[derive(Soa, Clone, PartialEq, Debug)]
#[soa(named_views)]
struct Ship {
    #[soa(cold)]
    id: u8,
    #[soa(flatten)]
    body: Body,
    #[soa(lanes = [f32; 2])]
    heading: Vec2,
    fuel: i32,
}

fn ship(n: u8) -> Ship {
    let body = Body { at: vec3(n.into(), 1.0, 2.0), mass: n.into(), material: n.to_string() };
    Ship { id: n, body, heading: vec2(3.0, n.into()), fuel: 10 }
}

impl ShipRef<'_> {
    fn range(self) -> i32 {
        self.fuel * 100 / i32::from(*self.body.mass)
    }
}

impl ShipMut<'_> {
    fn burn(&mut self) {
        *self.fuel -= 1;
        *self.body.at += self.heading.extend(0.0);
    }
}

#[test]
fn split_fields_keep_in_step() {
    behaves_as_vec!(ship);
}

#[test]
fn split_fields_are_plain_columns() {
    let mut ships = SoaList::from([ship(1), ship(2)]);
    let ShipColumnsMut { body, heading: [_, north], .. } = ships.columns_mut();
    body.at[2].copy_from_slice(north);
    let ShipColumns { body, .. } = ships.columns();
    assert_eq!(body.at, [[1.0, 2.0], [1.0, 1.0], [1.0, 2.0]]);
    assert_eq!((body.mass, &*body.material[1]), (&[1, 2][..], "2"));
}

#[test]
fn named_views_take_methods() {
    let mut ships: SoaList<_> = (1..=100).map(ship).collect();
    ships.for_each_mut(|mut ship| ship.burn());
    assert_eq!(ships.row(2).range(), 300);
    assert!(ships.iter().all(
        |ship| *ship.body.at == vec3(3.0, 1.0, 2.0) + vec3(1.0, 1.0, 0.0) * f32::from(*ship.id)
    ));
}

#[test]
fn views_convert() {
    fn turn(mut ship: Mut<'_, Ship>) {
        ship.heading.x += 1.0;
        ship.body.at.z += 1.0;
    }
    let mut ships = SoaList::from([ship(1)]);
    let mut expected = ship(1);
    (expected.heading.x, expected.body.at.z) = (5.0, 4.0);

    let mut row = ships.row_mut(0);
    turn(row.reborrow());
    turn(row.reborrow());
    assert_eq!(row.as_ref(), expected);
    assert_eq!(row.to_owned(), expected);
    assert_eq!(format!("{row:?}"), format!("{expected:?}"));
    drop(row);
    assert_eq!(ships.row(0).to_owned(), expected);

    let mut columns = ships.columns_mut();
    columns.reborrow().id[0] = 9;
    assert_eq!(columns.as_ref().id, [9]);
    assert_eq!(format!("{columns:?}"), format!("{:?}", columns.as_ref()));
}

#[test]
fn generic_fields_can_be_split() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Tagged<T, V, const N: usize> {
        #[soa(flatten)]
        inner: T,
        #[soa(lanes = [f32; N])]
        vector: V,
        tag: u8,
    }
    behaves_as_vec!(|n| Tagged::<_, _, 2> { inner: ship(n), vector: vec2(n.into(), 0.5), tag: n });
}

#[test]
fn a_row_may_have_many_columns() {
    #[derive(Soa, Clone, PartialEq, Debug)]
    struct Wide(#[soa(lanes = [u8; 40])] [u8; 40], u32);
    behaves_as_vec!(|n| Wide([n; 40], n.into()));

    let mut list: SoaList<_> = (0..99).map(|n| Wide([n; 40], 0)).collect();
    list.for_each_mut(|mut row| (row.0[39], *row.1) = (row.0[0] + 1, row.0[39].into()));
    assert!(list.iter().all(|row| u32::from(row.0[39]) == row.1 + 1 && row.0[0] == row.0[38]));
}
