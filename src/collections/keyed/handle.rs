//! The name of a row in a `SoaSlots`.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::num::NonZeroU64;

use super::slot_table::NONE;

/// Names one row of a [`SoaSlots<T>`](super::SoaSlots), wherever that row moves.
///
/// A handle goes stale when its row is removed, and then never names a newer row. A handle from
/// another container may name any row or none. It is 8 bytes, and so is an `Option` of it.
///
/// ```
/// use hitchless::{Handle, Soa, SoaSlots};
///
/// #[derive(Soa)]
/// struct Unit {
///     target: Option<Handle<Unit>>,
/// }
///
/// let mut units = SoaSlots::new();
/// let prey = units.insert(Unit { target: None });
/// let hunter = units.insert(Unit { target: Some(prey) });
/// units.remove(prey);
/// units.insert(Unit { target: None });
///
/// let target = units.get(hunter).unwrap().target.unwrap();
/// assert!(!units.contains(target));
/// ```
#[repr(Rust, packed(4))]
pub struct Handle<T> {
    /// The generation above the slot. As one word, a column of handles loads as vectors.
    bits: NonZeroU64,
    row_type: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// The same handle, for a row of another type.
    pub(super) const fn cast<U>(self) -> Handle<U> {
        Handle { bits: self.bits, row_type: PhantomData }
    }

    /// `None` if the generation is that of a vacant slot.
    #[inline]
    pub(super) const fn new(slot: u32, generation: u32) -> Option<Self> {
        match NonZeroU64::new((generation as u64) << 32 | slot as u64) {
            Some(bits) if generation % 2 == 1 => Some(Self { bits, row_type: PhantomData }),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) const fn slot(self) -> u32 {
        self.to_bits() as u32
    }

    /// Odd, so that it never matches a vacant slot.
    #[inline(always)]
    pub(super) const fn generation(self) -> u32 {
        (self.to_bits() >> 32) as u32
    }

    /// The handle as a number, for a script, a packet or a physics engine's user data.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.bits.get()
    }

    /// Undoes [`to_bits`](Self::to_bits). `None` if no handle has these bits, as none has 0.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        Self::new(bits as u32, (bits >> 32) as u32)
    }
}

/// The null handle, which names no row in any container.
impl<T> Default for Handle<T> {
    #[inline]
    fn default() -> Self {
        const { Self::new(NONE, u32::MAX).expect("the generation is odd") }
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Clone for Handle<T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Eq for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.to_bits() == other.to_bits()
    }
}

impl<T> Ord for Handle<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.slot(), self.generation()).cmp(&(other.slot(), other.generation()))
    }
}

impl<T> PartialOrd for Handle<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for Handle<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.to_bits());
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({}v{})", self.slot(), self.generation())
    }
}
