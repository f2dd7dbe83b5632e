//! What a macro's name says about it. Its body cannot be seen.

use syn::Macro;

/// The macros of `std` and `log` that declare nothing and put no loop around their input.
///
/// Which locals are saved depends on this list, so it may not change.
const SIMPLE: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne dbg \
    print println eprint eprintln write writeln format vec matches panic unreachable todo \
    unimplemented log trace debug info warn error";

/// As in `defer!`, `profiling::scope!` and `profile_function!`.
const WORDS_FOR_A_GUARD: [&str; 5] = ["defer", "finally", "guard", "profile", "scope"];

fn name_of(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

pub(super) fn is_simple(call: &Macro) -> bool {
    let name = name_of(call);
    SIMPLE.split(' ').any(|simple| simple == name)
}

/// Whether it seems to declare a value that acts when its block ends.
pub(super) fn hides_a_guard(call: &Macro) -> bool {
    name_of(call).split('_').any(|word| WORDS_FOR_A_GUARD.contains(&word))
}
