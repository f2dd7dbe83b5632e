#![allow(unused)]

use hitchless::Soa;

#[derive(Soa)]
enum State { Idle }

#[derive(Soa)]
struct Misspelt(#[soa(colt)] u8);

#[derive(Soa)]
struct Both(#[soa(cold, flatten)] u8);

#[derive(Soa)]
struct NoArray(#[soa(lanes = 3)] (u8, u8, u8));

#[derive(Soa)]
#[soa(cold)]
struct Misplaced(u8);

fn main() {}
