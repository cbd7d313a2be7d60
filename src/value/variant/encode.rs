//! Writing a Variant, byte for byte as Godot would.

use super::{COUNT_FLAG, Layout, Number, TYPED, VariantType, WIDE};
use crate::value::{Kind, Value};
use crate::{Error, Result};

impl Value<'_> {
    /// The value as a Godot Variant.
    pub fn to_variant(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_variant(&mut bytes).map(|()| bytes)
    }

    /// Appends the value as a Godot Variant. On an error nothing is appended.
    pub fn write_variant(self, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        Encoder(out).value(self, VariantType::Nil).inspect_err(|_| out.truncate(start))
    }
}

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    /// `wanted` is the type of a typed container's contents. It stands in for a type that the value does not name.
    fn value(&mut self, value: Value<'_>, wanted: VariantType) -> Result<()> {
        let variant_type = type_of(value, wanted)?;
        let header = variant_type as u32;
        match variant_type {
            VariantType::Nil | VariantType::Callable => self.u32(header),
            VariantType::Bool => [header, value.node().integer as u32].into_iter().for_each(|word| self.u32(word)),
            VariantType::Int => {
                let wide = i32::try_from(integer(value, variant_type)?).is_err();
                self.u32(if wide { header | WIDE } else { header });
                self.number(value, if wide { Number::I64 } else { Number::I32 }, variant_type)?;
            }
            VariantType::Float => {
                let wide = f64::from(value.node().number as f32) != value.node().number;
                self.u32(if wide { header | WIDE } else { header });
                self.number(value, if wide { Number::F64 } else { Number::F32 }, variant_type)?;
            }
            VariantType::Array | VariantType::Dictionary => self.container(value, variant_type)?,
            _ => {
                self.u32(header);
                self.body(value, variant_type)?;
            }
        }
        Ok(())
    }

    fn body(&mut self, value: Value<'_>, variant_type: VariantType) -> Result<()> {
        let len = value.node().len;
        match (variant_type, variant_type.layout()) {
            (VariantType::String | VariantType::StringName, _) => self.bytes(text(value, variant_type)?.as_bytes(), 0),
            (VariantType::NodePath, _) => self.node_path(text(value, variant_type)?),
            (VariantType::PackedByteArray, _) => self.bytes(value.as_bytes().unwrap_or_default(), 0),
            (VariantType::Signal, _) => {
                let (mut items, absent) = (value.items(), Value::ABSENT);
                self.bytes(text(items.next().unwrap_or(absent), variant_type)?.as_bytes(), 0);
                self.number(items.next().unwrap_or(absent), Number::I64, variant_type)?;
            }
            (_, Some(Layout::Fixed(number, count))) => {
                if value.kind() != Kind::Array || len as usize != count {
                    return Err(Error::argument(format!("a {variant_type:?} is an array of {count} numbers")));
                }
                value.items().try_for_each(|item| self.number(item, number, variant_type))?;
            }
            (_, layout) => {
                self.u32(len);
                for item in value.items() {
                    match layout {
                        Some(Layout::Packed(number)) => self.number(item, number, variant_type)?,
                        Some(Layout::PackedVectors(vector)) => self.body(item, vector)?,
                        _ => self.bytes(text(item, variant_type)?.as_bytes(), 1),
                    }
                }
            }
        }
        Ok(())
    }

    fn container(&mut self, value: Value<'_>, variant_type: VariantType) -> Result<()> {
        let tag = value.node().integer;
        let values = if variant_type == VariantType::Dictionary { tag >> 16 } else { 0 };
        let contents = [named_type((tag >> 8) & 0xff)?, named_type(values)?];
        let typed = || contents.into_iter().zip(TYPED).filter(|&(content, _)| content != VariantType::Nil);
        self.u32(typed().fold(variant_type as u32, |header, (_, flag)| header | flag));
        typed().for_each(|(content, _)| self.u32(content as u32));
        self.u32(value.node().len);
        value.items().try_for_each(|item| self.value(item, contents[0]))?;
        value.entries().try_for_each(|(key, item)| {
            self.value(key, contents[0])?;
            self.value(item, contents[1])
        })
    }

    fn node_path(&mut self, path: &str) {
        let (nodes, properties) = path.split_once(':').unwrap_or((path, ""));
        let names = nodes.split('/').filter(|name| !name.is_empty());
        let subnames = properties.split(':').filter(|name| !name.is_empty());
        self.u32(names.clone().count() as u32 | COUNT_FLAG);
        self.u32(subnames.clone().count() as u32);
        self.u32(path.starts_with('/').into());
        names.chain(subnames).for_each(|name| self.bytes(name.as_bytes(), 0));
    }

    fn number(&mut self, value: Value<'_>, number: Number, within: VariantType) -> Result<()> {
        let float = || value.as_f64().ok_or_else(|| misfit(value, within));
        match number {
            Number::I32 => {
                let integer = integer(value, within)?;
                let narrow = i32::try_from(integer)
                    .map_err(|_| Error::argument(format!("{integer} does not fit the 32 bits of a {within:?}")))?;
                self.0.extend(narrow.to_le_bytes());
            }
            Number::I64 => self.0.extend(integer(value, within)?.to_le_bytes()),
            Number::F32 | Number::Real => self.0.extend((float()? as f32).to_le_bytes()),
            Number::F64 => self.0.extend(float()?.to_le_bytes()),
        }
        Ok(())
    }

    /// Counted and padded bytes, with `terminator` NULs counted in.
    fn bytes(&mut self, bytes: &[u8], terminator: usize) {
        let len = bytes.len() + terminator;
        self.u32(len as u32);
        self.0.extend_from_slice(bytes);
        self.0.resize(self.0.len() + len.next_multiple_of(4) - bytes.len(), 0);
    }

    fn u32(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }
}

fn type_of(value: Value<'_>, wanted: VariantType) -> Result<VariantType> {
    use VariantType::*;
    let plain = match value.kind() {
        Kind::Absent | Kind::Null => Nil,
        Kind::Bool => Bool,
        Kind::Int => Int,
        Kind::Float => Float,
        Kind::Text => String,
        Kind::Bytes => PackedByteArray,
        Kind::Array => Array,
        Kind::Object => Dictionary,
    };
    let own = match plain {
        Nil | String | Array | Dictionary => named_type(value.node().integer & 0xff)?,
        _ => Nil,
    };
    let chosen = [wanted, own].into_iter().find(|&named| named != Nil).unwrap_or(plain);
    let fits = match chosen {
        Callable => plain == Nil,
        Int | Float => matches!(plain, Int | Float),
        StringName | NodePath => plain == String,
        Signal | PackedStringArray => plain == Array,
        _ if chosen.layout().is_some() => plain == Array,
        _ => chosen == plain,
    };
    if fits { Ok(chosen) } else { Err(misfit(value, chosen)) }
}

fn named_type(number: i64) -> Result<VariantType> {
    u8::try_from(number).ok().and_then(VariantType::from_number).ok_or_else(|| {
        Error::argument(format!("{number} is not a Godot type; the `integer` of a plain text, array or object is zero"))
    })
}

/// An integer, or a whole float, since some languages have only those.
fn integer(value: Value<'_>, within: VariantType) -> Result<i64> {
    let whole = || value.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < i64::MAX as f64);
    value.as_i64().or_else(|| whole().map(|float| float as i64)).ok_or_else(|| misfit(value, within))
}

fn text(value: Value<'_>, within: VariantType) -> Result<&str> {
    let text = value.as_str().ok_or_else(|| misfit(value, within))?;
    if text.contains('\0') {
        return Err(Error::argument("Godot would cut a text short at its NUL character; send it as bytes"));
    }
    Ok(text)
}

fn misfit(value: Value<'_>, within: VariantType) -> Error {
    Error::argument(format!("this value of kind {:?} does not fit Godot's {within:?}", value.kind()))
}
