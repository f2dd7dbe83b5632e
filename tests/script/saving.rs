//! The saved format: the checked-in samples, and damaged data.
//!
//! The samples stand for players' saves, and may never change.

use std::collections::BTreeMap;
use std::time::Duration;

use hitchless::script::{
    Script, ScriptId, Scripts, finished, next_frame, script, timeout, tween, until, wait,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::formats::{Format, through_json};
use crate::{Stage, ms};

const JSON: &str = include_str!("samples/scripts_v1.json");
const POSTCARD: &[u8] = include_bytes!("samples/scripts_v1.postcard");
const JSON_2: &str = include_str!("samples/scripts_v2.json");
const POSTCARD_2: &[u8] = include_bytes!("samples/scripts_v2.postcard");

type World = Stage<Any>;

#[derive(Script, Clone, Serialize, Deserialize)]
enum Any {
    Tour(tour),
    Follower(follower),
    Saver(saver),
}

/// Has every construct that a shape can show.
#[script(while lives > 0)]
#[derive(Clone, Serialize, Deserialize)]
async fn tour(world: &mut World, stop: u32, lives: u8, r#type: BTreeMap<u8, (bool, [i8; 2])>) {
    match stop {
        0 => {
            let stop: u64 = 2;
            for lap in 1..=stop {
                for _ in (0..2_u8).rev() {
                    wait(ms(15)).await;
                    world.note(lap as u32);
                }
            }
        }
        1 => tween(ms(80), |t| world.note((t * 8.0) as u32)).await,
        2 => _ = timeout(ms(55), rest(3)).await,
        _ => world.note(0),
    }
    let Some(unsaved) = stop.checked_sub(2) else {
        loop {
            next_frame().await;
            if world.flag {
                return;
            }
        }
    };
    if unsaved == 1 {
        until(world.flag).await;
    } else if unsaved == 2 {
        world.note(0);
    } else {
        while !world.flag {
            wait(Duration::MAX).await;
        }
    }
    world.note(r#type.len() as u32);
}

#[script]
#[derive(Clone, Serialize, Deserialize)]
async fn rest(world: &mut World, from: u32) -> u32 {
    for beat in from.. {
        wait(ms(25)).await;
        world.note(beat);
    }
    0
}

#[script]
#[derive(Clone, Serialize, Deserialize)]
async fn follower(world: &mut World, leader: ScriptId) {
    finished(leader).await;
    world.note(77);
}

#[script]
#[derive(Clone, Serialize, Deserialize)]
async fn saver(world: &mut World) {
    let error = serde_json::to_string(&world.scripts).unwrap_err().to_string();
    assert!(error.contains("inside the script `saver`"), "{error}");
    world.scripts.stop(world.ids[0]);
    let saved = postcard::to_allocvec(&world.scripts).unwrap();
    let loaded: Scripts<Any> = postcard::from_bytes(&saved).unwrap();
    assert!(loaded.iter().map(|info| info.name).eq(["tour"]));
    world.note(1);
}

/// With a script in every kind of wait.
fn sample() -> World {
    let mut world = World::new();
    for stop in [0, 1, 2, 3, 4, 5, 0] {
        world.start(tour(stop, 1, [(1, (true, [-1, 1]))].into()));
    }
    world.start(follower(world.ids[3]));
    world.run(3);
    world.scripts.pause(world.ids[6]);
    world.run(1);
    world.start(follower(world.ids[4]));
    world
}

fn future_of(scripts: Scripts<Any>) -> Vec<(u64, u32)> {
    let mut world = World { scripts, ..World::new() };
    let mut log = world.run(3);
    let ids: Vec<_> = world.scripts.iter().map(|info| info.id).collect();
    ids.into_iter().for_each(|id| _ = world.scripts.resume(id));
    world.flag = true;
    world.start(tour(4, 1, BTreeMap::new()));
    log.extend(world.run(9));
    log
}

#[test]
fn the_samples_load_whole() {
    let scripts = sample().scripts;
    let future = future_of(scripts.clone());
    let notes: Vec<_> = future.iter().map(|&(_, what)| what).collect();
    assert_eq!(notes, [5, 2, 4, 6, 77, 2, 7, 8, 1, 77, 0, 0, 0, 2, 2]);

    let jsons = [JSON, JSON_2].map(|text| serde_json::from_str(text).unwrap());
    let postcards = [POSTCARD, POSTCARD_2].map(|bytes| postcard::from_bytes(bytes).unwrap());
    for loaded in jsons.into_iter().chain(postcards) {
        assert_eq!(postcard::to_allocvec::<Scripts<Any>>(&loaded).unwrap(), POSTCARD_2);
        assert_eq!(future_of(loaded), future);
    }
    assert_eq!(serde_json::to_value(&scripts).unwrap(), JSON_2.parse::<Value>().unwrap());
}

#[test]
#[cfg(feature = "rollback")]
fn a_checksum_of_scripts_is_permanent_and_makes_no_heap_call() {
    let scripts = sample().scripts;
    let checksum =
        hitchless::watch::assert_no_allocations(|| hitchless::rollback::checksum(&scripts));
    assert_eq!(checksum, 16_333_862_609_948_926_119);
}

#[test]
fn every_format_keeps_every_local() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Order {
        Hold,
        #[serde(rename = "$unit")]
        Move(f32, f32),
        Guard {
            post: Option<u8>,
        },
        Follow(Box<Order>),
    }

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Seen { at: Option<Vec<u8>>, by: BTreeMap<u8, ()>, from: std::net::Ipv4Addr },
    }

    type Options = [Option<Option<()>>; 3];
    type Numbers = (f32, f64, f32, f64, u64, u128, i128, i8);
    type Locals = (Options, Numbers, [String; 3], char, BTreeMap<(u8, bool), Order>);

    #[script]
    #[derive(Debug, Serialize, Deserialize)]
    async fn hoard(_: &mut Scripts<hoard>, _locals: Locals, _tagged: Tagged, _nan: f32) {
        until(false).await;
    }

    let numbers = (f32::INFINITY, f64::NEG_INFINITY, 0.1, -0.0, u64::MAX, u128::MAX, i128::MIN, -1);
    let orders =
        [Order::Hold, Order::Move(1.0, 0.5), Order::Follow(Order::Guard { post: None }.into())];
    let orders = (0..).map(|key| (key, true)).zip(orders).collect();
    let texts = ["$none", "$$", ""].map(String::from);
    let locals = ([None, Some(None), Some(Some(()))], numbers, texts, '$', orders);
    let tagged = Tagged::Seen { at: None, by: [(1, ())].into(), from: [10, 0, 0, 1].into() };
    let mut scripts = Scripts::<hoard>::new();
    scripts.start(hoard(locals, tagged, f32::NAN));
    Scripts::tick(&mut scripts, |scripts| scripts, ms(10));

    let bytes = |scripts: &Scripts<hoard>| postcard::to_allocvec(scripts).unwrap();
    for format in Format::ALL {
        assert_eq!(bytes(&format.reload(&scripts).unwrap()), bytes(&scripts), "{format:?}");
    }
}

#[test]
fn a_save_with_any_next_id_loads_again_after_play() {
    let mut saved: Value = JSON_2.parse().unwrap();
    saved["next_id"] = (u64::MAX - 1).into();
    let mut scripts: Scripts<Any> = serde_json::from_value(saved).unwrap();
    assert!(scripts.try_start(saver()).is_ok() && scripts.try_start(saver()).is_err());
    assert_eq!(through_json::<Scripts<Any>>(&scripts).unwrap().len(), 9);
}

#[test]
fn a_save_inside_a_script_is_refused_unless_that_has_stopped() {
    let mut world = World::with(saver());
    world.start(tour(3, 1, BTreeMap::new()));
    assert_eq!(world.run(1)[0], (10, 1));
}

#[test]
fn loading_into_a_reserved_world_keeps_its_capacity() {
    let mut scripts = Scripts::<Any>::with_capacity(500);
    scripts.clone_from(&postcard::from_bytes(POSTCARD).unwrap());
    assert!(scripts.capacity() >= 500 && scripts.len() == 8);
}

#[test]
fn impossible_data_is_refused_with_a_reason() {
    for (pointer, value, reason) in [
        ("/version", json!(3), "format version 3"),
        ("/now", json!(u64::MAX), "out of range"),
        ("/next_id", json!(9), "out of order"),
        ("/scripts/1/id", json!(1), "out of order"),
        ("/scripts/1/time", json!(u64::MAX), "in the future"),
        ("/scripts/0/paused_at", json!(u64::MAX), "in the future"),
        ("/scripts/0/script/Tour/shape", json!(7), "`tour` has changed shape"),
    ] {
        let mut saved: Value = JSON.parse().unwrap();
        *saved.pointer_mut(pointer).expect(pointer) = value;
        let error = serde_json::from_value::<Scripts<Any>>(saved).expect_err(pointer);
        assert!(error.to_string().contains(reason), "{pointer}: {error}");
    }
}

#[test]
fn damaged_data_is_an_error_or_ticks_without_a_panic() {
    let mut loaded = 0;
    for (sample, stride) in [(POSTCARD, 1), (POSTCARD_2, 29)] {
        for at in (0..sample.len()).step_by(stride) {
            assert!(postcard::from_bytes::<Scripts<Any>>(&sample[..at]).is_err());
            for byte in [0, 1, 2, 3, b' ', 0x7f, 0xff, sample[at] ^ 0x80] {
                let mut bytes = sample.to_vec();
                bytes[at] = byte;
                if let Ok(scripts) = postcard::from_bytes(&bytes) {
                    future_of(scripts);
                    loaded += 1;
                }
            }
        }
    }
    assert!(loaded > 100, "only {loaded} loaded");
}
