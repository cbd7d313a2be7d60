//! Godot 4 Variants to and from nodes, as `var_to_bytes` writes them.
//!
//! Every Variant is one of the ordinary kinds: a `Vector2` is an array of two floats and a `StringName` is a text.
//! Where the kind alone does not say which Godot type it was, the node's `integer` holds a [`VariantType`], so a value
//! that is sent back keeps its type.

mod decode;
mod encode;

/// A Godot type, by Godot's own numbers. It is the `integer` of a null, text, array or object node, where zero means
/// the plain type: `null`, `String`, `Array` or `Dictionary`.
///
/// A typed array is `Array | element << 8`, and a typed dictionary is `Dictionary | key << 8 | value << 16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum VariantType {
    /// Null. As the type of a container's contents: anything.
    Nil = 0,
    /// A boolean.
    Bool = 1,
    /// An integer.
    Int = 2,
    /// A float.
    Float = 3,
    /// A text.
    String = 4,
    /// An array of 2 floats.
    Vector2 = 5,
    /// An array of 2 integers.
    Vector2i = 6,
    /// An array of 4 floats: position, then size.
    Rect2 = 7,
    /// An array of 4 integers: position, then size.
    Rect2i = 8,
    /// An array of 3 floats.
    Vector3 = 9,
    /// An array of 3 integers.
    Vector3i = 10,
    /// An array of 6 floats: the x axis, the y axis, the origin.
    Transform2d = 11,
    /// An array of 4 floats.
    Vector4 = 12,
    /// An array of 4 integers.
    Vector4i = 13,
    /// An array of 4 floats: the normal, then the distance.
    Plane = 14,
    /// An array of 4 floats.
    Quaternion = 15,
    /// An array of 6 floats: position, then size.
    Aabb = 16,
    /// An array of 9 floats, row by row.
    Basis = 17,
    /// An array of 12 floats: the basis row by row, then the origin.
    Transform3d = 18,
    /// An array of 16 floats, column by column.
    Projection = 19,
    /// An array of 4 floats: red, green, blue, alpha.
    Color = 20,
    /// A text.
    StringName = 21,
    /// A text such as `/root/Player:position:x`.
    NodePath = 22,
    /// An array of 1 integer.
    Rid = 23,
    /// A null: Godot sends nothing of a callable.
    Callable = 25,
    /// An array of a text and an integer: the name and the object's id.
    Signal = 26,
    /// An object, whose keys may be of any kind.
    Dictionary = 27,
    /// An array.
    Array = 28,
    /// Bytes.
    PackedByteArray = 29,
    /// An array of integers.
    PackedInt32Array = 30,
    /// An array of integers.
    PackedInt64Array = 31,
    /// An array of floats.
    PackedFloat32Array = 32,
    /// An array of floats.
    PackedFloat64Array = 33,
    /// An array of texts.
    PackedStringArray = 34,
    /// An array of `Vector2`.
    PackedVector2Array = 35,
    /// An array of `Vector3`.
    PackedVector3Array = 36,
    /// An array of `Color`.
    PackedColorArray = 37,
    /// An array of `Vector4`.
    PackedVector4Array = 38,
}

/// Godot's number for an object, which is never decoded.
const OBJECT: u8 = 24;

/// In a header: numbers take 64 bits.
const WIDE: u32 = 1 << 16;

/// In a header: a built-in type follows for an array's elements or a dictionary's keys, or for a dictionary's values.
const TYPED: [u32; 2] = [1 << 16, 1 << 18];

/// Set in the count of a node path's names. Other counts may carry it too, without meaning.
const COUNT_FLAG: u32 = 1 << 31;

/// How one number of a math type or a packed array is stored.
#[derive(Clone, Copy, PartialEq)]
enum Number {
    I32,
    I64,
    F32,
    F64,
    /// `F32`, or `F64` from a double-precision build of Godot.
    Real,
}

/// How the types that are arrays of numbers are stored.
#[derive(Clone, Copy)]
enum Layout {
    Fixed(Number, usize),
    Packed(Number),
    PackedVectors(VariantType),
}

impl VariantType {
    /// The type that has this number.
    pub fn from_number(number: u8) -> Option<Self> {
        use VariantType::*;
        #[rustfmt::skip]
        const ALL: [VariantType; 38] = [
            Nil, Bool, Int, Float, String, Vector2, Vector2i, Rect2, Rect2i, Vector3, Vector3i, Transform2d, Vector4,
            Vector4i, Plane, Quaternion, Aabb, Basis, Transform3d, Projection, Color, StringName, NodePath, Rid,
            Callable, Signal, Dictionary, Array, PackedByteArray, PackedInt32Array, PackedInt64Array,
            PackedFloat32Array, PackedFloat64Array, PackedStringArray, PackedVector2Array, PackedVector3Array,
            PackedColorArray, PackedVector4Array,
        ];
        ALL.get(usize::from(number - u8::from(number > OBJECT))).copied().filter(|_| number != OBJECT)
    }

    fn layout(self) -> Option<Layout> {
        use {Layout::*, Number::*, VariantType::*};
        Some(match self {
            Vector2 => Fixed(Real, 2),
            Vector3 => Fixed(Real, 3),
            Vector4 | Rect2 | Plane | Quaternion => Fixed(Real, 4),
            Transform2d | Aabb => Fixed(Real, 6),
            Basis => Fixed(Real, 9),
            Transform3d => Fixed(Real, 12),
            Projection => Fixed(Real, 16),
            Vector2i => Fixed(I32, 2),
            Vector3i => Fixed(I32, 3),
            Vector4i | Rect2i => Fixed(I32, 4),
            Color => Fixed(F32, 4),
            Rid => Fixed(I64, 1),
            PackedInt32Array => Packed(I32),
            PackedInt64Array => Packed(I64),
            PackedFloat32Array => Packed(F32),
            PackedFloat64Array => Packed(F64),
            PackedVector2Array => PackedVectors(Vector2),
            PackedVector3Array => PackedVectors(Vector3),
            PackedVector4Array => PackedVectors(Vector4),
            PackedColorArray => PackedVectors(Color),
            _ => return None,
        })
    }
}

impl super::Payload {
    /// Gives the node at this index a Godot type, as in `set_variant_type(opened, VariantType::Vector2)`.
    pub fn set_variant_type(&mut self, index: usize, variant_type: VariantType) {
        self.set_tag(index, variant_type as i64);
    }
}

#[cfg(test)]
mod tests;
