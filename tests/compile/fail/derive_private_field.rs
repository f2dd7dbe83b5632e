#![allow(unused)]

mod unit {
    #[derive(hitchless::Soa)]
    pub struct Unit {
        pub hp: i32,
        secret: i32,
    }
}

fn read(units: &hitchless::SoaList<unit::Unit>) -> i32 {
    *units.row(0).secret
}

fn main() {}
