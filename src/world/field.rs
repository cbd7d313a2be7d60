//! The fields of an entity.

use std::sync::Arc;

use super::FieldId;
use crate::value::{Kind, Payload};

/// One field of an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The field's name.
    pub name: FieldId,
    /// Its value.
    pub value: FieldValue,
}

impl Field {
    /// Copies fields into the memory of older ones.
    pub(crate) fn copy_all(into: &mut Vec<Self>, fields: &[Self]) {
        into.resize(fields.len(), Self { name: FieldId(0), value: FieldValue::Absent });
        for (own, field) in into.iter_mut().zip(fields) {
            own.name = field.name;
            own.value.follow(&field.value);
        }
    }
}

/// The value of a field. Floats are equal when their bits are.
#[derive(Clone, Debug, Default)]
pub enum FieldValue {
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
    Text(String),
    /// An array or an object.
    Nested(Arc<Payload>),
}

impl FieldValue {
    /// The value's type.
    #[inline]
    pub fn kind(&self) -> Kind {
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
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Int(integer) => Some(integer as f64),
            _ => None,
        }
    }

    /// The text, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value as a column holds it: booleans are 0 and 1, and what is not a number is NaN.
    #[inline]
    pub fn in_column(&self) -> f64 {
        match *self {
            Self::Bool(value) => value.into(),
            _ => self.as_f64().unwrap_or(f64::NAN),
        }
    }

    /// Adds the value to a payload that is being built.
    pub fn push_to(&self, payload: &mut Payload) {
        match self {
            Self::Absent | Self::Null => payload.push_null(),
            Self::Bool(value) => payload.push_bool(*value),
            Self::Int(value) => payload.push_int(*value),
            Self::Float(value) => payload.push_float(*value),
            Self::Text(value) => payload.push_text(value),
            Self::Nested(value) => payload.push_value(value.root()),
        }
    }

    /// Sets a text in the memory of the old one, so that a changing text does not allocate.
    pub(super) fn set_text(&mut self, text: &str) {
        match self {
            Self::Text(own) => text.clone_into(own),
            _ => *self = Self::Text(text.to_owned()),
        }
    }

    /// Takes on another value, and tells whether that was a change.
    #[inline]
    pub(super) fn follow(&mut self, other: &Self) -> bool {
        match (&mut *self, other) {
            (Self::Float(own), Self::Float(new)) => std::mem::replace(own, *new).to_bits() != new.to_bits(),
            _ => self.follow_any(other),
        }
    }

    fn follow_any(&mut self, other: &Self) -> bool {
        let changed = self != other;
        match other {
            _ if !changed => {}
            Self::Text(text) => self.set_text(text),
            _ => *self = other.clone(),
        }
        changed
    }
}

impl PartialEq for FieldValue {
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

/// Where a name is among fields sorted by name, or where it would go.
#[inline]
pub(super) fn position(fields: &[Field], name: FieldId) -> Result<usize, usize> {
    fields.binary_search_by_key(&name, |field| field.name)
}
