//! Both lists are saved as `Vec` is.

use hitchless::{List, SoaList};

use crate::rows::{Role, roles};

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
