//! A fountain of sparks in a `SoaList`: split vectors, a vectorised loop, `retain` and a sort.

use glam::{Vec3, vec3};
use hitchless::{Soa, SoaList};

const DT: f32 = 1.0 / 60.0;
const GRAVITY: Vec3 = vec3(0.0, -9.8, 0.0);

#[derive(Soa)]
struct Spark {
    #[soa(lanes = [f32; 3])]
    at: Vec3,
    #[soa(lanes = [f32; 3])]
    velocity: Vec3,
    #[soa(cold)]
    born: u32,
}

fn main() {
    let mut sparks = SoaList::with_capacity(20_000);
    sparks.reserve_sort_scratch();

    for frame in 0..120 {
        sparks.extend((0..100_u8).map(|turn| {
            let (sin, cos) = f32::from(turn).sin_cos();
            Spark { at: Vec3::ZERO, velocity: vec3(cos, 6.0 + sin, sin), born: frame }
        }));
        sparks.for_each_mut(|mut spark| {
            *spark.velocity += GRAVITY * DT;
            *spark.at += *spark.velocity * DT;
        });
        sparks.retain(|spark| spark.at.y > 0.0);
        // Back to front, for blending.
        sparks.radix_sort_by_key(|spark| spark.at.z);
    }

    let all = sparks.columns();
    let [_, heights, depths] = all.at;
    assert!(depths.is_sorted());
    let top = heights.iter().copied().fold(0.0, f32::max);
    let oldest = all.born.iter().min().expect("the fountain is still running");
    println!("{} sparks, up to {top:.2} m high, the oldest from frame {oldest}", sparks.len());
}
