#![allow(unused)]

use hitchless::{List, Temp};

fn across_a_reset(temp: &mut Temp) {
    let mut list = List::new_in(&*temp);
    list.push(1);
    temp.reset();
    list.push(2);
}

fn item_across_a_push(list: &mut List<i32>) -> i32 {
    let first = &list[0];
    list.push(1);
    *first
}

fn main() {}
