#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    /// <summary>
    /// An entity's fields, read in place for this frame. Keep its <see cref="Handle"/> or its <see cref="Id"/>.
    /// </summary>
    public readonly unsafe ref struct AsobiEntity
    {
        readonly AsobiEntities _owner;
        readonly tickwire_text _id;
        readonly tickwire_field* _fields;

        /// <summary>A number that no other entity of this client is ever given. Zero is none.</summary>
        public readonly uint Handle;

        public readonly int FieldCount;

        internal AsobiEntity(AsobiEntities owner, uint handle, tickwire_text* id, tickwire_field* fields,
            nuint fieldCount)
        {
            _owner = owner;
            _id = *id;
            _fields = fields;
            Handle = handle;
            FieldCount = (int)fieldCount;
        }

        public bool Exists => Handle != 0;

        /// <summary>The server's id for it.</summary>
        public string Id => Exists ? _owner.IdOf(Handle, _id) : "";

        /// <summary>A field, which is <see cref="ValueKind.Absent"/> if there is none of that name.</summary>
        public AsobiField this[string name]
        {
            get
            {
                foreach (var field in this)
                {
                    if (field.Name == name) return field;
                }
                return default;
            }
        }

        public Enumerator GetEnumerator() => new(_owner?.FieldNames, _fields, FieldCount);

        public ref struct Enumerator
        {
            readonly FieldNames? _names;
            readonly tickwire_field* _end;
            tickwire_field* _next;

            internal Enumerator(FieldNames? names, tickwire_field* fields, int count)
            {
                _names = names;
                _next = fields;
                _end = fields + count;
            }

            public AsobiField Current => new(_names, _next - 1);

            public bool MoveNext() => _next++ < _end;
        }
    }

    /// <summary>One field of an entity. Each reader gives its fallback for a field of another kind.</summary>
    public readonly unsafe ref struct AsobiField
    {
        readonly FieldNames? _names;
        readonly tickwire_field* _field;

        internal AsobiField(FieldNames? names, tickwire_field* field)
        {
            _names = names;
            _field = field;
        }

        public string Name => _names == null ? "" : _names[_field->name];

        public ValueKind Kind => _field == null ? ValueKind.Absent : _field->kind;

        public bool AsBool(bool fallback = false) => Kind == ValueKind.Bool ? _field->integer != 0 : fallback;

        public long AsLong(long fallback = 0) =>
            _field == null ? fallback : Value.ToLong(_field->kind, _field->integer, _field->number, fallback);

        public double AsDouble(double fallback = 0) =>
            Kind is ValueKind.Int or ValueKind.Float ? _field->number : fallback;

        public float AsFloat(float fallback = 0) => (float)AsDouble(fallback);

        /// <summary>A text, or null. A short one that was read lately is not allocated again.</summary>
        public string? AsString() => Kind == ValueKind.Text ? Names.Of(_field->text) : null;

        /// <summary>An array or an object.</summary>
        public Value Nested => _field == null ? default : Value.Of(_field->nested);
    }

    /// <summary>A client's field names, by their numbers.</summary>
    internal sealed unsafe class FieldNames
    {
        string[] _names = Array.Empty<string>();
        int _count;

        public string this[uint number] => _names[number];

        public void Extend(tickwire_batch* batch)
        {
            var count = (int)batch->field_name_count;
            if (count > _names.Length) Array.Resize(ref _names, count * 2);
            // A name that the game has as a literal is then the same object, and compares at once.
            for (; _count < count; _count++)
            {
                var name = Utf8.Decode(batch->field_names[_count]);
                _names[_count] = string.IsInterned(name) ?? name;
            }
        }
    }
}
