//! A game is patched while players hold saves.

use std::sync::Mutex;

use hitchless::script::{RunsIn, Script, Scripts, next_frame, script, wait};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Stage, ms};

/// A module with one release's `boss`, and any other scripts.
macro_rules! release {
    ($module:ident: $(async fn $name:ident $arguments:tt $body:block)*) => {
        #[allow(dead_code, reason = "most are only loaded")]
        mod $module {
            use super::*;
            type World = Stage<boss>;
            $(#[script] #[derive(Serialize, Deserialize)] pub async fn $name $arguments $body)*
        }
    };
}

release! { first:
    async fn boss(world: &mut World, hp: u32) {
        let shots: u32 = 2;
        loop {
            wait(ms(30)).await;
            world.note(hp + shots);
            volley().await;
        }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; }
}

release! { tuned:
    async fn boss(game: &mut World, hp: u32) {
        let brief = 3;
        let mut shots: u32 = brief;
        'fight: loop {
            if game.flag { break 'fight; }
            wait(ms(1000)).await;
            for _ in 0..3 { shots += 100; }
            game.note(hp + shots);
            volley().await;
        }
    }
    async fn volley(_: &mut World) { wait(ms(5)).await; }
}

release! { longer_volley:
    async fn boss(world: &mut World, hp: u32) {
        let shots: u32 = 2;
        loop { wait(ms(30)).await; world.note(hp + shots); volley().await; }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; next_frame().await; }
}

release! { reordered:
    async fn boss(world: &mut World, hp: u32) {
        let shots: u32 = 2;
        loop { volley().await; world.note(hp + shots); wait(ms(30)).await; }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; }
}

release! { nested:
    async fn boss(world: &mut World, hp: u32) {
        let shots: u32 = 2;
        loop { wait(ms(30)).await; world.note(hp + shots); if world.flag { volley().await; } }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; }
}

release! { renamed:
    async fn boss(world: &mut World, hp: u32) {
        let ammo: u32 = 2;
        loop { wait(ms(30)).await; world.note(hp + ammo); volley().await; }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; }
}

release! { retyped:
    async fn boss(world: &mut World, hp: u32) {
        let shots: i32 = 2;
        loop { wait(ms(30)).await; world.note(hp + shots as u32); volley().await; }
    }
    async fn volley(_: &mut World) { wait(ms(50)).await; }
}

fn first_release_after(ticks: u32) -> Scripts<first::boss> {
    let mut world = Stage::<first::boss>::with(first::boss(10));
    world.run(ticks);
    world.scripts
}

fn load<S: DeserializeOwned>(ticks: u32) -> Result<Scripts<S>, String> {
    let saved = serde_json::to_string(&first_release_after(ticks)).unwrap();
    serde_json::from_str(&saved).map_err(|error| error.to_string())
}

fn go_on<S: RunsIn<Stage<S>>>(scripts: Scripts<S>) -> Vec<(u64, u32)> {
    Stage { scripts, ..Stage::new() }.run(20)
}

#[test]
fn tuning_and_code_without_waits_keep_a_save_and_its_deadline() {
    assert_eq!(first::boss::shapes(), tuned::boss::shapes());
    assert_eq!(go_on(load::<tuned::boss>(1).unwrap()), [(30, 312)]);
}

#[test]
fn a_log_line_or_an_assertion_keeps_the_shape() {
    release! { quiet:
        async fn boss(world: &mut World, mut hp: u32) {
            loop { world.note(hp); next_frame().await; hp = 3; }
        }
    }
    release! { chatty:
        async fn boss(world: &mut World, mut hp: u32) {
            loop {
                debug_assert!(hp > 0);
                log::trace!("{}", hp);
                world.note(hp);
                next_frame().await;
                hp = 3;
            }
        }
    }
    assert_eq!(chatty::boss::shapes(), quiet::boss::shapes());
}

#[test]
fn any_other_edit_is_an_error_that_names_the_script() {
    fn check<S: Script + DeserializeOwned>() {
        assert!(load::<S>(1).unwrap_err().contains("the script `boss` has changed shape"));
        assert_ne!(S::shapes(), first::boss::shapes());
    }
    check::<reordered::boss>();
    check::<nested::boss>();
    check::<renamed::boss>();
    check::<retyped::boss>();
}

#[test]
fn only_the_scripts_that_are_running_must_keep_their_shapes() {
    assert!(load::<longer_volley::boss>(1).is_ok());
    assert!(load::<longer_volley::boss>(4).unwrap_err().contains("`volley` has changed shape"));
    assert_ne!(longer_volley::boss::shapes(), first::boss::shapes());
}

#[test]
fn the_reason_is_logged_as_postcard_drops_it() {
    static LOGGED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            if record.args().to_string().contains("`only_here`") {
                LOGGED.lock().unwrap().push(record.args().to_string());
            }
        }

        fn flush(&self) {}
    }
    #[script]
    #[derive(Deserialize)]
    async fn only_here(_: &mut ()) {}

    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    let saved = postcard::to_allocvec(&first_release_after(1)).unwrap();
    assert!(postcard::from_bytes::<Scripts<only_here>>(&saved).is_err());
    assert_eq!(LOGGED.lock().unwrap().len(), 1);
}

#[test]
fn a_script_changes_shape_by_keeping_the_old_one_beside_it() {
    #[derive(Script, Serialize)]
    enum Released {
        Boss(first::boss),
    }

    #[derive(Script, Deserialize)]
    enum Patched {
        Boss(old_boss),
        NewBoss(new_boss),
    }

    #[script]
    #[derive(Deserialize)]
    async fn old_boss(world: &mut Stage<Patched>, hp: u32) {
        let shots: u32 = 2;
        loop {
            wait(ms(30)).await;
            if hp > 0 {
                world.start(new_boss(hp + shots));
                return;
            }
            volley().await;
        }
    }

    #[script]
    #[derive(Deserialize)]
    async fn volley(_: &mut Stage<Patched>) {
        wait(ms(50)).await;
    }

    #[script]
    #[derive(Deserialize)]
    async fn new_boss(world: &mut Stage<Patched>, power: u32) {
        next_frame().await;
        world.note(power);
    }

    let mut saved = serde_json::to_value(first_release_after(4)).unwrap();
    let script = &mut saved["scripts"][0]["script"];
    let boss: first::boss = serde_json::from_value(script.take()).unwrap();
    *script = serde_json::to_value(Released::from(boss)).unwrap();
    assert_eq!(go_on::<Patched>(serde_json::from_value(saved).unwrap()), [(130, 12)]);
}
