#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    /// <summary>What the server sent, in the forms that the official SDK gives it.</summary>
    internal static unsafe class Reply
    {
        /// <summary>A string field. The server sends some times as numbers, which keep their digits.</summary>
        public static string Text(Value value) => value.AsString() ?? Json(value) ?? "";

        public static string? Json(Value value) =>
            value.Kind is ValueKind.Absent or ValueKind.Null ? null : value.ToJson();

        public static int Int(Value value) => (int)Math.Clamp(value.AsLong(), int.MinValue, int.MaxValue);

        public static T[] List<T>(Value array, Reader<T> read)
        {
            var (items, count) = (new T[array.Count], 0);
            foreach (var item in array) items[count++] = read(item);
            return items;
        }

        /// <summary>A payload's own text.</summary>
        public static string Raw(tickwire_payload* payload) =>
            payload == null || payload->raw.len == 0 ? Json(Value.Of(payload)) ?? "{}" : Utf8.Decode(payload->raw);

        public static string Envelope(tickwire_event* e) => Envelope(e->name, Raw(e->payload));

        public static string Envelope(tickwire_text type, string payloadJson)
        {
            var node = new tickwire_node { kind = ValueKind.Text, len = (uint)type.len, span = 1 };
            return "{\"type\":" + new Value(&node, type).ToJson() + ",\"payload\":" + payloadJson + "}";
        }

        /// <summary>The exception that a failed request ends in.</summary>
        public static Exception Exception(Route route, tickwire_event* result)
        {
            var plain = Exception(result->failure);
            if (route == Route.Rest) return plain;
            if (plain.Kind == ErrorKind.Timeout) return new TimeoutException(plain.Message, plain);
            return Names.Of(result->name) switch
            {
                "rpc.error" => new AsobiRpcException(plain.Error!.code, plain.Message, plain.DetailsJson),
                "error" => new AsobiException(plain.Kind, -1, Envelope(result), plain.Error, plain.DetailsJson),
                _ => plain,
            };
        }

        public static AsobiException Exception(tickwire_failure* failure)
        {
            var error = new AsobiError { error = Utf8.Decode(failure->message), code = Utf8.Decode(failure->code) };
            var status = failure->status == 0 ? -1 : (int)failure->status;
            return new AsobiException(failure->error, status, error.error, error, Json(Value.Of(&failure->details)));
        }
    }
}
