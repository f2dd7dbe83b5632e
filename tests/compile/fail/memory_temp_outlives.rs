#![allow(dead_code)]

use hitchless::memory::Temp;
use hitchless::{NativeArray, Phase, Runtime};

fn array_past_the_reset(temp: &mut Temp) {
    let array = NativeArray::filled_in(4, 1, &*temp);
    temp.reset();
    drop(array);
}

fn iterator_past_the_tick(runtime: &mut Runtime<()>) {
    let values = NativeArray::filled_in(4, 1, runtime.temp()).into_iter();
    runtime.tick(&mut (), Default::default());
    drop(values);
}

fn text_kept_in_the_world(runtime: &mut Runtime<&'static str>) {
    runtime.add_system(Phase::Update, "hud", |world, frame| {
        *world = frame.temp().format(format_args!("hp"));
    });
}

fn text_out_of_a_scope(temp: &Temp) {
    temp.scope(|_inner| _inner.format(format_args!("hp")));
}

fn iterator_across_an_await(runtime: &Runtime<()>) {
    runtime.spawn(async |co| {
        let values = co.with(|_, frame| {
            NativeArray::filled_in(4, 1, frame.temp()).into_iter()
        });
        co.next_frame().await;
        drop(values);
    });
}

fn main() {}
