use hitchless::Runtime;

fn main() {
    let runtime = Runtime::<()>::new();
    runtime.spawn(async |co| {
        let kept = co.next_frame();
        co.spawn(async move |_| {
            let _kept = kept;
        });
    });
}
