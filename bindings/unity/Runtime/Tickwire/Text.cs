#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickwire
{
    /// <summary>A string as UTF-8 outside the managed heap, for the length of a call.</summary>
    internal readonly unsafe struct Utf8 : IDisposable
    {
        public readonly byte* Bytes;
        public readonly nuint Length;

        public Utf8(string? text)
        {
            text ??= "";
            var length = Encoding.UTF8.GetByteCount(text);
            Bytes = (byte*)Marshal.AllocHGlobal(length + 1);
            fixed (char* chars = text) Length = (nuint)Encoding.UTF8.GetBytes(chars, text.Length, Bytes, length);
        }

        public tickwire_text Text => new() { ptr = Bytes, len = Length };

        public void Dispose() => Marshal.FreeHGlobal((IntPtr)Bytes);

        public static ReadOnlySpan<byte> Span(tickwire_text text) => new(text.ptr, (int)text.len);

        public static string Decode(tickwire_text text) =>
            text.len == 0 ? "" : Encoding.UTF8.GetString(text.ptr, (int)text.len);

        public static string DecodeTerminated(byte* bytes) => Decode(Terminated(bytes));

        public static tickwire_text Terminated(byte* bytes)
        {
            var text = new tickwire_text { ptr = bytes };
            while (bytes[text.len] != 0) text.len++;
            return text;
        }

        /// <summary>Whether the bytes spell the string. It allocates nothing.</summary>
        public static bool Spells(tickwire_text bytes, string text)
        {
            if (bytes.len < (nuint)text.Length) return false;
            for (var i = 0; i < text.Length; i++)
            {
                if (text[i] >= 0x80)
                {
                    using var encoded = new Utf8(text);
                    return Span(encoded.Text).SequenceEqual(Span(bytes));
                }
                if (text[i] != bytes.ptr[i]) return false;
            }
            return bytes.len == (nuint)text.Length;
        }
    }

    /// <summary>The texts of one struct of settings, for the length of a call.</summary>
    internal sealed class Texts : IDisposable
    {
        readonly List<Utf8> _all = new();

        public tickwire_text Add(string? text)
        {
            _all.Add(new Utf8(text));
            return _all[_all.Count - 1].Text;
        }

        public void Dispose() => _all.ForEach(text => text.Dispose());
    }

    /// <summary>Strings for the short texts that come again and again, such as message types.</summary>
    internal static class Names
    {
        const int LongestKept = 256;

        // A text may take either of two slots, so that two which collide do not evict each other at every turn.
        static readonly string?[] Slots = new string?[2048];

        public static string Of(tickwire_text text)
        {
            if (text.len > LongestKept) return Utf8.Decode(text);
            var hash = 2166136261;
            foreach (var b in Utf8.Span(text)) hash = unchecked((hash ^ b) * 16777619);
            var slot = (hash >> 8) % Slots.Length & ~1;
            if (Slots[slot] is { } newer && Utf8.Spells(text, newer)) return newer;
            if (Slots[slot + 1] is { } older && Utf8.Spells(text, older)) return older;
            Slots[slot + 1] = Slots[slot];
            return Slots[slot] = Utf8.Decode(text);
        }
    }

    internal static class Flag
    {
        /// <summary>A C bool.</summary>
        public static byte Of(bool on) => on ? (byte)1 : (byte)0;
    }
}
