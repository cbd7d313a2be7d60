#nullable enable
using System;

namespace Tickwire
{
    /// <summary>A client's statistics, its log and its link simulator.</summary>
    public sealed unsafe class Diagnostics
    {
        readonly Handle _handle;
        LogLevel _logLevel;

        internal Diagnostics(Handle handle) => _handle = handle;

        /// <summary>One line of the log. With no handler, lines go to Unity's console.</summary>
        public event Action<LogLevel, string>? OnLog;

        /// <summary>Traffic, timing and drops, as of this frame.</summary>
        public Stats Stats
        {
            get
            {
                var stats = new tickwire_stats { size = (uint)sizeof(tickwire_stats) };
                _handle.Check(_handle.NativeStats(&stats));
                return new Stats(stats);
            }
        }

        /// <summary>How much is logged. At first nothing is.</summary>
        public LogLevel LogLevel
        {
            get => _logLevel;
            set
            {
                _handle.Check(_handle.NativeSetLogLevel((uint)value));
                _logLevel = value;
            }
        }

        /// <summary>Makes this client's network as bad as this, or for null as it really is.</summary>
        public void SimulateLink(LinkConditions? conditions)
        {
            using var texts = new Texts();
            var native = conditions?.ToNative(texts) ?? default;
            _handle.Check(_handle.NativeSimulateLink(conditions == null ? null : &native));
        }

        internal void HandleLog(tickwire_event* e)
        {
            var (level, line) = ((LogLevel)e->state, Utf8.Decode(e->text));
            if (OnLog != null) _handle.Raise(OnLog, level, line);
            else if (level <= LogLevel.Warn) Engine.Warn(line);
            else Engine.Log(line);
        }
    }
}
