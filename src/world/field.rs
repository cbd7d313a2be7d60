//! The value of an entity's field, and the 16 bytes that it is kept in.

use std::sync::Arc;

use super::FieldId;
use crate::value::{Kind, Payload};

/// The value of a field. Floats are equal when their bits are.
#[derive(Clone, Copy, Debug, Default)]
pub enum FieldValue<'a> {
    /// The entity has no such field.
    #[default]
    Absent,
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// A text.
    Text(&'a str),
    /// An array or an object.
    Nested(&'a Arc<Payload>),
}

impl<'a> FieldValue<'a> {
    /// The value's type.
    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::Absent => Kind::Absent,
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Float(_) => Kind::Float,
            Self::Text(_) => Kind::Text,
            Self::Nested(payload) => payload.root().kind(),
        }
    }

    /// The number, if this is a float or an integer.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(number),
            Self::Int(integer) => Some(integer as f64),
            _ => None,
        }
    }

    /// The text, if this is one.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value as a column holds it: booleans are 0 and 1, and what is not a number is NaN.
    #[inline]
    pub fn in_column(self) -> f64 {
        match self {
            Self::Bool(value) => value.into(),
            _ => self.as_f64().unwrap_or(f64::NAN),
        }
    }

    /// Adds the value to a payload that is being built.
    pub fn push_to(self, payload: &mut Payload) {
        match self {
            Self::Absent | Self::Null => payload.push_null(),
            Self::Bool(value) => payload.push_bool(value),
            Self::Int(value) => payload.push_int(value),
            Self::Float(value) => payload.push_float(value),
            Self::Text(value) => payload.push_text(value),
            Self::Nested(value) => payload.push_value(value.root()),
        }
    }
}

impl PartialEq for FieldValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Absent, Self::Absent) | (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Nested(a), Self::Nested(b)) => Arc::ptr_eq(a, b) || a.root() == b.root(),
            _ => false,
        }
    }
}

/// A field's name and type, with its value if that is plain. The cell's owner keeps texts and nested values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub bits: u64,
    pub name: FieldId,
    pub kind: Kind,
}

impl Cell {
    #[inline]
    pub fn new(name: FieldId, value: FieldValue) -> Self {
        let bits = match value {
            FieldValue::Bool(value) => value.into(),
            FieldValue::Int(value) => value.cast_unsigned(),
            FieldValue::Float(value) => value.to_bits(),
            _ => 0,
        };
        Self { bits, name, kind: value.kind() }
    }

    /// The name and the type, to compare in one step.
    #[inline]
    pub fn head(self) -> u64 {
        u64::from(self.name.0) | (self.kind as u64) << 32
    }

    /// Whether the cell holds the whole value.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.kind as u32 <= Kind::Float as u32
    }

    /// The value, which is absent unless it is plain.
    #[inline]
    pub fn plain(self) -> FieldValue<'static> {
        match self.kind {
            Kind::Float => FieldValue::Float(f64::from_bits(self.bits)),
            Kind::Int => FieldValue::Int(self.bits.cast_signed()),
            Kind::Bool => FieldValue::Bool(self.bits != 0),
            Kind::Null => FieldValue::Null,
            _ => FieldValue::Absent,
        }
    }
}
