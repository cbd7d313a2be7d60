#nullable enable
using System;

namespace Tickwire
{
    /// <summary>JSON text, through the library's reader and writer.</summary>
    internal static unsafe class Json
    {
        /// <summary>Parses a text, and has <paramref name="read"/> take what it needs from the value.</summary>
        /// <exception cref="TickwireException">It is not JSON.</exception>
        public static T Read<T>(string json, Reader<T> read)
        {
            using var codec = Codec.Create();
            using var text = new Utf8(json);
            tickwire_payload payload;
            codec.Check(Native.tickwire_json_decode(codec.Pointer, text.Bytes, text.Length, &payload));
            return read(Value.Of(&payload));
        }

        public static string Write(Value value)
        {
            using var codec = Codec.Create();
            var payload = new tickwire_payload { nodes = value.Node, node_count = value.Node->span, data = value.Data };
            tickwire_text text;
            codec.Check(Native.tickwire_json_encode(codec.Pointer, &payload, &text));
            return Utf8.Decode(text);
        }

        /// <summary>Made for each use, so that nothing is shared between threads or outlives a domain.</summary>
        struct Codec : IDisposable
        {
            public IntPtr Pointer;

            public static Codec Create()
            {
                Codec codec = default;
                var code = Native.tickwire_json_create(&codec.Pointer);
                codec.Check(code);
                return codec;
            }

            public readonly void Check(int code)
            {
                if (code == 0) return;
                throw new TickwireException((ErrorKind)code, Utf8.Decode(Native.tickwire_json_last_error(Pointer)));
            }

            public readonly void Dispose() => Native.tickwire_json_destroy(Pointer);
        }
    }
}
