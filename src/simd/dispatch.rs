//! Which vector instructions to use.

use fearless_simd::Simd;

#[cfg(feature = "std")]
std::thread_local! {
    static PORTABLE_ONLY: core::cell::Cell<bool> = const { core::cell::Cell::new(false) };
}

/// The instructions that loops and searches run on. Every set gives the same results.
///
/// ```
/// use hitchless::simd::InstructionSet;
///
/// println!("running on {:?}", InstructionSet::current());
/// let forced = InstructionSet::with_portable(InstructionSet::current);
/// assert_eq!(forced, InstructionSet::Portable);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// What the build's target guarantees, such as SSE2 on x86-64, NEON on AArch64, and
    /// `simd128` in WebAssembly that is built with it.
    Portable,
    /// AVX2 and the rest of x86-64-v3, on a processor that has them.
    Avx2,
    /// As `Avx2`, but `for_each_mut` uses AVX-512. Processors before Ice Lake and Zen 4 do not get it, as
    /// it slows their clock.
    Avx512,
}

impl InstructionSet {
    /// The set that this thread uses. Without `std` it depends only on the build's target features.
    #[inline]
    pub fn current() -> Self {
        #[cfg(target_arch = "x86_64")]
        if avx2().is_some() {
            return if level().as_avx512().is_some() { Self::Avx512 } else { Self::Avx2 };
        }
        Self::Portable
    }

    /// Runs `work` with this thread, and the parallel loops that it starts, on the portable set.
    /// Use it to test the path that other processors take.
    #[cfg(feature = "std")]
    pub fn with_portable<R>(work: impl FnOnce() -> R) -> R {
        let before = PORTABLE_ONLY.replace(true);
        let _restore = crate::on_exit::on_exit(before, |before| PORTABLE_ONLY.set(*before));
        work()
    }
}

/// Runs `work` compiled for the [current](InstructionSet::current) instruction set.
///
/// That covers the code that is inlined into it, so mark a large closure `#[inline(always)]`.
///
/// ```
/// let scores = [3, 9, 4];
/// assert_eq!(hitchless::simd::vectorized(|| scores.iter().sum::<i32>()), 16);
/// ```
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = avx2() {
        return avx2.vectorize(work);
    }
    work()
}

/// Proof that this thread may use AVX2.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn avx2() -> Option<fearless_simd::Avx2> {
    cfg_select! {
        feature = "std" => level().as_avx2().filter(|_| !PORTABLE_ONLY.get()),
        _ => level().as_avx2(),
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn level() -> fearless_simd::Level {
    cfg_select! {
        feature = "std" => fearless_simd::Level::new(),
        _ => fearless_simd::Level::baseline(),
    }
}

/// The vectors that the build's target guarantees.
#[inline(always)]
pub(crate) fn portable() -> impl Simd {
    const GUARANTEED: &str = "the build's target has these instructions";
    let level = fearless_simd::Level::baseline();
    cfg_select! {
        all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse2") => {
            level.as_sse2().expect(GUARANTEED)
        }
        all(target_arch = "aarch64", target_feature = "neon") => level.as_neon().expect(GUARANTEED),
        all(target_arch = "wasm32", target_feature = "simd128") => {
            level.as_wasm_simd128().expect(GUARANTEED)
        }
        _ => level.is_fallback().then(fearless_simd::Fallback::new).expect(GUARANTEED),
    }
}

/// `with_simd!(|simd| kernel(simd, ..))` runs a kernel, which is generic over [`Simd`], on the
/// current instruction set. All that the kernel calls with vectors must be `#[inline(always)]`.
///
/// `fearless_simd::dispatch!` would compile four copies on x86-64, where this compiles two.
macro_rules! with_simd {
    (|$simd:ident| $kernel:expr) => {
        match () {
            #[cfg(target_arch = "x86_64")]
            () if let Some($simd) = $crate::simd::avx2() => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $kernel,
            ),
            () => {
                let $simd = $crate::simd::portable();
                fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    || $kernel,
                )
            }
        }
    };
}
pub(crate) use with_simd;
