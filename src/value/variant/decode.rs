//! Reading a Variant. What Godot's `bytes_to_var` accepts is accepted, but for objects.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::{COUNT_FLAG, Layout, Number, OBJECT, TYPED, VariantType, WIDE};
use crate::value::{Kind, MAX_DEPTH, Payload, Value};
use crate::{Error, Result};

/// Up to this many keys are compared in pairs, which allocates nothing.
const FEW_KEYS: usize = 32;
/// Keys, and dictionaries that repeat one, are gone through again at each level of nesting. This is enough for all levels
/// of any message that Godot can send.
const REREAD_BYTES: usize = 16 << 20;

impl Payload {
    /// Decodes a Godot Variant, and keeps the bytes as the payload's raw bytes.
    pub fn from_variant(bytes: &[u8]) -> Result<Self> {
        let mut payload = Self::default();
        payload.load_variant(bytes)?;
        Ok(payload)
    }

    /// Replaces the contents with a decoded Godot Variant. On an error only the raw bytes are there.
    pub fn load_variant(&mut self, bytes: &[u8]) -> Result<()> {
        self.clear();
        let allowance = REREAD_BYTES + 4 * bytes.len();
        let decoded = Decoder { rest: bytes, out: self, allowance }.value(0).inspect_err(|_| self.clear());
        self.set_raw(bytes);
        decoded
    }
}

struct Decoder<'a> {
    rest: &'a [u8],
    out: &'a mut Payload,
    /// How many more bytes may be gone through again.
    allowance: usize,
}

const CUT_SHORT: &str = "not a Godot Variant: it ends too soon";
const HAS_OBJECT: &str = "the Variant holds an object, and objects are never decoded";

impl<'a> Decoder<'a> {
    fn value(&mut self, depth: usize) -> Result<()> {
        let header = self.u32()?;
        let (index, wide) = (self.out.nodes().len(), header & WIDE != 0);
        let variant_type = known_type(header & 0xff)?;
        let is_container = matches!(variant_type, VariantType::Array | VariantType::Dictionary | VariantType::Signal);
        let levels = match variant_type.layout() {
            Some(Layout::PackedVectors(_)) => 2,
            layout => usize::from(layout.is_some() || is_container || variant_type == VariantType::PackedStringArray),
        };
        if depth + levels > MAX_DEPTH {
            return Err(Error::limit(format!("the Variant nests more than {MAX_DEPTH} deep")));
        }
        match variant_type {
            VariantType::Nil | VariantType::Callable => self.out.push_null(),
            VariantType::Bool => return self.u32().map(|value| self.out.push_bool(value != 0)),
            VariantType::Int => return self.number(if wide { Number::I64 } else { Number::I32 }, wide),
            VariantType::Float => return self.number(Number::Real, wide),
            VariantType::String => return self.text(),
            VariantType::StringName => self.text()?,
            VariantType::NodePath => self.node_path()?,
            VariantType::PackedByteArray => return self.bytes().map(|bytes| self.out.push_bytes(bytes)),
            VariantType::Array | VariantType::Dictionary => return self.container(variant_type, header, depth),
            VariantType::Signal => {
                let opened = self.out.open(Kind::Array);
                self.text()?;
                self.number(Number::I64, wide)?;
                self.out.close(opened, 2);
            }
            _ => return self.list(variant_type, wide),
        }
        self.out.set_variant_type(index, variant_type);
        Ok(())
    }

    /// A math type or a packed array.
    fn list(&mut self, variant_type: VariantType, wide: bool) -> Result<()> {
        let layout = variant_type.layout();
        let len = match layout {
            Some(Layout::Fixed(_, len)) => len,
            _ => self.u32()? as usize,
        };
        let opened = self.out.open(Kind::Array);
        for _ in 0..len {
            match layout {
                Some(Layout::Fixed(number, _) | Layout::Packed(number)) => self.number(number, wide)?,
                Some(Layout::PackedVectors(vector)) => self.list(vector, wide)?,
                None => self.text()?,
            }
        }
        self.out.close(opened, len);
        self.out.set_variant_type(opened, variant_type);
        Ok(())
    }

    fn container(&mut self, variant_type: VariantType, header: u32, depth: usize) -> Result<()> {
        let (kind, parts) = if variant_type == VariantType::Array { (Kind::Array, 1) } else { (Kind::Object, 2) };
        let mut contents = 0;
        for (part, typed) in TYPED.into_iter().enumerate().take(parts) {
            if header & (typed << 1) != 0 {
                return Err(Error::argument(HAS_OBJECT));
            } else if header & typed != 0 {
                contents |= (known_type(self.u32()?)? as i64) << (8 + 8 * part);
            }
        }
        let len = (self.u32()? & !COUNT_FLAG) as usize;
        let (opened, start) = (self.out.open(kind), self.rest.len());
        for index in 0..len * parts {
            let before = self.rest.len();
            self.value(depth + 1)?;
            if kind == Kind::Object && index % 2 == 0 {
                self.reread_since(before)?;
            }
        }
        self.out.close(opened, len);
        if kind == Kind::Object && has_repeated_key(Value::at(self.out.nodes(), opened, self.out.data())) {
            self.reread_since(start)?;
            keep_last_values(self.out, opened);
        }
        if contents != 0 {
            self.out.set_tag(opened, variant_type as i64 | contents);
        }
        Ok(())
    }

    fn reread_since(&mut self, rest: usize) -> Result<()> {
        let left = self.allowance.checked_sub(rest - self.rest.len());
        let refusal =
            || Error::limit("the Variant nests too much inside keys, or inside dictionaries that repeat a key");
        left.map(|left| self.allowance = left).ok_or_else(refusal)
    }

    fn node_path(&mut self) -> Result<()> {
        let (names, subnames, flags) = (self.u32()?, self.u32()?, self.u32()?);
        if names & COUNT_FLAG == 0 {
            return Err(Error::argument("not a Godot 4 Variant: a node path has an older form"));
        }
        let mut path = String::from(if flags & 1 != 0 { "/" } else { "" });
        for index in 0..names & !COUNT_FLAG {
            path.extend([if index > 0 { "/" } else { "" }, self.str()?]);
        }
        for _ in 0..u64::from(subnames) + u64::from(flags & 2 != 0) {
            path.extend([":", self.str()?]);
        }
        self.out.push_text(&path);
        Ok(())
    }

    fn number(&mut self, number: Number, wide: bool) -> Result<()> {
        match (number, wide) {
            (Number::I32, _) => self.take().map(|bytes| self.out.push_int(i32::from_le_bytes(bytes).into())),
            (Number::I64, _) => self.take().map(|bytes| self.out.push_int(i64::from_le_bytes(bytes))),
            (Number::F32, _) | (Number::Real, false) => {
                self.take().map(|bytes| self.out.push_float(f32::from_le_bytes(bytes).into()))
            }
            (Number::F64 | Number::Real, _) => self.take().map(|bytes| self.out.push_float(f64::from_le_bytes(bytes))),
        }
    }

    fn text(&mut self) -> Result<()> {
        self.str().map(|text| self.out.push_text(text))
    }

    /// Like Godot, this ends a text at its first NUL and drops a byte order mark.
    fn str(&mut self) -> Result<&'a str> {
        let before = self.rest.len();
        let bytes = self.bytes()?;
        if !(before - self.rest.len()).is_multiple_of(4) {
            return Err(Error::argument(CUT_SHORT));
        }
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        let text = str::from_utf8(bytes).map_err(|_| Error::argument("not a Godot Variant: a text is not UTF-8"))?;
        Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
    }

    /// Counted bytes, and as much of their padding as is there.
    fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.u32()? as usize;
        let bytes = self.rest.get(..len).ok_or_else(|| Error::argument(CUT_SHORT))?;
        self.rest = self.rest.get(len.next_multiple_of(4)..).unwrap_or_default();
        Ok(bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| Error::argument(CUT_SHORT))?;
        self.rest = rest;
        Ok(*bytes)
    }
}

fn known_type(number: u32) -> Result<VariantType> {
    u8::try_from(number).ok().and_then(VariantType::from_number).ok_or_else(|| match number == u32::from(OBJECT) {
        true => Error::argument(HAS_OBJECT),
        false => Error::argument(format!("not a Godot Variant: {number} is not a type")),
    })
}

/// A dictionary's key. A `String` and a `StringName` with one spelling are one key.
#[derive(Clone, Copy)]
struct Key<'a>(Value<'a>);

impl<'a> Key<'a> {
    fn parts(self) -> impl Iterator<Item = (u32, u32, i64, u64, Option<&'a [u8]>)> {
        self.0.contents().map(|(node, bytes)| {
            let is_name = node.kind == Kind::Text && node.integer == VariantType::StringName as i64;
            (node.kind as u32, node.len, if is_name { 0 } else { node.integer }, node.number.to_bits(), bytes)
        })
    }
}

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes() == other.0.as_bytes() && self.parts().eq(other.parts())
    }
}

impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().for_each(|part| part.hash(state));
    }
}

fn has_repeated_key(object: Value<'_>) -> bool {
    let keys = || object.entries().map(|(key, _)| Key(key));
    match object.node().len as usize {
        ..=FEW_KEYS => keys().enumerate().any(|(index, key)| keys().take(index).any(|earlier| earlier == key)),
        len => last_values(object).len() < len,
    }
}

fn last_values(object: Value<'_>) -> HashMap<Key<'_>, Value<'_>> {
    object.entries().map(|(key, value)| (Key(key), value)).collect()
}

/// Rewrites the last object so that, as in Godot, a repeated key has its first place and its last value.
fn keep_last_values(out: &mut Payload, opened: usize) {
    let object = Payload::from(Value::at(out.nodes(), opened, out.data()));
    let mut values = last_values(object.root());
    let len = values.len();
    out.truncate(opened + 1);
    for (key, _) in object.root().entries() {
        if let Some(value) = values.remove(&Key(key)) {
            out.push_value(key);
            out.push_value(value);
        }
    }
    out.close(opened, len);
}
