#nullable enable
using System;
using System.Collections.Generic;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    /// <summary>How entities are drawn. Zero means the default.</summary>
    public partial class MotionConfig
    {
        /// <summary>
        /// The fields to smooth, 8 at most. With none, they are x and y, with the velocities vx and vy.
        /// </summary>
        public List<SmoothedField> Fields { get; } = new();
    }

    /// <summary>The server's word on the player's own entity, lent for the call.</summary>
    public readonly ref struct Reconciliation
    {
        /// <summary>
        /// Its whole state as of <see cref="Tick"/>, with the inputs up to <see cref="Seq"/> applied.
        /// </summary>
        public readonly AsobiEntity Confirmed;

        /// <summary>An array of the inputs sent since, oldest first.</summary>
        public readonly Value Inputs;

        public readonly long Tick, Seq;

        internal Reconciliation(AsobiEntity confirmed, Value inputs, long tick, long seq)
        {
            Confirmed = confirmed;
            Inputs = inputs;
            (Tick, Seq) = (tick, seq);
        }
    }

    public delegate void ReconcileHandler(Reconciliation reconciliation);

    /// <summary>Where to draw entities between ticks, and the player's own ahead of the server.</summary>
    public sealed unsafe class AsobiMotion
    {
        readonly Session _session;
        readonly AsobiEntities _entities;
        Handlers<ReconcileHandler> _reconcileHandlers;

        // The names of the smoothed fields: as last set, and as of this frame.
        string?[] _wanted = Array.Empty<string>(), _fields = Array.Empty<string>();

        internal AsobiMotion(Session session, AsobiEntities entities) => (_session, _entities) = (session, entities);

        /// <summary>
        /// While <see cref="MotionConfig.Predict"/> is on: run your step on the confirmed state for each input, and
        /// give the outcome to <see cref="SetPredicted"/> as corrected.
        /// </summary>
        public event ReconcileHandler? OnReconcile;

        public AsobiClock Clock
        {
            get
            {
                tickwire_clock clock;
                _session.Check(tickwire_asobi_get_clock(_session.Pointer, &clock));
                return new AsobiClock(clock);
            }
        }

        /// <summary>Turns smoothing on or changes it, from the next frame.</summary>
        public void Enable(MotionConfig? config = null)
        {
            config ??= new MotionConfig();
            using var texts = new Texts();
            var native = config.ToNative(texts);
            fixed (tickwire_smoothed_field* fields = config.Fields.ConvertAll(field => field.ToNative(texts)).ToArray())
            {
                native.fields = fields;
                native.field_count = (nuint)config.Fields.Count;
                _session.Check(tickwire_asobi_set_motion(_session.Pointer, &native));
            }
            _wanted = config.Fields.Count == 0
                ? new[] { "x", "y" }
                : config.Fields.ConvertAll(field => field.Name).ToArray();
        }

        public void Disable()
        {
            _session.Check(tickwire_asobi_set_motion(_session.Pointer, null));
            _wanted = Array.Empty<string>();
        }

        /// <summary>
        /// One field of every entity, in the order of their handles: smoothed if it is, else its newest values.
        /// </summary>
        public ReadOnlySpan<double> Column(string field)
        {
            var index = Array.IndexOf(_fields, field);
            if (index < 0) return _entities.Column(field);
            tickwire_smoothed smoothed;
            _session.Check(tickwire_asobi_smoothed(_session.Lender, &smoothed));
            var count = (int)smoothed.entity_count;
            return new ReadOnlySpan<double>(smoothed.values + index * count, count);
        }

        /// <summary>
        /// Writes one entity's smoothed fields. Gives false if it is not in view, or smoothing is off.
        /// </summary>
        public bool TryGet(uint handle, Span<double> values)
        {
            fixed (double* first = values)
            {
                return _session.Accepted(
                    tickwire_asobi_smoothed_entity(_session.Pointer, handle, first, (nuint)values.Length));
            }
        }

        /// <summary>
        /// Draws the player's entity at your prediction, a number for each smoothed field. A correction fades in.
        /// </summary>
        public void SetPredicted(ReadOnlySpan<double> values, bool corrected = false)
        {
            fixed (double* first = values)
            {
                _session.Check(
                    tickwire_asobi_set_predicted(_session.Pointer, first, (nuint)values.Length, Flag.Of(corrected)));
            }
        }

        internal void HandlePoll() => _fields = _wanted;

        internal void HandleReconcile(tickwire_event* e)
        {
            tickwire_entity own;
            var handlers = _reconcileHandlers.Of(OnReconcile);
            if (!_session.Accepted(tickwire_asobi_entity(_session.Pointer, e->id, &own))) return;
            var confirmed = new AsobiEntity(_entities, e->id, &own.id, e->fields, e->field_count);
            var reconciliation = new Reconciliation(confirmed, Value.Of(e->payload), (long)e->tick, (long)e->number);
            foreach (var handler in handlers)
            {
                try { if (!_session.IsDisposed) handler(reconciliation); }
                catch (Exception exception) { Engine.Report(exception); }
            }
        }
    }
}
