//! The saved form of one script or sub-script. Every name, order and hash here is permanent.
//!
//! ```text
//! version 2: { shape: 0 or 1, path, outline, wait, state }
//! version 1: { shape, state }
//! ```
//!
//! `state` is an enum of `Start`, `Wait1`, `Wait2` and so on, whose fields are the saved locals in the
//! order of their names. `wait` is that variant's number. A `shape` of 1 says that the state is an
//! escaped [tree](super::tree). In version 1 it is the FNV-1a of the script's shape. `path` is that
//! of its module, without the crate, and its name.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
use core::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::outcome::Outcome;
use super::refuse;
use super::stranded::Stranded;
use super::tree::{Escape, Form, Reader, Tree};
use crate::script::kept::Keeps;
use crate::script::outline::{Doubt, Outline, Place};
use crate::script::restart::Restart;
use crate::script::shape::Shaped;

const PLAIN: u32 = 0;
const ESCAPED: u32 = 1;
/// The `wait` of a sub-script that a hook has ended, until its parent's next turn.
const ENDED: usize = u32::MAX as usize;

const fn fnv(mut hash: u32, mut bytes: &[u8]) -> u32 {
    while let [byte, later @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), later);
    }
    hash
}

/// A script as today's code has it.
struct Today {
    name: &'static str,
    outline: &'static str,
    fingerprint: u32,
    path: u32,
}

impl Today {
    const fn of<S: Shaped>() -> Self {
        const BASIS: u32 = 0x811c_9dc5;
        let mut module = S::MODULE.as_bytes();
        while let [first, later @ ..] = module
            && *first != b':'
        {
            module = later;
        }
        let fingerprint = fnv(BASIS, S::SHAPE.as_bytes());
        let path = fnv(fnv(BASIS, module), S::NAME.as_bytes());
        Self { name: S::NAME, outline: S::OUTLINE, fingerprint, path }
    }
}

#[inline]
pub fn save<S: Shaped<State: Serialize>, To: Serializer>(
    state: &S::State,
    serializer: To,
) -> Result<To::Ok, To::Error> {
    // The rest is the same for every peer, and an escaped tree would allocate.
    if crate::comparing::only_compares::<To>() {
        return state.serialize(serializer);
    }
    let (today, escapes) = (const { Today::of::<S>() }, serializer.is_human_readable());
    let mut fields = serializer.serialize_struct(today.name, FIELDS.len())?;
    fields.serialize_field("shape", &if escapes { ESCAPED } else { PLAIN })?;
    fields.serialize_field("path", &today.path)?;
    fields.serialize_field("outline", today.outline)?;
    fields.serialize_field("wait", &S::wait(state))?;
    match escapes {
        true => {
            fields.serialize_field("state", &state.serialize(Escape).map_err(ser::Error::custom)?)
        }
        false => fields.serialize_field("state", state),
    }?;
    fields.end()
}

/// A script's `migrate` option.
#[derive(Debug)]
pub struct Hook<S: Shaped> {
    pub migrate: fn(&Stranded<'_>) -> Option<S>,
    /// The state of a script that the hook has ended.
    pub ended: S::State,
    pub has_value: bool,
}

pub fn load<'de, S, D>(deserializer: D, hook: Option<Hook<S>>) -> Result<S, D::Error>
where
    S: Shaped<State: Deserialize<'de> + Restart> + Keeps<S::State>,
    D: Deserializer<'de>,
{
    let today = &const { Today::of::<S>() };
    let plain_form = if deserializer.is_human_readable() { Form::Readable } else { Form::Binary };
    let header = &mut Header { today, shape: None, path: None, outline: None, wait: None };
    let mut buffered = None;
    let (state, inner) = Outcome::of(|| {
        let visitor = Fields { header, has_hook: hook.is_some(), state: PhantomData };
        Ok(match deserializer.deserialize_struct(today.name, FIELDS, visitor)? {
            Read::State(state) => Ok(state),
            Read::Tree(tree) => header.resume(header.reader(buffered.insert(tree), plain_form)),
        })
    });
    let reason = match state? {
        Ok(_) if inner == Outcome::EndedWithoutValue => {
            header.stranded("a hook has ended the sub-script whose value it awaits")
        }
        Ok(mut state) => {
            if inner != Outcome::Resumed && S::State::wake_unstarted(&mut state) {
                Outcome::Woken.report();
            }
            return Ok(S::keep(state));
        }
        Err(reason) => reason,
    };
    let old = buffered.as_ref().and_then(|tree| header.old_state(header.reader(tree, plain_form)));
    let (Some(hook), Some(old)) = (hook, old) else { return Err(D::Error::custom(reason)) };
    let migrate = || (old.wait != ENDED).then_some(&old).and_then(hook.migrate);
    let (script, outcome) = match Outcome::of(migrate).0 {
        Some(script) => (script, Outcome::Replaced),
        None if hook.has_value => (S::keep(hook.ended), Outcome::EndedWithoutValue),
        None => (S::keep(hook.ended), Outcome::Ended),
    };
    outcome.report();
    Ok(script)
}

/// Loads the value that a sub-script has given a `join`, which is saved after a hash of its type.
pub fn load_kept<'de, T, D>(deserializer: D, spelling: u32) -> Result<T, D::Error>
where
    T: Deserialize<'de>,
    D: Deserializer<'de>,
{
    let (saved_as, value) = <(u32, T)>::deserialize(deserializer)?;
    (saved_as == spelling)
        .then_some(value)
        .ok_or_else(|| refuse("a sub-script now returns another type"))
}

const FIELDS: &[&str] = &["shape", "path", "outline", "wait", "state"];

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Field {
    Shape,
    Path,
    Outline,
    Wait,
    State,
    #[serde(other)]
    Other,
}

/// What comes before the state, as far as it has been read.
struct Header {
    today: &'static Today,
    shape: Option<u32>,
    path: Option<u32>,
    outline: Option<Cow<'static, str>>,
    wait: Option<usize>,
}

impl Header {
    fn is_version_1(&self) -> bool {
        self.shape.is_some_and(|shape| shape > ESCAPED)
    }

    /// One that is far longer than today's is not read, so that bad data cannot take much time or memory.
    fn old_outline(&self) -> Option<Outline<'_>> {
        let longest = 16 * self.today.outline.len() + 4096;
        self.outline.as_deref().filter(|text| text.len() <= longest).and_then(Outline::parse)
    }

    /// Where the script goes on, given the wait that it was in.
    fn place(&self, wait: usize) -> Result<Place, String> {
        let unchanged = Ok(Place { wait, has_same_locals: true });
        match &self.outline {
            _ if self.shape == Some(self.today.fingerprint) => unchanged,
            _ if self.is_version_1() => Err(self.stranded("its waits or its saved locals differ")),
            Some(outline) if outline == self.today.outline => unchanged,
            _ => {
                let both = self.old_outline().zip(Outline::parse(self.today.outline));
                let place = both.ok_or(Doubt::Wait).and_then(|(old, new)| old.follow(wait, &new));
                place.map_err(|doubt| self.stranded(doubt))
            }
        }
    }

    /// Whether the state can be read as today's type, with no look at it.
    fn is_laid_out_as_today(&self) -> bool {
        let stays = |wait| self.place(wait).is_ok_and(|to| to.wait == wait && to.has_same_locals);
        self.shape == Some(self.today.fingerprint)
            || self.shape == Some(PLAIN) && self.wait.is_some_and(stays)
    }

    fn reader<'a>(&self, tree: &'a Tree, plain_form: Form) -> Reader<'a> {
        Reader { tree, form: if self.shape == Some(ESCAPED) { Form::Escaped } else { plain_form } }
    }

    fn old_state<'a>(&self, state: Reader<'a>) -> Option<Stranded<'a>> {
        let (variant, tree) = state.tree.as_entry()?;
        let by_name = || variant.strip_prefix("Wait").map_or(Some(0), |number| number.parse().ok());
        Some(Stranded { wait: self.wait.or_else(by_name)?, locals: Reader { tree, ..state } })
    }

    fn resume<'de, State: Deserialize<'de>>(&self, state: Reader<'_>) -> Result<State, String> {
        let Some(Stranded { wait, locals }) = self.old_state(state) else {
            return Err(self.stranded("its state cannot be read in this format"));
        };
        let variant = MapDeserializer::new([(self.place(wait)?.wait, locals)].into_iter());
        State::deserialize(MapAccessDeserializer::new(variant))
            .map_err(|error| self.stranded(error))
    }

    fn stranded(&self, why: impl fmt::Display) -> String {
        let name = self.today.name;
        let Some(wait) = self.wait else {
            return format!("the script `{name}` has changed shape since this was saved: {why}");
        };
        let outline = self.old_outline();
        let kind = outline.and_then(|outline| outline.wait_names().nth(wait)).unwrap_or("?");
        format!("the script `{name}` cannot go on from its wait {wait} (`{kind}`): {why}")
    }
}

/// Reads an outline, and copies it only if it is not today's.
impl<'de> Visitor<'de> for &'static Today {
    type Value = Cow<'static, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a script's outline")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(if text == self.outline { self.outline.into() } else { text.to_string().into() })
    }
}

impl<'de> DeserializeSeed<'de> for &'static Today {
    type Value = Cow<'static, str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_string(self)
    }
}

enum Read<State> {
    State(State),
    Tree(Tree),
}

struct Fields<'a, State> {
    header: &'a mut Header,
    has_hook: bool,
    state: PhantomData<State>,
}

impl<'de, State: Deserialize<'de>> Visitor<'de> for Fields<'_, State> {
    type Value = Read<State>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the script `{}`", self.header.today.name)
    }

    /// A format with no names, where a reordered enum can put another script here.
    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Read<State>, A::Error> {
        let Self { header, .. } = self;
        header.shape = fields.next_element()?;
        if !header.is_version_1() {
            header.path = fields.next_element()?;
            header.outline = fields.next_element_seed(header.today)?;
            header.wait = fields.next_element::<u32>()?.map(|wait| wait as usize);
        }
        let is_this_script = header.is_version_1()
            || header.path == Some(header.today.path)
            || header.outline.as_deref() == Some(header.today.outline);
        let state = match is_this_script {
            true if header.shape == Some(ESCAPED) => fields.next_element()?.map(Read::Tree),
            true if header.is_laid_out_as_today() => fields.next_element()?.map(Read::State),
            _ => {
                let why = "it has changed, and this format does not name its fields: use `save`";
                return Err(refuse(header.stranded(why)));
            }
        };
        state.ok_or_else(|| A::Error::missing_field("state"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Read<State>, A::Error> {
        let (Self { header, has_hook, .. }, mut state) = (self, None);
        while let Some(field) = fields.next_key()? {
            match field {
                Field::Shape => header.shape = Some(fields.next_value()?),
                Field::Path => header.path = Some(fields.next_value()?),
                Field::Outline => header.outline = Some(fields.next_value_seed(header.today)?),
                Field::Wait => header.wait = Some(fields.next_value::<u32>()? as usize),
                // A hook needs the tree if a sub-script is stranded. But in version 1, RON has no tree.
                Field::State
                    if (!has_hook || header.is_version_1()) && header.is_laid_out_as_today() =>
                {
                    state = Some(Read::State(fields.next_value()?));
                }
                Field::State => state = Some(Read::Tree(fields.next_value()?)),
                Field::Other => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        header.shape.ok_or_else(|| A::Error::missing_field("shape"))?;
        state.ok_or_else(|| A::Error::missing_field("state"))
    }
}
