//! What a checksum sees, and what it does not.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::time::Duration;

use hitchless::rollback::{checksum, differences};
use hitchless::script::{Scripts, next_frame, script};
use hitchless::simd::InstructionSet;
use hitchless::time::Clock;
use hitchless::{Deadline, Handle, Soa, SoaList, SoaMap, SoaSlots, Timer, TimerQueue};
use serde::ser::{Error, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use crate::support::heap::heap_calls;
use crate::support::{panic_message, small, sparse};
use crate::world::{Order, World, handle, stats, unit, world};

/// Whether the two agree, which `checksum` and `differences` must answer alike.
#[track_caller]
fn agree<W: Serialize>(ours: &W, theirs: &W) -> bool {
    let same = checksum(ours) == checksum(theirs);
    assert_eq!(same, differences(ours, theirs).is_empty());
    same
}

#[track_caller]
fn all_differ<W: Serialize>(values: &[W]) {
    for (at, value) in values.iter().enumerate() {
        assert!(values[..at].iter().all(|earlier| !agree(earlier, value)), "value {at}");
    }
}

#[test]
fn every_saved_field_of_every_row_counts() {
    let edits: [fn(&mut World, u32); 12] = [
        |world, at| *world.units.get_mut(handle(at)).unwrap().y += 0.25,
        |world, at| world.units.get_mut(handle(at)).unwrap().heading.z = 9.0,
        |world, at| {
            *world.units.get_mut(handle(at)).unwrap().order = Order::Guard { post: 3, turns: at }
        },
        |world, at| *world.units.get_mut(handle(at)).unwrap().target = Some(handle(99)),
        |world, at| world.units.get_mut(handle(at)).unwrap().reload.pause(Default::default()),
        |world, at| world.units.get_mut(handle(at)).unwrap().padded.1 += 1.0,
        |world, at| *world.units.get_mut(handle(at)).unwrap().stats.gold ^= i64::MIN,
        |world, at| world.units.get_mut(handle(at)).unwrap().name.push('\0'),
        |world, at| *world.units.get_mut(handle(at)).unwrap().awake ^= true,
        |world, at| world.units.get_mut(handle(at)).unwrap().path.push(0),
        |world, at| *world.loot.row_mut(at as usize).level = 0,
        |world, at| _ = world.units.remove(handle(at)),
    ];
    let mut seen = HashSet::from([checksum(&world(37))]);
    for (number, edit) in edits.into_iter().enumerate() {
        for at in sparse(0..37) {
            let mut world = world(37);
            edit(&mut world, at);
            assert!(seen.insert(checksum(&world)), "edit {number} of row {at}");
        }
    }
}

#[test]
fn skipped_fields_capacity_and_seeds_do_not_count() {
    let mut theirs = world(20);
    theirs.units.columns_mut().flash.fill(1.0);
    theirs.units.reserve(500);
    theirs.players.reserve(500);
    assert!(agree(&world(20), &theirs));
    let map = || HashMap::<u32, u32>::from_iter((0..50).map(|key| (key, key * 2)));
    assert!(agree(&map(), &map()));
    all_differ(&[[(1, 2), (3, 4)], [(1, 4), (3, 2)], [(2, 1), (4, 3)]].map(BTreeMap::from));
}

#[test]
fn nans_are_one_value_and_so_are_zeros() {
    let nan = f32::from_bits(0xffc0_1234);
    assert!(
        agree(&vec![f32::NAN; 19], &vec![nan; 19]) && agree(&vec![0.0_f32; 19], &vec![-0.0; 19])
    );
    assert!(agree(&f64::NAN, &-f64::NAN) && agree(&0.0_f64, &-0.0));
    all_differ(&[
        0.0,
        f32::from_bits(1),
        -f32::from_bits(1),
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
    ]);
}

#[test]
fn equal_slots_that_will_give_other_handles_differ() {
    let [ours, theirs] = [[2, 3], [3, 2]].map(|order| {
        let mut world = world(4);
        order.into_iter().for_each(|slot| _ = world.units.remove(handle(slot)));
        world
    });
    assert_eq!(ours.units.handles(), theirs.units.handles());
    assert!(!agree(&ours, &theirs));
}

/// These have a form of their own for a checksum, which must say as much as the saved one.
#[test]
fn all_that_slots_handles_and_deadlines_save_counts() {
    let slots = |generations: &str, vacant: &str, row: u32| {
        let rows = serde_json::to_string(&[(row, Body(0))]).unwrap();
        let text = format!(
            r#"{{"version":1,"generations":{generations},"vacant":{vacant},"rows":{rows}}}"#
        );
        serde_json::from_str::<SoaSlots<Body>>(&text).unwrap()
    };
    #[derive(Soa, Clone, Serialize, serde::Deserialize)]
    struct Body(u8);
    all_differ(&[
        slots("[1]", "[]", 0),
        slots("[3]", "[]", 0),
        slots("[1,0]", "[]", 0),
        slots("[0,1]", "[]", 1),
        slots("[1,2]", "[1]", 0),
        slots("[1,4]", "[1]", 0),
        slots("[1,2,0]", "[1]", 0),
        slots("[1,0,2]", "[2]", 0),
    ]);
    all_differ(&[0, 1 << 32, 1 << 32 | 1, 3 << 32, u64::MAX].map(Handle::<Body>::from_bits));
    let [soon, later] = [0, 1].map(|seconds| Deadline::at(Duration::from_secs(seconds)));
    let paused = |mut deadline: Deadline| {
        deadline.pause(Duration::ZERO);
        deadline
    };
    all_differ(&[Deadline::NEVER, soon, later, paused(soon), paused(later)]);
}

#[test]
fn shapes_count() {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Any {
        Nothing,
        Bool(bool),
        Count(u32),
        Float(f32),
        Text(&'static str),
        List(Vec<Any>),
    }
    use Any::{Bool, Count, Float, List, Nothing, Text};
    all_differ(&[
        Nothing,
        Bool(false),
        Count(0),
        Float(0.0),
        Text(""),
        List(vec![]),
        List(vec![Nothing]),
    ]);
    all_differ(&[None, Some(None), Some(Some(()))]);
    all_differ(&[Ok(1), Err(1), Ok(0), Err(0)]);
    all_differ(&[(vec![1], vec![]), (vec![], vec![1]), (vec![1, 0], vec![]), (vec![0, 1], vec![])]);
    all_differ(&[[[0, 1], [0, 0]], [[0, 0], [1, 0]], [[1, 0], [0, 1]], [[0, 1], [1, 0]]]);
    all_differ(&[0, 1, 1 << 32, 1 << 64, 1 << 96, u128::MAX]);
    all_differ(&[
        "",
        "\0",
        "\0\0\0\0\0\0\0",
        "\0\0\0\0\0\0\0\0",
        "abcdefgHIJKLMN",
        "HIJKLMNabcdefg",
    ]);
}

/// A sum's weakness would be changes that cancel, so this tries all small ones together.
#[test]
fn small_changes_do_not_cancel() {
    #[derive(Clone, Copy, Serialize)]
    struct Point {
        x: f32,
        y: i32,
    }
    let digit = |number: u32, place: u32| (number >> place & 1) as i32;
    let mut seen = HashSet::new();
    for number in 0..small(1 << 16) {
        let point =
            |row| Point { x: 1.0 - 2.0 * digit(number, row) as f32, y: digit(number, row + 8) };
        let points = [0, 1, 2, 3, 4, 5, 6, 7].map(point);
        let flags = Vec::from_iter((0..16).map(|row| digit(number, row) == 1));
        let sums = [checksum(&points), checksum(&points[..]), checksum(&flags)];
        assert!(sums.into_iter().all(|sum| seen.insert(sum)), "{number:#x}");
    }
}

#[test]
fn a_rows_own_serialize_decides() {
    /// Saves its size only while it is alive, under the name of its shape.
    #[derive(Soa, Clone)]
    struct Body(bool, bool, u8);
    impl Serialize for Body {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let &Self(is_alive, is_round, size) = self;
            let mut saved = serializer.serialize_struct("Body", is_alive.into())?;
            if is_alive {
                saved.serialize_field(if is_round { "radius" } else { "side" }, &size)?;
            }
            saved.end()
        }
    }
    let after_others =
        |last| SoaList::from_iter(vec![Body(true, true, 1); 20].into_iter().chain([last]));
    assert!(agree(&after_others(Body(false, true, 1)), &after_others(Body(false, false, 2))));
    all_differ(
        &[Body(true, true, 1), Body(true, false, 1), Body(false, true, 1)].map(after_others),
    );

    #[derive(Soa, Clone, Serialize)]
    struct Rounded(#[serde(serialize_with = "whole")] f32);
    fn whole<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i32(*value as i32)
    }
    let [a, b, c] = [1.2, 1.7, 2.0].map(|value| SoaList::from([Rounded(value)]));
    assert!(agree(&a, &b) && !agree(&b, &c));
}

#[test]
fn the_same_save_has_one_checksum_however_it_is_written() {
    struct OneByOne<T>(Vec<T>);
    impl<T: Serialize> Serialize for OneByOne<T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut list = serializer.serialize_seq(None)?;
            self.0.iter().try_for_each(|item| list.serialize_element(item))?;
            list.end()
        }
    }
    for len in 0..40 {
        let rows = Vec::from_iter((0..len).map(unit));
        let list = SoaList::from(&rows[..]);
        let portable = InstructionSet::with_portable(|| checksum(&list));
        assert_eq!([checksum(&rows), checksum(&OneByOne(rows)), portable], [checksum(&list); 3]);
    }

    struct Printed<T>(T);
    impl<T: Display> Serialize for Printed<T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_str(&format_args!("number {} of many", self.0))
        }
    }
    assert_eq!(heap_calls(|| assert_eq!(checksum(&Printed(12)), checksum("number 12 of many"))), 0);
}

#[test]
fn timers_and_scripts_make_no_heap_call() {
    #[script]
    #[derive(Serialize)]
    async fn greet(_: &mut (), name: String) {
        next_frame().await;
        drop(name);
    }
    let (mut scripts, mut queue) = (Scripts::<greet>::new(), TimerQueue::new());
    scripts.start(greet("Ada".into()));
    queue.schedule(Timer::after(Default::default()), String::from("Bo"));
    assert_eq!(heap_calls(|| _ = checksum(&(&scripts, &queue, Clock::default()))), 0);
}

#[test]
fn the_order_of_rows_counts() {
    all_differ(&[[1, 2, 3], [2, 1, 3], [3, 2, 1]].map(|golds| SoaList::from(golds.map(stats))));
    all_differ(&[[1, 2], [2, 1]].map(|keys| SoaMap::from(keys.map(|key| (key, stats(0))))));
}

#[test]
fn a_world_that_cannot_be_saved_panics_with_the_reason() {
    struct Busy;
    impl Serialize for Busy {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(S::Error::custom("a script is running"))
        }
    }
    assert!(panic_message(|| checksum(&Busy)).ends_with("a script is running"));
    assert!(panic_message(|| differences(&Busy, &Busy)).ends_with("a script is running"));
}
