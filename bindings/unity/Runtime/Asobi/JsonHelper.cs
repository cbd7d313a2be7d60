#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    /// <summary>Takes apart the JSON text that events and tasks give.</summary>
    public static class JsonScan
    {
        /// <summary>
        /// The JSON text of the first field with this name, at any depth, or null. A string keeps its quotes.
        /// </summary>
        public static string? ExtractField(string? json, string fieldName) =>
            Read(json, value => Find(value, fieldName));

        /// <summary>The string that a JSON string spells, or null for anything else.</summary>
        public static string? Unquote(string? json) => Read(json, value => value.AsString());

        static string? Read(string? json, Reader<string?> read)
        {
            try { return json == null ? null : Json.Read(json, read); }
            catch (TickwireException) { return null; }
        }

        static string? Find(Value container, string name)
        {
            for (var members = container.GetEnumerator(); members.MoveNext();)
            {
                var found = members.Key.Is(name) ? members.Current.ToJson() : Find(members.Current, name);
                if (found != null) return found;
            }
            return null;
        }
    }

    public static class JsonHelper
    {
        /// <inheritdoc cref="JsonScan.ExtractField"/>
        public static string? ExtractField(string? rawJson, string fieldName) =>
            JsonScan.ExtractField(rawJson, fieldName);
    }

    [Serializable]
    public class WsGameMessagePayload
    {
        public object? message;
    }
}
