//! Checksums that no platform or release may change. Add cases, and never edit one.

use std::collections::BTreeMap;
use std::time::Duration;

use hitchless::rollback::checksum;
use hitchless::time::Clock;
use hitchless::{NativeArray, Timer, TimerQueue};

use crate::world::{handle, unit, world};

/// Each case's checksum today, and as it was pinned.
pub fn cases() -> [(u64, u64); 7] {
    let mut churned = world(100);
    [3, 50, 7].into_iter().for_each(|slot| _ = churned.units.remove(handle(slot)));
    churned.units.insert(unit(1000));

    let (mut clock, mut queue) = (Clock::default(), TimerQueue::new());
    let keys = [30, 10, 20]
        .map(|millis| queue.schedule(Timer::after(Duration::from_millis(millis)), millis));
    queue.cancel(keys[2]);
    clock.advance(Duration::from_millis(15));
    queue.advance(Duration::from_millis(15));

    let integers = (true, 'é', -1_i8, -2_i16, -3_i32, -4_isize, 5_usize, u64::MAX, i128::MIN);
    let floats = [-0.0, -f32::NAN, f32::from_bits(1), f32::NEG_INFINITY, 0.1].repeat(9);
    let others =
        (BTreeMap::from([(1, "one"), (2, "twenty-two")]), c"bytes", [Ok(()), Err(Some(1))]);
    [
        (checksum(&world(0)), 0x4d08_5423_963d_ded2),
        (checksum(&churned), 0xae62_d97d_f051_0ed8),
        (checksum(&(clock, queue)), 0xa022_5d0c_5671_dbc8),
        (checksum(&NativeArray::from_iter(0..50_u16)), 0xc8af_df5a_1ae0_d80b),
        (checksum(&integers), 0x9a2f_4d91_2bfb_0cee),
        (checksum(&(floats, -0.0_f64, f64::NAN, 0.1_f64)), 0x1d95_a239_e20f_e6fa),
        (checksum(&others), 0x10b4_9e36_19de_743f),
    ]
}

#[test]
fn checksums_are_as_they_were_pinned() {
    let (today, pinned): (Vec<_>, Vec<_>) = cases().into_iter().unzip();
    assert!(today == pinned, "{today:#x?}");
}
