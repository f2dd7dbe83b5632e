//! Random scripts, each written twice: as a `#[script]`, which is saved and loaded at every tick,
//! and as a plain function whose waits block. Both must do the same things in the same ticks.
//!
//! `PROPTEST_RNG_SEED=n` picks other scripts.
#![cfg(feature = "serde")]

mod writer;

use std::path::Path;
use std::{env, fs};

use self::writer::Writer;

const SCRIPTS: usize = 40;

#[test]
#[cfg_attr(hitchless_asan, ignore = "the compiler is what runs here")]
fn scripts_that_are_saved_at_every_tick_do_what_plain_functions_do() {
    let seed = env::var("PROPTEST_RNG_SEED").map_or(0x5EED, |seed| seed.parse().unwrap());
    let mut writer = Writer::new(seed);
    let functions: String = (0..SCRIPTS).map(|number| writer.function(number)).collect();
    let scripts =
        functions.replace("FUNCTION", "#[script]\n#[derive(Serialize, Deserialize)]\npub async fn");
    let scripts = scripts.replace("(WORLD, ", "(");
    let plain = functions.replace("FUNCTION", "pub fn").replace("(WORLD, ", "(world, ");
    let plain = plain.replace(".await", "").replace("until(world, ", "until(world, |world| ");
    let names: String = (0..SCRIPTS).map(|number| format!("s{number} ")).collect();
    let harness = include_str!("harness.rs");
    let program = format!(
        "{harness}\ncompare!({names});\n\
         mod scripts {{\nuse super::*;\nuse hitchless::script::*;\n{scripts}}}\n\
         mod plain {{\nuse super::{{World, blocking::*, ms}};\n{plain}}}\n"
    );
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated_scripts.rs");
    fs::write(&file, program).unwrap();
    trybuild::TestCases::new().pass(file);
}
