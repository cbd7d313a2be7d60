#nullable enable
using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Turns a lent value into something that can be kept.</summary>
    public delegate T Reader<out T>(Value value);

    /// <summary>
    /// A value that the library has lent, read in place. A missing member or item is <see cref="ValueKind.Absent"/>,
    /// so lookups chain. To keep one, call <see cref="ToObject"/> or <see cref="ToJson"/>.
    /// </summary>
    public readonly unsafe ref struct Value
    {
        internal readonly tickwire_node* Node;
        internal readonly tickwire_text Data;

        internal Value(tickwire_node* node, tickwire_text data)
        {
            Node = node;
            Data = data;
        }

        internal static Value Of(tickwire_payload* payload) =>
            payload == null || payload->node_count == 0 ? default : new Value(payload->nodes, payload->data);

        public ValueKind Kind => Node == null ? ValueKind.Absent : Node->kind;

        /// <summary>The items of an array or the members of an object, and otherwise 0.</summary>
        public int Count => Kind is ValueKind.Array or ValueKind.Object ? (int)Node->len : 0;

        /// <summary>
        /// For a Freelay value whose kind alone does not say so, its Godot type, such as Vector2. Otherwise Nil.
        /// </summary>
        public VariantType GodotType => Kind is ValueKind.Null or ValueKind.Text or ValueKind.Array or ValueKind.Object
            ? (VariantType)(Node->integer & 0xff)
            : VariantType.Nil;

        /// <summary>A member of an object.</summary>
        public Value this[string key]
        {
            get
            {
                for (var members = GetEnumerator(); members.MoveNext();)
                {
                    if (members.Key.Is(key)) return members.Current;
                }
                return default;
            }
        }

        /// <summary>An item of an array. It steps over those before, so go through a long one with foreach.</summary>
        public Value this[int index]
        {
            get
            {
                foreach (var item in this)
                {
                    if (index-- == 0) return item;
                }
                return default;
            }
        }

        public bool AsBool(bool fallback = false) => Kind == ValueKind.Bool ? Node->integer != 0 : fallback;

        /// <summary>An integer with all its 64 bits, or a float without its fraction.</summary>
        public long AsLong(long fallback = 0) =>
            Node == null ? fallback : ToLong(Node->kind, Node->integer, Node->number, fallback);

        internal static long ToLong(ValueKind kind, long integer, double number, long fallback) => kind switch
        {
            ValueKind.Int => integer,
            ValueKind.Float when Math.Abs(number) < long.MaxValue => (long)number,
            _ => fallback,
        };

        public double AsDouble(double fallback = 0) =>
            Kind is ValueKind.Int or ValueKind.Float ? Node->number : fallback;

        public float AsFloat(float fallback = 0) => (float)AsDouble(fallback);

        /// <summary>A text, or null for any other kind.</summary>
        public string? AsString() => Kind == ValueKind.Text ? Utf8.Decode(Text) : null;

        /// <summary>The bytes of a byte string or a text, in place.</summary>
        public ReadOnlySpan<byte> AsBytes() => Kind is ValueKind.Text or ValueKind.Bytes ? Utf8.Span(Text) : default;

        /// <summary>Whether it is this text. It allocates nothing.</summary>
        public bool Is(string text) => Kind == ValueKind.Text && Utf8.Spells(Text, text);

        tickwire_text Text => new() { ptr = Data.ptr + Node->offset, len = Node->len };

        /// <summary>
        /// A copy as null, bool, long, double, string, byte[], List&lt;object?&gt; or
        /// Dictionary&lt;string, object?&gt;.
        /// A Godot dictionary with other keys than texts becomes a Dictionary&lt;object, object?&gt;.
        /// </summary>
        public object? ToObject() => Kind switch
        {
            ValueKind.Bool => AsBool(),
            ValueKind.Int => Node->integer,
            ValueKind.Float => Node->number,
            ValueKind.Text => AsString(),
            ValueKind.Bytes => AsBytes().ToArray(),
            ValueKind.Array => ToList(),
            ValueKind.Object when HasOnlyTextKeys() => ToDictionary(key => key.AsString()!),
            ValueKind.Object => ToDictionary(key => key.ToObject() ?? DBNull.Value),
            _ => null,
        };

        List<object?> ToList()
        {
            var list = new List<object?>(Count);
            foreach (var item in this) list.Add(item.ToObject());
            return list;
        }

        bool HasOnlyTextKeys()
        {
            for (var members = GetEnumerator(); members.MoveNext();)
            {
                if (members.Key.Kind != ValueKind.Text) return false;
            }
            return true;
        }

        Dictionary<K, object?> ToDictionary<K>(Reader<K> key) where K : notnull
        {
            var dictionary = new Dictionary<K, object?>(Count);
            for (var members = GetEnumerator(); members.MoveNext();)
            {
                dictionary[key(members.Key)] = members.Current.ToObject();
            }
            return dictionary;
        }

        /// <summary>The value as JSON text. It throws for what JSON lacks: bytes and NaN.</summary>
        public string ToJson() => Node == null ? "null" : Json.Write(this);

        /// <summary>Goes through the items of an array, or the values of an object.</summary>
        public Enumerator GetEnumerator() => new(this);

        public ref struct Enumerator
        {
            readonly tickwire_text _data;
            readonly bool _hasKeys;
            tickwire_node* _key, _current, _next;
            int _left;

            internal Enumerator(Value container)
            {
                _data = container.Data;
                _hasKeys = container.Kind == ValueKind.Object;
                _key = _current = null;
                _next = container.Node + 1;
                _left = container.Count;
            }

            public Value Current => new(_current, _data);

            /// <summary>The current value's key, in an object.</summary>
            public Value Key => new(_key, _data);

            public bool MoveNext()
            {
                if (_left == 0) return false;
                _left--;
                if (_hasKeys)
                {
                    _key = _next;
                    _next += _key->span;
                }
                _current = _next;
                _next += _current->span;
                return true;
            }
        }
    }
}
