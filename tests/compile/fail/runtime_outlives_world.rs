use hitchless::Runtime;

fn main() {
    let runtime;
    let name = String::from("boss");
    runtime = Runtime::<&str>::new();
    runtime.start(&mut name.as_str(), async |co| {
        let kept = co.with(|name, _| *name);
        co.next_frame().await;
        println!("{kept}");
    });
}
