//! Both lists are saved as `Vec` is.

use hitchless::{AudioKernel, List, NativeArray, SoaList};
use serde::de::DeserializeSeed;

use crate::rows::{Role, roles};
use crate::support::heap::heap_calls;

#[test]
fn the_sample_loads_and_saves_unchanged() {
    let sample = include_str!("samples/roles.json").trim_end();
    let rows: SoaList<Role> = serde_json::from_str(sample).unwrap();
    let items: List<Role> = serde_json::from_str(sample).unwrap();
    assert_eq!(rows, roles(2));
    assert_eq!(serde_json::to_string(&rows).unwrap(), sample);
    assert_eq!(serde_json::to_string(&items).unwrap(), sample);
}

#[test]
fn binary_data_is_that_of_a_vec() {
    let bytes = postcard::to_allocvec(&roles(5000)).unwrap();
    assert_eq!(bytes, postcard::to_allocvec(&roles(5000).to_vec()).unwrap());
    assert_eq!(postcard::from_bytes::<SoaList<Role>>(&bytes).unwrap(), roles(5000));
}

#[test]
fn corrupt_data_is_an_error() {
    let absurd_length = postcard::to_allocvec(&(usize::MAX / 64)).unwrap();
    let truncated = Err(postcard::Error::DeserializeUnexpectedEnd);
    assert_eq!(postcard::from_bytes::<SoaList<Role>>(&absurd_length).map(drop), truncated);
    assert_eq!(postcard::from_bytes::<List<u64>>(&absurd_length).map(drop), truncated);
    assert!(serde_json::from_str::<SoaList<Role>>(r#"[{"hp":1}]"#).is_err());
}

fn load<'a>(target: impl DeserializeSeed<'a, Value = ()>, bytes: &'a [u8]) -> postcard::Result<()> {
    target.deserialize(&mut postcard::Deserializer::from_bytes(bytes))
}

#[test]
fn loading_into_a_list_keeps_its_allocator_and_capacity() {
    let memory = AudioKernel::with_capacity(20_000);
    let mut rows = SoaList::<Role, _>::with_capacity_in(100, &memory);
    let mut items = List::<Role, _>::with_capacity_in(100, &memory);
    let [few, many, too_many] =
        [3, 100, 5000].map(|len| postcard::to_allocvec(&roles(len)).unwrap());
    let mut both = |bytes| (load(&mut rows, bytes).is_ok(), load(&mut items, bytes).is_ok());

    assert_eq!(both(&many[..99]), (false, false));
    assert_eq!(heap_calls(|| assert_eq!(both(&many), (true, true))), 0);
    assert_eq!(both(&few), (true, true));
    assert_eq!((both(&many[..99]), both(&too_many)), ((false, false), (false, false)));
    assert!(rows == roles(3) && items == roles(3).to_vec());
    assert_eq!((rows.capacity(), items.capacity()), (100, 100));
}

#[test]
fn loading_into_an_array_takes_the_saved_length() {
    let memory = AudioKernel::with_capacity(4096);
    let mut array = NativeArray::<u8, _>::zeroed_in(2, &memory);
    let start = array.as_ptr();
    load(&mut array, &[2, 7, 8]).unwrap();
    assert!(load(&mut array, &[3, 1]).is_err());
    assert_eq!((array.as_slice(), array.as_ptr()), (&[7, 8][..], start));
    load(&mut array, &[3, 1, 2, 3]).unwrap();
    assert_eq!(array, [1, 2, 3]);
}
