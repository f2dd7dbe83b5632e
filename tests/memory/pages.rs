//! What reserving does to the pages of the process.

use std::fs;

use hitchless::NativeArray;
use hitchless::memory::{Persistent, Temp};

const LARGE: usize = 8 << 20;

/// The kernel's flags for the mapping that holds `address`.
fn flags_at(address: usize) -> String {
    let holds = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|text| usize::from_str_radix(text, 16).ok());
        Some((start?..end?).contains(&address))
    };
    let maps = fs::read_to_string("/proc/self/smaps").unwrap();
    let mut lines = maps.lines().skip_while(|line| holds(line) != Some(true));
    lines.find(|line| line.starts_with("VmFlags:")).unwrap().to_owned()
}

#[test]
fn reserving_leaves_no_advice_that_would_give_untouched_room_huge_faults() {
    let temp = Temp::with_capacity(LARGE);
    let block = NativeArray::<u8, _>::uninit_in(LARGE, &temp);
    let flags = flags_at(block.as_ptr().addr() + LARGE / 2);
    assert!(!flags.split(' ').any(|flag| flag == "hg"), "{flags}");
}

#[test]
fn touching_large_room_makes_no_heap_call_and_spares_its_neighbours() {
    let (temp, memory) = (Temp::with_capacity(LARGE), Persistent::with_capacity(LARGE));
    let before =
        (NativeArray::filled_in(100, 7_u8, &temp), NativeArray::filled_in(100, 7_u8, &memory));
    let calls = crate::support::heap::heap_calls(|| {
        temp.reserve(LARGE - 4096);
        memory.reserve(LARGE * 3 / 4);
    });
    assert!(calls == 0 && before.0 == [7; 100] && before.1 == [7; 100]);
}
