use hitchless::{Co, Frame, Runtime};

fn runtime<'a>(runtime: Runtime<&'static str>, _: &'a ()) -> Runtime<&'a str> {
    runtime
}

fn frame<'a>(frame: &'a Frame<&'static str>) -> &'a Frame<&'a str> {
    frame
}

fn co<'a>(co: &'a Co<&'static str>) -> &'a Co<&'a str> {
    co
}

fn main() {
    let _ = (runtime, frame, co);
}
