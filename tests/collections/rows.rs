//! The row types of these tests.

use hitchless::{Soa, SoaList};

use crate::support::ledger::{Ledger, Tracked};

/// Plain data.
#[derive(Soa, Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Role {
    pub hp: i32,
    pub x: f32,
    #[soa(cold)]
    #[serde(rename = "number")]
    pub id: u32,
    #[soa(cold)]
    pub camp: u8,
}

pub fn role(id: u32) -> Role {
    Role {
        hp: (id.wrapping_mul(2_654_435_761) >> 24) as i32 - 25,
        x: id as f32,
        id,
        camp: id as u8,
    }
}

pub fn roles(count: u32) -> SoaList<Role> {
    (0..count).map(role).collect()
}

/// Owns memory in a hot, a cold and a flattened field.
#[derive(Soa, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub key: u8,
    pub hot: Tracked,
    #[soa(cold)]
    pub cold: Tracked,
    #[soa(flatten)]
    pub part: Part,
}

#[derive(Soa, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part(pub Tracked, #[soa(lanes = [i64; 2])] pub (i64, i64));

pub const TRACKED_PER_ROW: usize = 3;

impl Owner {
    pub fn new(ledger: &Ledger, serial: i64) -> Self {
        let (key, track) = ((serial * 37 % 11) as u8, || ledger.track(serial));
        Self { key, hot: track(), cold: track(), part: Part(track(), (serial, -serial)) }
    }

    /// The serial number, which every column must agree on.
    pub fn serial(&self) -> i64 {
        let serial = self.hot.value();
        assert_eq!((self.cold.value(), self.part.0.value()), (serial, serial));
        assert_eq!(self.part.1, (serial, -serial));
        serial
    }
}
