//! The calls of `Vec` that the model test cannot make.

use hitchless::List;

#[test]
fn spare_capacity_is_all_there_after_removals_at_the_front() {
    let mut list = List::with_capacity(100);
    list.extend(0..100);
    list.remove_range(..90);
    let spare = list.spare_capacity_mut();
    assert_eq!(spare.len(), 90);
    spare.iter_mut().zip(100..).for_each(|(slot, item)| _ = slot.write(item));
    // SAFETY: every spare slot was just written.
    unsafe { list.set_len(100) };
    assert_eq!((list.capacity(), list.spare_capacity_mut().len()), (100, 0));
    assert!(list.into_iter().eq(90..190));
    assert_eq!(List::from([(); 2]).spare_capacity_mut().len(), usize::MAX - 2);
}

#[cfg(feature = "std")]
#[test]
fn writing_appends_until_the_allocator_refuses() {
    use std::io::{ErrorKind, Write};

    let temp = hitchless::Temp::new().with_limit(64);
    let mut text = List::new_in(&temp);
    write!(text, "hp {}", 12).unwrap();
    assert_eq!(text.write(b"!").unwrap(), 1);
    assert_eq!(text.write(&[0; 100]).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(text, List::from(b"hp 12!"));
}

#[test]
fn extract_if_promises_no_more_items_than_it_has_yet_to_see() {
    let mut list = List::from_iter(0..10);
    let mut found = list.extract_if(2..9, |item| *item == 4);
    assert_eq!(found.size_hint(), (0, Some(7)));
    assert_eq!((found.next(), found.size_hint()), (Some(4), (0, Some(4))));
    assert_eq!((found.next(), found.size_hint()), (None, (0, Some(0))));
}
