//! An audio callback on its own thread adds and removes voices with no heap call.

use std::f32::consts::TAU;
use std::thread;

use hitchless::allocator_api2::vec::Vec;
use hitchless::memory::AudioKernel;
use hitchless::watch::assert_no_allocations;
use hitchless::{HeapWatch, NativeArray};

#[global_allocator]
static HEAP: HeapWatch = HeapWatch::system();

const SAMPLE_RATE: f32 = 48_000.0;
const MAX_VOICES: usize = 32;

struct Voice<'a> {
    /// One period of the wave.
    wave: NativeArray<f32, &'a AudioKernel>,
    played: usize,
    length: usize,
}

struct Mixer<'a> {
    kernel: &'a AudioKernel,
    voices: Vec<Voice<'a>, &'a AudioKernel>,
}

impl Mixer<'_> {
    /// Says whether there was room. A full kernel costs a note, never a glitch.
    fn play(&mut self, hertz: f32, seconds: f32) -> bool {
        let period = (SAMPLE_RATE / hertz) as usize;
        let Ok(wave) = NativeArray::try_uninit_in(period, self.kernel) else { return false };
        let has_room = self.voices.len() < MAX_VOICES;
        if has_room {
            let wave = wave.init_with(|at| (at as f32 / period as f32 * TAU).sin());
            self.voices.push(Voice { wave, played: 0, length: (seconds * SAMPLE_RATE) as usize });
        }
        has_room
    }

    fn callback(&mut self, output: &mut [f32]) {
        output.fill(0.0);
        for voice in &mut self.voices {
            for sample in output.iter_mut().take(voice.length - voice.played) {
                *sample += 0.05 * voice.wave[voice.played % voice.wave.len()];
                voice.played += 1;
            }
        }
        self.voices.retain(|voice| voice.played < voice.length);
    }
}

fn main() {
    let kernel = AudioKernel::with_capacity(16 << 10);
    let audio = thread::spawn(move || {
        let mut mixer =
            Mixer { kernel: &kernel, voices: Vec::with_capacity_in(MAX_VOICES, &kernel) };
        let (mut output, mut played, mut refused) = ([0.0; 256], 0, 0);
        assert_no_allocations(|| {
            for block in 0..1000 {
                match mixer.play(110.0 + (block % 40) as f32 * 20.0, 0.15) {
                    true => played += 1,
                    false => refused += 1,
                }
                mixer.callback(&mut output);
            }
        });
        println!("{played} notes played, {refused} refused, no heap call; {:?}", kernel.stats());
        assert!(played > 500);
    });
    audio.join().unwrap();
}
