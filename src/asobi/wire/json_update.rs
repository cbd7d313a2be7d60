//! One entity's update on the JSON wire, from its members to a record.

use crate::value::Payload;
use crate::world::{FieldId, FieldValue, Frame, MAX_FIELDS, Op, Slot};

#[derive(Clone, Copy)]
pub(super) enum Key {
    Op,
    Id,
    Field(FieldId),
    /// The update cannot be used anyway.
    Unread,
}

/// One update, as its members come.
#[derive(Default)]
pub(super) struct Update {
    op: Option<Op>,
    has_id: bool,
    fields: usize,
    fault: Option<&'static str>,
}

impl Update {
    #[inline(always)]
    pub fn key(&mut self, name: &[u8], frame: &mut Frame) -> Key {
        let field = match name {
            b"op" => return Key::Op,
            b"id" => return Key::Id,
            _ if self.fields == MAX_FIELDS => Err("more than 1,024 fields on an entity"),
            _ => frame.names.intern(name).inspect(|_| self.fields += 1),
        };
        field.map_or_else(|cause| self.fail(cause), Key::Field)
    }

    #[cold]
    fn fail(&mut self, cause: &'static str) -> Key {
        self.fault.get_or_insert(cause);
        Key::Unread
    }

    #[inline(always)]
    pub fn take(&mut self, key: Key, value: FieldValue, frame: &mut Frame) {
        match key {
            Key::Field(name) => frame.push_field(name, value),
            Key::Op => {
                self.op = match value.as_str() {
                    Some("a") => Some(Op::Add),
                    Some("u") => Some(Op::Update),
                    Some("r") => Some(Op::Remove),
                    _ => None,
                }
            }
            Key::Id => {
                self.has_id = matches!(value, FieldValue::Text(_) | FieldValue::Int(_));
                match value {
                    FieldValue::Text(id) => frame.push_id(id),
                    FieldValue::Int(id) => frame.push_id(&id.to_string()),
                    _ => {}
                }
            }
            Key::Unread => {}
        }
    }

    #[inline(never)]
    pub fn take_nested(&mut self, key: Key, value: Payload, frame: &mut Frame) {
        self.take(key, FieldValue::Nested(&value.into()), frame);
    }

    #[inline(always)]
    pub fn finish(self, frame: &mut Frame) -> Result<(), &'static str> {
        let cause = match (self.fault, self.op) {
            (None, Some(op)) if self.has_id => {
                frame.push_record(op, Slot::default(), true);
                return Ok(());
            }
            (Some(cause), _) => cause,
            (_, None) => "an update has an unknown op",
            _ => "an update has no id",
        };
        frame.discard_fields();
        Err(cause)
    }
}
