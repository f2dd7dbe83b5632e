//! Random programs do on the runtime what they do on a simple model of it.

mod program;
mod real;
mod simple;

use proptest::prelude::*;

use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn random_programs_match_the_model(program in program::programs()) {
        let (expected, actual) = (simple::run(&program), real::run(program));
        let same = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count();
        prop_assert_eq!(&expected[same..], &actual[same..], "after {:?}", &actual[..same]);
    }
}
