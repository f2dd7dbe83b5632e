//! What a value serializes, as a tree that can be compared and printed.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::type_name;
use core::fmt::{self, Display};

use serde::ser::{self, Serialize, Serializer};

use crate::collections::Handle;
use crate::comparing::Unsaveable;

/// A field's name, or a position or key as text.
pub(super) type Label = Cow<'static, str>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outline {
    /// Something with no parts, as it prints.
    Plain(String),
    /// A struct, a tuple or a variant. Only a variant has a name.
    Fields(&'static str, Vec<(Label, Outline)>),
    List(Vec<Outline>),
    /// Rows that are known by a key, in order.
    Keyed(Vec<(Label, Outline)>),
    /// A `SoaSlots`: its rows by handle, and the handles to come, up to the first of a new slot.
    Slots(Vec<(Label, Outline)>, Vec<Outline>),
}

impl Outline {
    /// Serde does not say which of its shapes are this library's containers, but their types' names do.
    /// One that is not recognised, as behind a `Box`, is only reported less neatly.
    pub(super) fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        let Ok(outline) = value.serialize(Outliner);
        let path = type_name::<T>().trim_start_matches('&').split('<').next().unwrap_or_default();
        let neater = match path.strip_prefix("hitchless::").and_then(|path| path.rsplit(':').next())
        {
            Some("Handle") => outline.as_handle(),
            Some("SoaMap") => outline.as_map(),
            Some("SoaSlots") => outline.as_slots(),
            Some("Scripts") => outline.as_scripts(),
            _ => None,
        };
        neater.unwrap_or(outline)
    }

    fn field(&self, name: &str) -> Option<&Self> {
        let Self::Fields(_, fields) = self else { return None };
        fields.iter().find(|(label, _)| label == name).map(|(_, value)| value)
    }

    fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    fn number(&self) -> Option<u32> {
        if let Self::Plain(text) = self { text.parse().ok() } else { None }
    }

    fn as_handle(&self) -> Option<Self> {
        handle(self.field("0")?.number()?, self.field("1")?.number()?).map(Self::Plain)
    }

    fn as_map(&self) -> Option<Self> {
        let row =
            |pair: &Self| Some((pair.field("0")?.to_string().into(), pair.field("1")?.clone()));
        self.items()?.iter().map(row).collect::<Option<_>>().map(Self::Keyed)
    }

    fn as_slots(&self) -> Option<Self> {
        let generations = self.field("generations")?.items()?;
        let generation = |slot: u32| generations.get(slot as usize)?.number();
        let row = |pair: &Self| {
            let slot = pair.field("0")?.number()?;
            Some((handle(slot, generation(slot)?)?.into(), pair.field("1")?.clone()))
        };
        let to_come =
            |slot: &Self| handle(slot.number()?, generation(slot.number()?)? + 1).map(Self::Plain);
        let rows = self.field("rows")?.items()?.iter().map(row).collect::<Option<_>>()?;
        let vacant = self.field("vacant")?.items()?.iter().map(to_come);
        let unused = handle(generations.len() as u32, 1).map(Self::Plain);
        Some(Self::Slots(rows, vacant.chain([unused]).collect::<Option<_>>()?))
    }

    fn as_scripts(&self) -> Option<Self> {
        let row =
            |script: &Self| Some((format!("id {}", script.field("id")?).into(), script.clone()));
        let rows = self.field("scripts")?.items()?.iter().map(row).collect::<Option<_>>()?;
        let Self::Fields(name, fields) = self else { return None };
        let others = fields.iter().filter(|(label, _)| label != "scripts").cloned();
        Some(Self::Fields(name, others.chain([("scripts".into(), Self::Keyed(rows))]).collect()))
    }
}

fn handle(slot: u32, generation: u32) -> Option<String> {
    let handle = Handle::<()>::from_bits(u64::from(generation) << 32 | u64::from(slot))?;
    Some(format!("{handle:?}"))
}

/// Prints much as `Debug` would.
impl Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn each<T>(
            f: &mut fmt::Formatter<'_>,
            [open, close]: [&str; 2],
            items: &[T],
            write: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
        ) -> fmt::Result {
            f.write_str(open)?;
            for (index, item) in items.iter().enumerate() {
                f.write_str(if index == 0 { "" } else { ", " })?;
                write(f, item)?;
            }
            f.write_str(close)
        }
        let labelled = |f: &mut fmt::Formatter<'_>, (label, value): &(Label, Self)| {
            write!(f, "{label}: {value}")
        };
        match self {
            Self::Plain(text) => f.write_str(text),
            Self::Fields(name, fields) if fields.first().is_none_or(|(label, _)| label == "0") => {
                f.write_str(name)?;
                each(f, ["(", ")"], fields, |f, (_, value)| value.fmt(f))
            }
            Self::Fields("", fields) => each(f, ["{ ", " }"], fields, labelled),
            Self::Fields(name, fields) => {
                f.write_str(name)?;
                each(f, [" { ", " }"], fields, labelled)
            }
            Self::List(items) => each(f, ["[", "]"], items, |f, item| item.fmt(f)),
            Self::Keyed(rows) | Self::Slots(rows, _) => each(f, ["{", "}"], rows, labelled),
        }
    }
}

struct Outliner;

type Made<T = Outline> = Result<T, Unsaveable>;

macro_rules! plain {
    ($($method:ident($Type:ty) $(+ $zero:literal)?;)*) => {$(
        fn $method(self, value: $Type) -> Made {
            Ok(Outline::Plain(format!("{:?}", value $(+ $zero)?)))
        }
    )*};
}

impl Serializer for Outliner {
    type Ok = Outline;
    type Error = Unsaveable;
    type SerializeSeq = Items;
    type SerializeMap = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    plain! {
        serialize_bool(bool); serialize_char(char); serialize_str(&str); serialize_bytes(&[u8]);
        serialize_u8(u8); serialize_u16(u16); serialize_u32(u32); serialize_u64(u64);
        serialize_i8(i8); serialize_i16(i16); serialize_i32(i32); serialize_i64(i64);
        serialize_u128(u128); serialize_i128(i128);
        // Adding zero turns -0.0 into 0.0, and all NaNs print alike.
        serialize_f32(f32) + 0.0; serialize_f64(f64) + 0.0;
    }

    fn serialize_none(self) -> Made {
        self.serialize_unit_variant("", 0, "None")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Made {
        self.serialize_newtype_variant("", 1, "Some", value)
    }

    fn serialize_unit(self) -> Made {
        Ok(Outline::Fields("", Vec::new()))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Made {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Made {
        Ok(Outline::Plain(variant.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Made {
        Ok(Outline::of(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Made {
        Ok(Outline::Fields(variant, alloc::vec![("0".into(), Outline::of(value))]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Made<Items> {
        Ok(Items(Vec::new()))
    }

    fn serialize_map(self, _: Option<usize>) -> Made<Parts> {
        Parts::of("")
    }

    fn serialize_tuple(self, _: usize) -> Made<Parts> {
        Parts::of("")
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Made<Parts> {
        Parts::of("")
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Made<Parts> {
        Parts::of("")
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Made<Parts> {
        Parts::of(variant)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Made<Parts> {
        Parts::of(variant)
    }
}

struct Items(Vec<Outline>);

impl ser::SerializeSeq for Items {
    type Ok = Outline;
    type Error = Unsaveable;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Made<()> {
        self.0.push(Outline::of(item));
        Ok(())
    }

    fn end(self) -> Made {
        Ok(Outline::List(self.0))
    }
}

/// The fields of a struct, a tuple or a variant, or the entries of a map.
struct Parts {
    variant: &'static str,
    parts: Vec<(Label, Outline)>,
    /// The key whose value comes next.
    map_key: String,
}

impl Parts {
    fn of(variant: &'static str) -> Made<Self> {
        Ok(Self { variant, parts: Vec::new(), map_key: String::new() })
    }
}

macro_rules! fields {
    ($($Trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$Trait for Parts {
            type Ok = Outline;
            type Error = Unsaveable;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Made<()> {
                let name: Option<&str> = None $(.or(Some($name)))?;
                let label = name.map_or_else(|| self.parts.len().to_string().into(), Label::from);
                self.parts.push((label, Outline::of(value)));
                Ok(())
            }

            fn end(self) -> Made {
                Ok(Outline::Fields(self.variant, self.parts))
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

impl ser::SerializeMap for Parts {
    type Ok = Outline;
    type Error = Unsaveable;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Made<()> {
        self.map_key = Outline::of(key).to_string();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Made<()> {
        self.parts.push((core::mem::take(&mut self.map_key).into(), Outline::of(value)));
        Ok(())
    }

    /// Sorted, as their order may come from a hasher's seed.
    fn end(mut self) -> Made {
        self.parts.sort();
        Ok(Outline::Keyed(self.parts))
    }
}
