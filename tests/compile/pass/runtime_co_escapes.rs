use hitchless::Runtime;

fn main() {
    let runtime = Runtime::<()>::new();
    runtime.spawn(async |co| {
        let kept = co.id();
        co.spawn(async move |_| {
            let _kept = kept;
        });
    });
}
