#![allow(unused)]

use hitchless::Soa;

#[derive(Soa)]
struct State;

#[derive(Soa)]
struct Misspelt(#[soa(cold)] u8);

#[derive(Soa)]
struct Both(#[soa(cold)] u8);

#[derive(Soa)]
struct NoArray(#[soa(lanes = [u8; 3])] (u8, u8, u8));

#[derive(Soa)]
#[soa(named_views)]
struct Misplaced(u8);

fn main() {}
