//! Recognises primitives by type, so that aliases count and look-alikes do not.

/// Whether `T` is a number, `bool` or `char` of at most 8 bytes. These have no padding and no
/// destructor, and comparing them has no side effect.
#[inline(always)]
pub(crate) fn is_primitive<T>() -> bool {
    let id = typeid::of::<T>();
    macro_rules! any_of {
        ($($primitive:ty)*) => { $(id == core::any::TypeId::of::<$primitive>())||* };
    }
    any_of!(f32 i32 u32 f64 i64 u64 usize isize u8 i8 u16 i16 bool char)
}
