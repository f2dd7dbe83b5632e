//! Stands for a server: plays a fixed match in Rust alone, and prints its checksum.

use siege::{MOST_ENEMIES, PlayerInput, Simulation};

const TICKS: u32 = 3000;

/// `tests/Check.cs` plays the same inputs.
fn input(tick: u32) -> PlayerInput {
    PlayerInput {
        move_x: (tick / 70 % 3) as f32 - 1.0,
        move_y: (tick / 110 % 3) as f32 - 1.0,
        buttons: u32::from(tick % 60 == 59),
    }
}

fn main() -> Result<(), String> {
    let mut simulation = Simulation::new(MOST_ENEMIES)?;
    for tick in 0..TICKS {
        simulation.tick(input(tick))?;
    }
    println!("{}", simulation.checksum()?);
    Ok(())
}
