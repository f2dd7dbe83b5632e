use hitchless::Runtime;

fn main() {
    let name = String::from("boss");
    let runtime = Runtime::<&str>::new();
    runtime.start(&mut name.as_str(), async |co| {
        let kept = co.with(|name, _| *name);
        co.next_frame().await;
        println!("{kept}");
    });
}
