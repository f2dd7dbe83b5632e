//! A bug in the caller panics at the caller's line, with the values, before anything changes.

use std::cell::RefCell;

use hitchless::SoaList;

use crate::rows::{Role, role, roles};
use crate::support::panic_message;

thread_local! {
    static PANIC_FILE: RefCell<String> = const { RefCell::new(String::new()) };
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn bad_indices_and_ranges() {
    let previous = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANIC_FILE.set(panic.location().unwrap().file().to_owned());
        previous(panic);
    }));
    let check = |expected: &str, misuse: fn(&mut SoaList<Role>)| {
        let mut list = roles(3);
        let message = panic_message(|| misuse(&mut list));
        assert!(message.contains(expected), "{message}");
        assert_eq!(PANIC_FILE.take(), file!(), "{message}");
        assert_eq!(list, roles(3));
    };
    let index = "the len is 3 but the index is 4";
    check(index, |list| _ = list.row(4));
    check(index, |list| _ = list.row_mut(4));
    check(index, |list| _ = list.columns().id[4]);
    check(index, |list| list.columns_mut().id[4] = 0);
    check(index, |list| _ = list.set(4, role(9)));
    check(index, |list| list.insert(4, role(9)));
    check(index, |list| list.insert_many(4, [role(9)]));
    check(index, |list| _ = list.remove(4));
    check(index, |list| list.swap(0, 4));
    check(index, |list| _ = list.split_off(4));
    check(index, |list| _ = list.split_at_mut(4));
    check(index, |list| list.rotate_right(4));
    check(index, |list| list.remove_indices(&[0, 4]));
    check("the index is 3", |list| _ = list.swap_remove(3));
    check("1 is followed by 1", |list| list.remove_indices(&[0, 1, 1]));
    check("2 is followed by 0", |list| list.remove_indices(&[2, 0]));
    check("the len is 3 but the range is 1..4", |list| _ = list.drain(1..=3));
    check("the range is 2..1", |list| _ = list.slice(2..1));
    check("the range is 0..", |list| list.remove_range(..=usize::MAX));
    check("the range is 4..3", |list| list.extend_from_within(4..));
    check("the chunk size is 0", |list| _ = list.chunks_mut(0));
    check("not on a row", |list| _ = list.cursor().remove());
    check("capacity overflow", |list| list.reserve(usize::MAX));
}
