#nullable enable
using System.Collections.Generic;
using Tickwire;

namespace Asobi
{
    /// <summary>One world.tick of the binary wire.</summary>
    public sealed class AsobiWireFrame
    {
        public long ZoneX, ZoneY, Tick;

        /// <summary>
        /// Its place among its zone's frames, or null for the removals that come with leaving a zone.
        /// </summary>
        public long? FrameSeq;

        /// <summary>Whether it replaces all that is known of its zone.</summary>
        public bool Kf;

        public readonly List<AsobiWireRecord> Records = new();

        internal static AsobiWireFrame Read(Value tick)
        {
            var frame = new AsobiWireFrame
            {
                ZoneX = tick["zone"][0].AsLong(),
                ZoneY = tick["zone"][1].AsLong(),
                Tick = tick["tick"].AsLong(),
                FrameSeq = tick["frame_seq"].Kind == ValueKind.Int ? tick["frame_seq"].AsLong() : null,
                Kf = tick["kf"].AsBool(),
            };
            foreach (var update in tick["updates"]) frame.Records.Add(AsobiWireRecord.Read(update));
            return frame;
        }
    }

    /// <summary>One entity's part of a frame.</summary>
    public sealed class AsobiWireRecord
    {
        /// <summary>a, u or r: added, updated or removed.</summary>
        public string Op = "";

        public string Id = "";

        /// <summary>Each a float, an int, a bool, a string or null, as on the wire.</summary>
        public readonly Dictionary<string, object?> Fields = new();

        internal static AsobiWireRecord Read(Value update)
        {
            var record = new AsobiWireRecord();
            for (var members = update.GetEnumerator(); members.MoveNext();)
            {
                var value = members.Current;
                if (members.Key.Is("op")) record.Op = Reply.Text(value);
                else if (members.Key.Is("id")) record.Id = Reply.Text(value);
                else record.Fields[Reply.Text(members.Key)] = value.Kind switch
                {
                    ValueKind.Float => value.AsFloat(),
                    ValueKind.Int when value.AsLong() == Reply.Int(value) => Reply.Int(value),
                    _ => value.ToObject(),
                };
            }
            return record;
        }
    }
}
