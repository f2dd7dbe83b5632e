use hitchless::{Co, Frame, Runtime};

fn runtime<'a>(runtime: Runtime<&'static str>, _: &'a ()) -> Runtime<&'static str> {
    runtime
}

fn frame<'a>(frame: &'a Frame<&'static str>) -> &'a Frame<&'static str> {
    frame
}

fn co<'a>(co: &'a Co<&'static str>) -> &'a Co<&'static str> {
    co
}

fn main() {
    let _ = (runtime, frame, co);
}
