//! Payloads across the boundary, both ways.

use std::ffi::c_char;

use super::guard::contain;
use super::text::{array, null, tickwire_text};
use crate::value::{Kind, Node, Payload, Value};
use crate::{Error, Result};

/// One value. The library lends it with every member filled in.
///
/// To send one, give either `nodes` with their `data`, or no nodes and the encoded value in `raw`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_payload {
    /// The value's nodes, depth first: the first is the outermost.
    pub nodes: *const Node,
    /// 0 where there is no value, or where the bytes that came do not decode.
    pub node_count: usize,
    /// What text and byte nodes point into.
    pub data: tickwire_text,
    /// The value's original bytes: JSON for Asobi, and for Freelay a Godot Variant or the raw payload.
    /// Empty in an entity's field.
    pub raw: tickwire_text,
}

impl From<&Payload> for tickwire_payload {
    fn from(payload: &Payload) -> Self {
        let nodes = payload.nodes();
        let first = nodes.first().map_or(std::ptr::null(), |_| nodes.as_ptr());
        Self { nodes: first, node_count: nodes.len(), data: payload.data().into(), raw: payload.raw().into() }
    }
}

impl tickwire_payload {
    /// Copies and checks the caller's nodes, if it gave any.
    pub(super) unsafe fn load_nodes(&self, into: &mut Payload) -> Result<bool> {
        // Seen as words first: a `Node` with an unknown kind may not exist.
        let words =
            unsafe { array(self.nodes.cast::<[u32; size_of::<Node>() / 4]>(), self.node_count, "payload.nodes") }?;
        if words.iter().any(|node| node[0] > Kind::LAST as u32) {
            return Err(Error::argument("a payload node has an unknown kind"));
        }
        if !words.is_empty() {
            unsafe {
                into.load_nodes(array(self.nodes, words.len(), "payload.nodes")?, self.data.bytes("payload.data")?)
            }?;
        }
        Ok(!words.is_empty())
    }

    /// A node of a payload that the library lent, or its outermost for NULL.
    unsafe fn value<'a>(payload: *const Self, node: *const Node) -> Result<Value<'a>> {
        let payload = unsafe { payload.as_ref() }.ok_or_else(|| null("payload"))?;
        let nodes = unsafe { array(payload.nodes, payload.node_count, "payload.nodes") }?;
        let index =
            if node.is_null() { 0 } else { node.addr().wrapping_sub(nodes.as_ptr().addr()) / size_of::<Node>() };
        Ok(Value::at(nodes, index, unsafe { payload.data.bytes("payload.data") }?))
    }
}

/// The value that an argument gives as nodes or as JSON, which is absent for NULL.
#[cfg(feature = "asobi")]
pub(super) unsafe fn json_argument(payload: *const tickwire_payload, scratch: &mut Payload) -> Result<Value<'_>> {
    scratch.clear();
    if let Some(payload) = unsafe { payload.as_ref() }
        && !unsafe { payload.load_nodes(scratch) }?
        && payload.raw.len != 0
    {
        scratch.load_json(unsafe { payload.raw.str("payload.raw") }?)?;
    }
    Ok(scratch.root())
}

/// The value of a key in an object of a lent payload, or NULL. For `object`, NULL means the outermost value. The
/// node lasts as long as the payload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_payload_get(
    payload: *const tickwire_payload,
    object: *const Node,
    key: *const c_char,
    key_len: usize,
) -> *const Node {
    let found = contain(|| unsafe {
        Ok(tickwire_payload::value(payload, object)?.get(super::text::text(key, key_len, "key")?))
    });
    found.ok().filter(|value| value.kind() != Kind::Absent).map_or(std::ptr::null(), |value| value.node())
}

/// The text or bytes of a node in a lent payload, which last as long as it does. They are empty for NULL and for any
/// other kind of node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_payload_text(payload: *const tickwire_payload, node: *const Node) -> tickwire_text {
    let bytes =
        contain(|| Ok(unsafe { tickwire_payload::value(payload, node) }?.as_bytes().filter(|_| !node.is_null())));
    bytes.ok().flatten().unwrap_or_default().into()
}
