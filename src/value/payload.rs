//! Owning and building values.

use super::{Kind, MAX_DEPTH, Node, Value};
use crate::{Error, Result};

/// One value as nodes, with the bytes that it was decoded from.
///
/// Build one by pushing its values depth first. Clearing keeps the memory, so a reused payload stops allocating.
#[derive(Clone, Default)]
pub struct Payload {
    nodes: Vec<Node>,
    data: Vec<u8>,
    pub(super) raw: Vec<u8>,
}

impl Payload {
    /// The outermost value, which is absent in an empty payload.
    #[inline]
    pub fn root(&self) -> Value<'_> {
        Value::at(&self.nodes, 0, &self.data)
    }

    /// The value whose node was pushed last.
    #[cfg(feature = "asobi")]
    pub(super) fn last(&self) -> Value<'_> {
        Value::at(&self.nodes, self.nodes.len().saturating_sub(1), &self.data)
    }

    /// Becomes a copy of another's value, in the memory that it has, with these raw bytes.
    #[cfg(feature = "asobi")]
    pub(crate) fn copy_from(&mut self, source: &Self, raw: &[u8]) {
        self.nodes.clone_from(&source.nodes);
        self.data.clone_from(&source.data);
        self.set_raw(raw);
    }

    /// Drops every node but those of one member of this object. The data stays where they point.
    #[cfg(feature = "asobi")]
    pub(super) fn keep_member(&mut self, key: &str) {
        let member = self.root().get(key);
        if member.kind() == Kind::Absent {
            return self.clear();
        }
        let (first, span) = (self.nodes.len() - member.nodes.len(), member.node().span as usize);
        self.nodes.truncate(first + span);
        self.nodes.drain(..first);
    }

    /// Every node, depth first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The text and bytes that nodes point into.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// The bytes that this payload was decoded from.
    pub fn raw(&self) -> &[u8] {
        &self.raw
    }

    /// Records the bytes that this payload was decoded from.
    pub(crate) fn set_raw(&mut self, raw: &[u8]) {
        self.raw.clear();
        self.raw.extend_from_slice(raw);
    }

    /// The bytes that the contents take.
    #[cfg(feature = "asobi")]
    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.data.len() + self.raw.len()
    }

    /// The bytes that the payload holds on to.
    pub(crate) fn capacity(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>() + self.data.capacity() + self.raw.capacity()
    }

    /// Empties the payload and keeps its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.data.clear();
        self.raw.clear();
    }

    #[inline]
    fn push(&mut self, node: Node) {
        self.nodes.push(Node { span: 1, ..node });
    }

    /// Adds a null.
    #[inline]
    pub fn push_null(&mut self) {
        self.push(Node { kind: Kind::Null, ..Node::default() });
    }

    /// Adds a boolean.
    #[inline]
    pub fn push_bool(&mut self, value: bool) {
        self.push(Node { kind: Kind::Bool, integer: value.into(), ..Node::default() });
    }

    /// Adds an integer.
    #[inline]
    pub fn push_int(&mut self, integer: i64) {
        self.push(Node { kind: Kind::Int, integer, number: integer as f64, ..Node::default() });
    }

    /// Adds a float.
    #[inline]
    pub fn push_float(&mut self, number: f64) {
        self.push(Node { kind: Kind::Float, number, ..Node::default() });
    }

    /// Adds a text, or an object's key.
    #[inline]
    pub fn push_text(&mut self, text: &str) {
        self.push_data(Kind::Text, text.as_bytes());
    }

    /// Adds a byte string.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.push_data(Kind::Bytes, bytes);
    }

    #[inline]
    fn push_data(&mut self, kind: Kind, bytes: &[u8]) {
        let (offset, len) = (self.data.len() as u32, bytes.len() as u32);
        self.data.extend_from_slice(bytes);
        self.push(Node { kind, len, offset, ..Node::default() });
    }

    /// Starts a container. Push its contents, then pass the result to [`close`](Self::close).
    #[inline]
    #[must_use]
    pub fn open(&mut self, kind: Kind) -> usize {
        self.push(Node { kind, ..Node::default() });
        self.nodes.len() - 1
    }

    /// Ends a container that holds `len` values, or `len` pairs.
    #[inline]
    pub fn close(&mut self, opened: usize, len: usize) {
        let span = (self.nodes.len() - opened) as u32;
        let node = &mut self.nodes[opened];
        (node.len, node.span) = (len as u32, span);
    }

    /// Sets the `integer` of a node that is not a number or a boolean.
    pub(super) fn set_tag(&mut self, index: usize, tag: i64) {
        let node = &mut self.nodes[index];
        if matches!(node.kind, Kind::Null | Kind::Text | Kind::Array | Kind::Object) {
            node.integer = tag;
        }
    }

    /// Drops the nodes from this index on, and their data.
    pub(super) fn truncate(&mut self, index: usize) {
        let first_with_data = self.nodes.drain(index..).find(|node| matches!(node.kind, Kind::Text | Kind::Bytes));
        self.data.truncate(first_with_data.map_or(usize::MAX, |node| node.offset as usize));
    }

    /// Adds a copy of a value. An absent one adds nothing.
    pub fn push_value(&mut self, value: Value<'_>) {
        for (node, bytes) in value.contents() {
            match bytes {
                Some(bytes) => {
                    self.push_data(node.kind, bytes);
                    self.set_tag(self.nodes.len() - 1, node.integer);
                }
                None if node.kind == Kind::Absent => {}
                None => self.nodes.push(node),
            }
        }
    }

    /// Replaces the contents with nodes that a caller laid out, checking them and working out their spans.
    pub fn load_nodes(&mut self, nodes: &[Node], data: &[u8]) -> Result<()> {
        self.clear();
        self.nodes.reserve(nodes.len());
        let mut rest = nodes.iter();
        let mut loaded = self.load_value(&mut rest, data, 0);
        if loaded.is_ok() && rest.len() > 0 {
            loaded = Err(Error::argument("the payload has nodes after its outermost value"));
        }
        loaded.inspect_err(|_| self.clear())
    }

    fn load_value(&mut self, rest: &mut std::slice::Iter<Node>, data: &[u8], depth: usize) -> Result<()> {
        let node =
            rest.next().ok_or_else(|| Error::argument("the payload has fewer nodes than its containers count"))?;
        let index = self.nodes.len();
        match node.kind {
            Kind::Absent => return Err(Error::argument("a payload node has no kind")),
            Kind::Null => self.push_null(),
            Kind::Bool => self.push_bool(node.integer != 0),
            Kind::Int => self.push_int(node.integer),
            Kind::Float => self.push_float(node.number),
            Kind::Text | Kind::Bytes => {
                let bytes = data
                    .get(node.offset as usize..)
                    .and_then(|tail| tail.get(..node.len as usize))
                    .ok_or_else(|| Error::argument("a payload node points outside the payload's data"))?;
                if node.kind == Kind::Text && !bytes.is_ascii() && str::from_utf8(bytes).is_err() {
                    return Err(Error::argument("a text in the payload is not UTF-8"));
                }
                if self.data.len() + bytes.len() > MAX_LOADED_BYTES {
                    return Err(Error::limit("the payload holds more than 256 MiB of text and bytes"));
                }
                self.push_data(node.kind, bytes);
            }
            Kind::Array | Kind::Object => {
                if depth == MAX_DEPTH {
                    return Err(Error::limit(format!("the payload nests more than {MAX_DEPTH} deep")));
                }
                let opened = self.open(node.kind);
                for _ in 0..node.children() {
                    self.load_value(rest, data, depth + 1)?;
                }
                self.close(opened, node.len as usize);
            }
        }
        self.set_tag(index, node.integer);
        Ok(())
    }
}

/// Nodes may share data, so a small argument could otherwise ask for any amount of memory.
const MAX_LOADED_BYTES: usize = 256 << 20;

impl From<Value<'_>> for Payload {
    fn from(value: Value<'_>) -> Self {
        let mut payload = Self::default();
        payload.push_value(value);
        payload
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.root() == other.root() && self.raw == other.raw
    }
}

impl std::fmt::Debug for Payload {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.root().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(kind: Kind, len: u32) -> Node {
        Node { kind, len, ..Node::default() }
    }

    #[test]
    fn loaded_nodes_get_their_spans() {
        let parsed = Payload::from_json(r#"{"a":[1,{"b":"é"}],"c":null}"#).unwrap();
        let spanless: Vec<_> = parsed.nodes().iter().map(|&n| Node { span: 0, ..n }).collect();
        let mut loaded = Payload::default();
        loaded.load_nodes(&spanless, parsed.data()).unwrap();
        assert_eq!(loaded.nodes(), parsed.nodes());
    }

    #[test]
    fn bad_nodes_are_refused_by_cause() {
        let cases: [(&[Node], &str); 6] = [
            (&[node(Kind::Object, u32::MAX)], "fewer nodes"),
            (&[node(Kind::Null, 0); 2], "after its outermost"),
            (&[node(Kind::Text, 2)], "outside"),
            (&[node(Kind::Text, 1)], "UTF-8"),
            (&[node(Kind::Absent, 0)], "no kind"),
            (&[node(Kind::Array, 1); 200], "nests"),
        ];
        for (nodes, cause) in cases {
            let mut payload = Payload::default();
            let error = payload.load_nodes(nodes, &[0xff]).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
            assert_eq!(payload.root().kind(), Kind::Absent);
        }
    }
}
