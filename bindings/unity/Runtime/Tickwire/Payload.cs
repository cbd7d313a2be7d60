#nullable enable
using System;
using System.Collections;
using System.Text;

namespace Tickwire
{
    /// <summary>
    /// An object to send, built member by member. Keep one and <see cref="Clear"/> it, and sending allocates nothing.
    /// </summary>
    public sealed unsafe class Payload
    {
        // The library refuses deeper values. Stopping there also ends a collection that holds itself.
        const int MaxDepth = 128;

        tickwire_node[] _nodes = new tickwire_node[8];
        byte[] _data = new byte[64];
        int _nodeCount, _dataLength;

        /// <summary>An empty object.</summary>
        public Payload() => Clear();

        /// <summary>Makes it an empty object again, and keeps its memory.</summary>
        public Payload Clear()
        {
            _nodeCount = _dataLength = 0;
            return Push(ValueKind.Object);
        }

        public Payload Add(string key, bool value) => Key(key).Push(ValueKind.Bool, integer: Flag.Of(value));

        public Payload Add(string key, long value) => Key(key).Push(ValueKind.Int, integer: value);

        public Payload Add(string key, ulong value) => Add(key, Signed(value));

        public Payload Add(string key, double value) => Key(key).Push(ValueKind.Float, number: value);

        public Payload Add(string key, string? value) =>
            value == null ? Key(key).Push(ValueKind.Null) : Key(key).Push(value);

        /// <summary>Adds a lent value as it came, with its Godot types.</summary>
        public Payload Add(string key, Value value) => Key(key).Push(value);

        /// <summary>
        /// Adds null, a number, a bool, a string, a byte[], a Payload, or a dictionary or list of these.
        /// </summary>
        public Payload Add(string key, object? value)
        {
            var before = (_nodeCount, _dataLength, _nodes[0].len);
            try { return Key(key).Push(value, 1); }
            catch
            {
                (_nodeCount, _dataLength, _nodes[0].len) = before;
                throw;
            }
        }

        /// <summary>Adds the value that a JSON text spells.</summary>
        public Payload AddJson(string key, string json)
        {
            try { return Json.Read(json, value => Add(key, value)); }
            catch (TickwireException refusal) { throw new ArgumentException($"{key} is {refusal.Message}", refusal); }
        }

        /// <summary>Adds an argument, unless it was left out.</summary>
        internal Payload Put(string key, object? value) => value == null ? this : Add(key, value);

        internal Payload PutJson(string key, string? json) => string.IsNullOrEmpty(json) ? this : AddJson(key, json!);

        /// <summary>Becomes any one value, which need not be an object.</summary>
        internal Payload Load(object? value)
        {
            _nodeCount = _dataLength = 0;
            return Push(value, 0);
        }

        internal Payload Load(Value value)
        {
            _nodeCount = _dataLength = 0;
            return Push(value);
        }

        internal Payload LoadBytes(ReadOnlySpan<byte> bytes)
        {
            _nodeCount = _dataLength = 0;
            return Push(ValueKind.Bytes, bytes);
        }

        internal delegate T Use<in S, out T>(S state, tickwire_payload* payload);

        /// <summary>Pins the payload for a call.</summary>
        internal T Pinned<S, T>(S state, Use<S, T> use)
        {
            fixed (tickwire_node* nodes = _nodes)
            fixed (byte* data = _data)
            {
                var text = new tickwire_text { ptr = data, len = (nuint)_dataLength };
                var payload = new tickwire_payload { nodes = nodes, node_count = (nuint)_nodeCount, data = text };
                return use(state, &payload);
            }
        }

        public string ToJson()
        {
            _nodes[0].span = (uint)_nodeCount;
            return Pinned(0, (_, payload) => Value.Of(payload).ToJson());
        }

        Payload Key(string key)
        {
            Push(key ?? throw new ArgumentNullException(nameof(key)));
            _nodes[0].len++;
            return this;
        }

        Payload Push(ValueKind kind, long integer = 0, double number = 0, int length = 0)
        {
            if (_nodeCount == _nodes.Length) Array.Resize(ref _nodes, _nodeCount * 2);
            _nodes[_nodeCount++] = new tickwire_node
            {
                kind = kind, len = (uint)length, offset = (uint)_dataLength, integer = integer, number = number,
            };
            return this;
        }

        /// <summary>Adds a node of this many bytes, and gives where to put them.</summary>
        int Reserve(ValueKind kind, int length, long integer = 0)
        {
            var start = _dataLength;
            if (length > _data.Length - start) Array.Resize(ref _data, Math.Max(start + length, _data.Length * 2));
            Push(kind, integer, length: length);
            _dataLength += length;
            return start;
        }

        Payload Push(string text)
        {
            var start = Reserve(ValueKind.Text, Encoding.UTF8.GetByteCount(text));
            Encoding.UTF8.GetBytes(text, 0, text.Length, _data, start);
            return this;
        }

        Payload Push(ValueKind kind, ReadOnlySpan<byte> bytes, long integer = 0)
        {
            var start = Reserve(kind, bytes.Length, integer);
            bytes.CopyTo(new Span<byte>(_data, start, bytes.Length));
            return this;
        }

        Payload Push(Value value) =>
            value.Node == null ? Push(ValueKind.Null) : Copy(value.Node, value.Node->span, value.Data);

        Payload Copy(tickwire_node* nodes, nuint count, tickwire_text data)
        {
            for (var node = nodes; node < nodes + count; node++)
            {
                var hasBytes = node->kind is ValueKind.Text or ValueKind.Bytes;
                if (hasBytes) Push(node->kind, new Value(node, data).AsBytes(), node->integer);
                else Push(node->kind, node->integer, node->number, (int)node->len);
            }
            return this;
        }

        Payload Push(object? value, int depth)
        {
            if (depth > MaxDepth) throw new ArgumentException($"the value holds itself, or nests over {MaxDepth} deep");
            return value switch
            {
                null or DBNull => Push(ValueKind.Null),
                bool flag => Push(ValueKind.Bool, integer: Flag.Of(flag)),
                string text => Push(text),
                ulong whole => Push(ValueKind.Int, integer: Signed(whole)),
                sbyte or byte or short or ushort or int or uint or long or Enum =>
                    Push(ValueKind.Int, integer: Convert.ToInt64(value)),
                float or double or decimal => Push(ValueKind.Float, number: Convert.ToDouble(value)),
                byte[] bytes => Push(ValueKind.Bytes, bytes),
                Payload other when other != this =>
                    other.Pinned(this, (self, it) => self.Copy(it->nodes, it->node_count, it->data)),
                GodotValue typed => PushTyped(typed, depth),
                IDictionary members => PushMembers(members, depth + 1),
                IEnumerable items => PushItems(items, depth + 1),
                _ => throw new ArgumentException(
                    $"a {value.GetType().Name} cannot be sent here: give its parts in a list or a dictionary"),
            };
        }

        Payload PushTyped(GodotValue typed, int depth)
        {
            var first = _nodeCount;
            ref var node = ref Push(typed.Parts, depth)._nodes[first];
            if (node.kind is not (ValueKind.Bool or ValueKind.Int)) node.integer = (long)typed.Type;
            return this;
        }

        Payload PushMembers(IDictionary members, int depth)
        {
            Push(ValueKind.Object, length: members.Count);
            foreach (DictionaryEntry member in members) Push(member.Key, depth).Push(member.Value, depth);
            return this;
        }

        Payload PushItems(IEnumerable items, int depth)
        {
            var opened = _nodeCount;
            Push(ValueKind.Array);
            foreach (var item in items) Push(item, depth)._nodes[opened].len++;
            return this;
        }

        static long Signed(ulong whole) =>
            whole <= long.MaxValue
                ? (long)whole
                : throw new ArgumentException($"{whole} is past a signed 64-bit integer");
    }

    /// <summary>A value for a Godot peer, as one of Godot's own types: a Vector2 is an array of two numbers.</summary>
    public sealed class GodotValue
    {
        public readonly VariantType Type;
        public readonly object? Parts;

        public GodotValue(VariantType type, object? parts) => (Type, Parts) = (type, parts);
    }
}
