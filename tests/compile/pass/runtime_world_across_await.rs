use hitchless::Runtime;

fn main() {
    let runtime = Runtime::<Vec<u32>>::new();
    runtime.spawn(async |co| {
        let first = co.with(|world, _| world[0]);
        co.next_frame().await;
        println!("{first}");
    });
}
