//! Misuse that must not compile. Each file in `fail/` has a twin in `pass/` that differs only in
//! the misuse, so that it cannot fail for some other reason.

use std::path::Path;

#[test]
#[cfg_attr(hitchless_asan, ignore = "the compiler is what runs here")]
fn misuse_does_not_compile() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compile");
    let cases = trybuild::TestCases::new();
    for entry in folder.join("fail").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let wanted = std::env::var("COMPILE_FILTER").map_or(true, |filter| name.contains(&filter));
        if name.ends_with(".rs") && wanted {
            cases.compile_fail(format!("tests/compile/fail/{name}"));
            cases.pass(format!("tests/compile/pass/{name}"));
        }
    }
}
