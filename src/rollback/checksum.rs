//! A hash of what a value serializes. Every constant and formula here is permanent.
//!
//! A hash that is fed a stream of bytes makes each field wait for the one before it. This one is a sum:
//!
//! - Each place in a value has a *key*, made from the names and positions that lead to it.
//! - A number adds its 32-bit halves, each times a half of its key. A struct is the sum of its fields.
//! - Each item of a sequence begins again from one key, and its sum is mixed with its position.
//!
//! A handle and a deadline count as their bits, and a `SoaSlots` as its handles and vacant slots.
//!
//! So in a loop over rows the keys are constants, and no row depends on another. Once the row's own
//! `serialize` is inlined, the compiler reads several cells of each column at a time.

use core::fmt;
use core::hint::black_box;
use core::marker::PhantomData;

use serde::ser::{self, Serialize, Serializer};

use crate::comparing::Unsaveable;
use crate::simd::with_simd;

/// A number that two worlds share if their saves would hold the same.
///
/// It sees what `Serialize` shows: the order of rows and the handles to come, but not skipped fields,
/// padding or capacity. All NaNs are one value, and so are both zeros. The entries of a `HashMap` count
/// in no order. It is the same on every platform and in later releases, and makes no heap call.
///
/// It finds accidents, and is no defence against a cheat.
///
/// ```
/// use hitchless::rollback::checksum;
///
/// #[derive(serde::Serialize)]
/// struct World { score: u32, #[serde(skip)] shake: f32 }
///
/// let ours = checksum(&World { score: 7, shake: 0.5 });
/// assert_eq!(ours, checksum(&World { score: 7, shake: 0.0 }));
/// assert_ne!(ours, checksum(&World { score: 8, shake: 0.5 }));
/// ```
///
/// # Panics
/// If the world's `Serialize` fails, as it does inside one of its scripts.
pub fn checksum<W: Serialize + ?Sized>(world: &W) -> u64 {
    scramble(Place::<()>::root(black_box(u64::MAX)).sum(world))
}

/// 2⁶⁴ over the golden ratio.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// One round of mixing, of the multiplication that every vector unit has.
#[inline(always)]
const fn mix(value: u64) -> u64 {
    ((value & 0xffff_ffff) * (value >> 32)).wrapping_add(value.rotate_left(32))
}

/// The output function of SplitMix64. It mixes fully, and is used where it is rare or constant.
#[inline(always)]
const fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(GOLDEN);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// The FNV-1a of a field's name.
#[inline(always)]
fn number_of(name: &str) -> u64 {
    let (mut number, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, later @ ..] = rest {
        (number, rest) = ((number ^ *byte as u64).wrapping_mul(0x100_0000_01b3), later);
    }
    number
}

/// Tells apart values with the same bits, which an untagged enum can put in one place.
#[derive(Clone, Copy)]
enum Kind {
    Bool = 1,
    Unsigned,
    Signed,
    Float,
    Char,
    Some,
    Variant,
    Sequence,
    Map,
    Text,
    Bytes,
}

/// A place in a value, which serializes what is there to its sum.
///
/// Each loop has a `Loop` of its own. That gives it a copy of its items' `serialize` with one caller,
/// which the compiler inlines whatever its size.
struct Place<Loop> {
    key: u64,
    /// The bits of every NaN. If the compiler knew them, it would choose after widening, which costs more.
    nan: u64,
    within: PhantomData<fn() -> Loop>,
}

impl<Loop> Place<Loop> {
    /// The place of the world, and of each item of a sequence or a map.
    #[inline(always)]
    fn root(nan: u64) -> Self {
        Self { key: const { scramble(0) }, nan, within: PhantomData }
    }

    #[inline(always)]
    fn sum<T: Serialize + ?Sized>(self, value: &T) -> u64 {
        let Ok(sum) = value.serialize(self);
        sum
    }

    #[inline(always)]
    fn child(&self, number: u64) -> Self {
        Self { key: mix(self.key ^ scramble(number)), ..*self }
    }

    /// The place of what an `Option` or a variant holds.
    #[inline(always)]
    fn inside(&self) -> Self {
        self.child(u64::MAX)
    }

    #[inline(always)]
    fn number(&self, kind: Kind, bits: u64) -> u64 {
        let low = (bits & 0xffff_ffff) * (self.key >> 32 | 1);
        let high = (bits >> 32) * (self.key & 0xffff_ffff | 1);
        low.wrapping_add(high).wrapping_add(self.key.rotate_left(kind as u32))
    }

    #[inline(always)]
    fn wide_number(&self, kind: Kind, bits: u128) -> u64 {
        self.number(kind, bits as u64).wrapping_add(self.inside().number(kind, (bits >> 64) as u64))
    }

    #[inline(always)]
    fn fields(self) -> Fields<Loop> {
        Fields { place: self, sum: 0, count: 0 }
    }

    #[inline(always)]
    fn variant(self, index: u32) -> Fields<Loop> {
        Fields { sum: self.number(Kind::Variant, index.into()), ..self.inside().fields() }
    }

    #[inline(always)]
    fn items(self) -> Items<Loop> {
        Items { place: self, run: Run::EMPTY, map_key: 0 }
    }

    #[inline(always)]
    fn whole_run(&self, kind: Kind, run: Run) -> u64 {
        scramble(scramble(run.sum ^ self.key) ^ run.position.wrapping_add(kind as u64))
    }
}

/// The items of a sequence so far.
#[derive(Clone, Copy)]
struct Run {
    sum: u64,
    /// Their count, times `GOLDEN`.
    position: u64,
}

impl Run {
    const EMPTY: Self = Self { sum: 0, position: 0 };

    #[inline(always)]
    fn and(self, item: u64) -> Self {
        let position = self.position.wrapping_add(GOLDEN);
        Self { sum: self.sum.wrapping_add(mix(item ^ position)), position }
    }

    #[inline(always)]
    fn of<S, I: Iterator<Item: Serialize>>(_simd: S, items: I, nan: u64) -> Self {
        let mut run = Self::EMPTY;
        for item in items {
            run = run.and(Place::<LoopOver<I, S>>::root(nan).sum(&item));
        }
        run
    }
}

/// Names the copy of the loop over an `I` that is for the instruction set `S`.
struct LoopOver<I, S>(PhantomData<(I, S)>);

/// Bytes, packed seven to an item behind a 1 that marks how many there are.
#[derive(Clone, Copy)]
struct Words {
    run: Run,
    last: u64,
}

impl Words {
    const EMPTY: Self = Self { run: Run::EMPTY, last: 1 };

    fn and(mut self, bytes: &[u8]) -> Self {
        for &byte in bytes {
            self.last = self.last << 8 | u64::from(byte);
            if self.last >> 56 != 0 {
                self = Self { run: self.end(), last: 1 };
            }
        }
        self
    }

    fn end(self) -> Run {
        self.run.and(scramble(self.last))
    }
}

impl fmt::Write for Words {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        *self = self.and(text.as_bytes());
        Ok(())
    }
}

type Sum = Result<u64, Unsaveable>;

macro_rules! numbers {
    ($($method:ident($value:ident: $Type:ty) => $add:ident($kind:ident, $bits:expr);)*) => {$(
        #[inline(always)]
        fn $method(self, $value: $Type) -> Sum {
            Ok(self.$add(Kind::$kind, $bits.into()))
        }
    )*};
}

/// It counts as human-readable, as a save does, so that types take the same form in both.
impl<Loop> Serializer for Place<Loop> {
    type Ok = u64;
    type Error = Unsaveable;
    type SerializeSeq = Items<Loop>;
    type SerializeMap = Items<Loop>;
    type SerializeTuple = Fields<Loop>;
    type SerializeTupleStruct = Fields<Loop>;
    type SerializeTupleVariant = Fields<Loop>;
    type SerializeStruct = Fields<Loop>;
    type SerializeStructVariant = Fields<Loop>;

    numbers! {
        serialize_bool(value: bool) => number(Bool, value);
        serialize_char(value: char) => number(Char, value);
        serialize_u8(value: u8) => number(Unsigned, value);
        serialize_u16(value: u16) => number(Unsigned, value);
        serialize_u32(value: u32) => number(Unsigned, value);
        serialize_u64(value: u64) => number(Unsigned, value);
        serialize_u128(value: u128) => wide_number(Unsigned, value);
        serialize_i8(value: i8) => number(Signed, value as u32);
        serialize_i16(value: i16) => number(Signed, value as u32);
        serialize_i32(value: i32) => number(Signed, value as u32);
        serialize_i64(value: i64) => number(Signed, value as u64);
        serialize_i128(value: i128) => wide_number(Signed, value as u128);
    }

    /// Adding zero turns -0.0 into 0.0.
    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Sum {
        let bits = if value.is_nan() { self.nan as u32 } else { (value + 0.0).to_bits() };
        Ok(self.number(Kind::Float, bits.into()))
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Sum {
        Ok(self
            .number(Kind::Float, if value.is_nan() { self.nan } else { (value + 0.0).to_bits() }))
    }

    fn serialize_str(self, text: &str) -> Sum {
        Ok(self.whole_run(Kind::Text, Words::EMPTY.and(text.as_bytes()).end()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Sum {
        Ok(self.whole_run(Kind::Bytes, Words::EMPTY.and(bytes).end()))
    }

    /// Serde's own would build a `String`.
    fn collect_str<T: fmt::Display + ?Sized>(self, text: &T) -> Sum {
        let mut words = Words::EMPTY;
        fmt::write(&mut words, format_args!("{text}")).map_err(ser::Error::custom)?;
        Ok(self.whole_run(Kind::Text, words.end()))
    }

    #[inline(always)]
    fn serialize_none(self) -> Sum {
        Ok(0)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Sum {
        Ok(self.number(Kind::Some, 0).wrapping_add(self.inside().sum(value)))
    }

    #[inline(always)]
    fn serialize_unit(self) -> Sum {
        Ok(0)
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: &'static str) -> Sum {
        Ok(0)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> Sum {
        Ok(self.variant(index).sum)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Sum {
        Ok(self.sum(value))
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        value: &T,
    ) -> Sum {
        let Fields { place, sum, .. } = self.variant(index);
        Ok(sum.wrapping_add(place.sum(value)))
    }

    #[inline(always)]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Sum {
        let items = items.into_iter();
        Ok(self.whole_run(Kind::Sequence, with_simd!(|simd| Run::of(simd, items, self.nan))))
    }

    #[inline(always)]
    fn serialize_seq(self, _: Option<usize>) -> Result<Items<Loop>, Unsaveable> {
        Ok(self.items())
    }

    #[inline(always)]
    fn serialize_map(self, _: Option<usize>) -> Result<Items<Loop>, Unsaveable> {
        Ok(self.items())
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> Result<Fields<Loop>, Unsaveable> {
        Ok(self.fields())
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Fields<Loop>, Unsaveable> {
        Ok(self.fields())
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Fields<Loop>, Unsaveable> {
        Ok(self.fields())
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Fields<Loop>, Unsaveable> {
        Ok(self.variant(index))
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Fields<Loop>, Unsaveable> {
        Ok(self.variant(index))
    }
}

/// The fields of a struct, a tuple or a variant so far.
struct Fields<Loop> {
    place: Place<Loop>,
    sum: u64,
    count: u64,
}

/// A field is known by its name if it has one, as some may be left out, and otherwise by its position.
macro_rules! fields {
    ($($Trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl<Loop> ser::$Trait for Fields<Loop> {
            type Ok = u64;
            type Error = Unsaveable;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<(), Unsaveable> {
                self.count += 1;
                let number = ($(number_of($name),)? self.count,).0;
                self.sum = self.sum.wrapping_add(self.place.child(number).sum(value));
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Sum {
                Ok(self.sum)
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}

/// A sequence or a map whose own loop hands over the items.
struct Items<Loop> {
    place: Place<Loop>,
    run: Run,
    /// The sum of the key whose value comes next.
    map_key: u64,
}

impl<Loop> Items<Loop> {
    #[inline(always)]
    fn root(&self) -> Place<Loop> {
        Place::root(self.place.nan)
    }
}

impl<Loop> ser::SerializeSeq for Items<Loop> {
    type Ok = u64;
    type Error = Unsaveable;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Unsaveable> {
        self.run = self.run.and(self.root().sum(item));
        Ok(())
    }

    #[inline(always)]
    fn end(self) -> Sum {
        Ok(self.place.whole_run(Kind::Sequence, self.run))
    }
}

/// Entries have no position, as their order may come from a hasher's seed.
impl<Loop> ser::SerializeMap for Items<Loop> {
    type Ok = u64;
    type Error = Unsaveable;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Unsaveable> {
        self.map_key = self.root().inside().sum(key);
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Unsaveable> {
        let entry = scramble(scramble(self.map_key) ^ self.root().sum(value));
        self.run.sum = self.run.sum.wrapping_add(entry);
        Ok(())
    }

    #[inline]
    fn end(self) -> Sum {
        Ok(self.place.whole_run(Kind::Map, self.run))
    }
}
