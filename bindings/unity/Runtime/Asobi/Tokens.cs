#nullable enable
using System;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    /// <summary>A client's tokens as strings, with the refresh token kept where the official SDK keeps it.</summary>
    internal sealed unsafe class Tokens
    {
        const string Key = "asobi_refresh_token";
        const string DamagedKey = Key + "_damaged";

        readonly Session _session;
        readonly bool _saves;
        string? _damaged;

        public string? Access, Refresh, PlayerId;

        public Tokens(Session session)
        {
            _session = session;
            // A replay's tokens are not the player's.
            _saves = session.Config.SaveRefreshToken && string.IsNullOrEmpty(session.Config.ReplayPath);
        }

        public void Restore()
        {
            var saved = _saves ? Engine.Load(Key) : "";
            if (saved == "") return;
            if (NativeSet(null, saved, null) == 0)
            {
                Read(_session.Pointer);
                return;
            }
            _damaged = saved;
            Engine.Warn(
                $"PlayerPrefs \"{Key}\" is damaged: {_session.LastError}. A sign-in moves it to \"{DamagedKey}\".");
        }

        public void Set(string? access, string? refresh, string? playerId)
        {
            _session.Check(NativeSet(access, refresh, playerId));
            Sync(_session.Pointer);
        }

        /// <summary>Takes the library's tokens, and saves a refresh token that has changed.</summary>
        public void Sync(IntPtr pointer)
        {
            var before = Refresh;
            Read(pointer);
            if (!_saves || Refresh == before) return;
            if (_damaged != null) Engine.Save(DamagedKey, _damaged);
            _damaged = null;
            Engine.Save(Key, Refresh);
        }

        int NativeSet(string? access, string? refresh, string? playerId)
        {
            using var texts = new Texts();
            var tokens = new tickwire_tokens
            {
                access = texts.Add(access), refresh = texts.Add(refresh), player_id = texts.Add(playerId),
            };
            return tickwire_asobi_set_tokens(_session.Pointer, &tokens);
        }

        void Read(IntPtr pointer)
        {
            tickwire_tokens tokens;
            if (tickwire_asobi_tokens(pointer, &tokens) != 0) return;
            (Access, Refresh, PlayerId) = (OrNull(tokens.access), OrNull(tokens.refresh), OrNull(tokens.player_id));
        }

        static string? OrNull(tickwire_text text) => text.len == 0 ? null : Utf8.Decode(text);
    }
}
