//! The one payload model: a flat array of typed nodes that bindings read in place.

mod change;
mod json_parse;
mod json_write;
mod payload;
mod variant;

pub use change::FieldChange;
#[cfg(feature = "asobi")]
pub(crate) use json_parse::{Number, number};
#[cfg(feature = "asobi")]
pub(crate) use json_write::unwritable;
pub use payload::Payload;
pub use variant::VariantType;

/// How deeply arrays and objects may nest.
pub const MAX_DEPTH: usize = 127;

/// The type of a node or of an entity's field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// No value at all: a field that an entity lacks or has lost. Never the kind of a node.
    #[default]
    Absent = 0,
    /// Null.
    Null = 1,
    /// `integer` is 0 or 1.
    Bool = 2,
    /// `integer` is exact, and `number` is the nearest double.
    Int = 3,
    /// `number` is the value.
    Float = 4,
    /// `len` bytes of UTF-8, at `offset` in the payload's data.
    Text = 5,
    /// `len` bytes, at `offset` in the payload's data.
    Bytes = 6,
    /// `len` values follow.
    Array = 7,
    /// `len` pairs follow, each a key and then its value.
    Object = 8,
}

impl Kind {
    /// The highest number in use.
    pub(crate) const LAST: Self = Self::Object;
}

/// One value. A container is followed by its contents, depth first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Node {
    /// Which of the other members hold the value.
    pub kind: Kind,
    /// Bytes of text, values of an array, or pairs of an object.
    pub len: u32,
    /// Where text or bytes start in the payload's data.
    pub offset: u32,
    /// Nodes in this value, itself included: add it to reach the next sibling. Not read in a payload that you send.
    pub span: u32,
    /// An integer or a boolean. In a null, text, array or object: zero, or its Godot type for Freelay.
    pub integer: i64,
    /// A float, or an integer as a double.
    pub number: f64,
}

impl Node {
    /// How many values directly follow this one.
    fn children(&self) -> usize {
        match self.kind {
            Kind::Array => self.len as usize,
            Kind::Object => (self.len as usize).saturating_mul(2),
            _ => 0,
        }
    }
}

/// A borrowed value inside a [`Payload`]. Looking up what is not there gives [`Value::ABSENT`], so lookups chain.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// Starts with this value's node, and may run on past its end.
    nodes: &'a [Node],
    data: &'a [u8],
}

impl<'a> Value<'a> {
    /// The value that is not there.
    pub const ABSENT: Value<'static> =
        Value { nodes: &[Node { kind: Kind::Absent, len: 0, offset: 0, span: 1, integer: 0, number: 0.0 }], data: &[] };

    /// The value whose node has this index, among a payload's nodes and data.
    #[inline]
    pub(crate) fn at(nodes: &'a [Node], index: usize, data: &'a [u8]) -> Self {
        match nodes.get(index..) {
            Some(nodes @ [_, ..]) => Value { nodes, data },
            _ => Value::ABSENT,
        }
    }

    /// This value's own node.
    #[inline]
    pub fn node(self) -> &'a Node {
        &self.nodes[0]
    }

    /// The value's type.
    #[inline]
    pub fn kind(self) -> Kind {
        self.node().kind
    }

    /// Whether this is absent or null.
    pub fn is_nothing(self) -> bool {
        matches!(self.kind(), Kind::Absent | Kind::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(self) -> Option<bool> {
        (self.kind() == Kind::Bool).then_some(self.node().integer != 0)
    }

    /// The integer, if this is one.
    pub fn as_i64(self) -> Option<i64> {
        (self.kind() == Kind::Int).then_some(self.node().integer)
    }

    /// The integer, if this is one and it is not negative.
    pub fn as_u64(self) -> Option<u64> {
        self.as_i64()?.try_into().ok()
    }

    /// The number, if this is a float or an integer.
    pub fn as_f64(self) -> Option<f64> {
        matches!(self.kind(), Kind::Int | Kind::Float).then_some(self.node().number)
    }

    /// The bytes of a text or of a byte string.
    #[inline]
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        let node = self.node();
        matches!(node.kind, Kind::Text | Kind::Bytes).then(|| &self.data[node.offset as usize..][..node.len as usize])
    }

    /// The text, if this is one.
    pub fn as_str(self) -> Option<&'a str> {
        let bytes = self.as_bytes().filter(|_| self.kind() == Kind::Text)?;
        str::from_utf8(bytes).ok()
    }

    /// The value of an object's key.
    #[inline]
    pub fn get(self, key: &str) -> Value<'a> {
        self.entries()
            .find(|(name, _)| name.as_bytes() == Some(key.as_bytes()))
            .map_or(Value::ABSENT, |(_, value)| value)
    }

    /// The values of an array. Any other kind has none.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        self.children_of(Kind::Array)
    }

    /// The keys and values of an object, in order. Any other kind has none.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let mut children = self.children_of(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    #[inline]
    fn children_of(self, kind: Kind) -> impl Iterator<Item = Value<'a>> {
        let count = if self.kind() == kind { self.node().children() } else { 0 };
        let mut rest = &self.nodes[1..];
        (0..count).map(move |_| {
            let child = Value { nodes: rest, data: self.data };
            rest = &rest[child.node().span as usize..];
            child
        })
    }

    fn own_nodes(self) -> &'a [Node] {
        &self.nodes[..self.node().span as usize]
    }

    /// Each node with its bytes, for comparing values whose offsets differ.
    fn contents(self) -> impl Iterator<Item = (Node, Option<&'a [u8]>)> {
        self.own_nodes()
            .chunks(1)
            .map(move |nodes| (Node { offset: 0, ..nodes[0] }, Value { nodes, data: self.data }.as_bytes()))
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.contents().eq(other.contents())
    }
}

impl std::fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.to_json() {
            Ok(json) => f.write_str(&json),
            Err(_) => f.debug_list().entries(self.contents()).finish(),
        }
    }
}
