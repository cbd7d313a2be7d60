#nullable enable
using System;
using System.Collections.Generic;
using System.Text;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    /// <summary>Takes an entity, which is lent for the call.</summary>
    public delegate void EntityHandler(AsobiEntity entity);

    /// <summary>
    /// The entities in view. They stay the same for a whole frame, and reading them allocates nothing. A handle names
    /// one entity for the client's life; an index into the spans holds for this frame only.
    /// </summary>
    public sealed unsafe class AsobiEntities
    {
        const int MaxColumnNames = 1024;

        readonly Session _session;
        readonly Dictionary<string, byte[]> _columnNames = new();
        readonly Dictionary<uint, string> _ids = new();
        Handlers<EntityHandler> _added, _updated, _removed;
        Handlers<Action<long>> _ticked;

        internal AsobiEntities(Session session) => _session = session;

        /// <summary>An entity came into view. It has all its fields.</summary>
        public event EntityHandler? OnAdded;

        /// <summary>An entity changed. It has only the fields that did, and one that it lost is absent.</summary>
        public event EntityHandler? OnUpdated;

        /// <summary>An entity went out of view. It has no fields.</summary>
        public event EntityHandler? OnRemoved;

        /// <summary>The changes up to this tick of the world have been raised.</summary>
        public event Action<long>? OnTick;

        public int Count => Handles.Length;

        /// <summary>Every entity's handle, in the order of the columns.</summary>
        public ReadOnlySpan<uint> Handles
        {
            get
            {
                uint* handles;
                nuint count;
                _session.Check(tickwire_asobi_handles(_session.Lender, &handles, &count));
                return new ReadOnlySpan<uint>(handles, (int)count);
            }
        }

        /// <summary>
        /// One field of every entity. A bool is 0 or 1, and an entity that has no number there has NaN.
        /// </summary>
        public ReadOnlySpan<double> Column(string field)
        {
            var name = Encoded(field ?? "");
            double* values;
            nuint count;
            fixed (byte* bytes = name)
                _session.Check(tickwire_asobi_column(_session.Lender, bytes, (nuint)name.Length, &values, &count));
            return new ReadOnlySpan<double>(values, (int)count);
        }

        /// <summary>A column is asked for in every frame, so its name is encoded once.</summary>
        byte[] Encoded(string field)
        {
            if (_columnNames.TryGetValue(field, out var known)) return known;
            if (_columnNames.Count == MaxColumnNames) _columnNames.Clear();
            return _columnNames[field] = Encoding.UTF8.GetBytes(field);
        }

        /// <summary>
        /// The entity with this handle. Once it is removed, its <see cref="AsobiEntity.Exists"/> is false.
        /// </summary>
        public AsobiEntity this[uint handle]
        {
            get
            {
                tickwire_entity entity;
                return Found(tickwire_asobi_entity(_session.Lender, handle, &entity), &entity);
            }
        }

        /// <summary>
        /// The entity with this id, if it <see cref="AsobiEntity.Exists"/>. A player's entity has the player's id.
        /// </summary>
        public AsobiEntity this[string? id]
        {
            get
            {
                using var text = new Utf8(id);
                tickwire_entity entity;
                return Found(tickwire_asobi_find_entity(_session.Lender, text.Bytes, text.Length, &entity), &entity);
            }
        }

        AsobiEntity Found(int code, tickwire_entity* entity) => _session.Accepted(code)
            ? new AsobiEntity(this, entity->handle, &entity->id, entity->fields, entity->field_count)
            : default;

        internal bool HandlesUpdates => OnUpdated != null;

        internal FieldNames FieldNames => _session.FieldNames;

        /// <summary>An entity's id, which becomes a string once.</summary>
        internal string IdOf(uint handle, tickwire_text id) =>
            _ids.TryGetValue(handle, out var known) ? known : _ids[handle] = Utf8.Decode(id);

        internal void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.EntityUpdated when e->id != 0:
                    Raise(_updated.Of(OnUpdated), e);
                    break;
                case EventKind.EntityAdded:
                    Raise(_added.Of(OnAdded), e);
                    break;
                case EventKind.EntityRemoved:
                    Raise(_removed.Of(OnRemoved), e);
                    _ids.Remove(e->id);
                    break;
                case EventKind.Tick:
                    foreach (var handler in _ticked.Of(OnTick))
                    {
                        try { if (!_session.IsDisposed) handler((long)e->tick); }
                        catch (Exception exception) { Engine.Report(exception); }
                    }
                    break;
            }
        }

        void Raise(EntityHandler[] handlers, tickwire_event* e)
        {
            var entity = new AsobiEntity(this, e->id, &e->name, e->fields, e->field_count);
            foreach (var handler in handlers)
            {
                try { if (!_session.IsDisposed) handler(entity); }
                catch (Exception exception) { Engine.Report(exception); }
            }
        }
    }
}
