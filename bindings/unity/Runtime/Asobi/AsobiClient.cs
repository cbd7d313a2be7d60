#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    /// <summary>
    /// A player's connection to an Asobi server. Make it and use it on the main thread, where its events and tasks
    /// complete. It lives until it is disposed, the game quits or the editor reloads scripts.
    /// </summary>
    public partial class AsobiClient : IDisposable
    {
        readonly Session _session;

        public AsobiClient(string host, int port = 8084, bool useSsl = false)
            : this(new AsobiConfig(host, port, useSsl)) { }

        public AsobiClient(AsobiConfig config) : this(new Session(config)) => _session.Client = this;

        public AsobiConfig Config => _session.Config;

        public string? AccessToken => _session.Tokens.Access;

        /// <summary>The newest refresh token, which a new client loads from PlayerPrefs.</summary>
        public string? RefreshToken => _session.Tokens.Refresh;

        public string? PlayerId => _session.Tokens.PlayerId;

        public bool IsAuthenticated => AccessToken != null;

        public Diagnostics Diagnostics => _session.Diagnostics;

        /// <summary>The tokens no longer work and have been dropped: sign in again.</summary>
        public event Action<AsobiException>? OnSignInRequired;

        /// <summary>The tokens changed. A game that keeps the refresh token itself saves it here.</summary>
        public event Action? OnTokensChanged;

        /// <summary>The file at <see cref="AsobiConfig.RecordPath"/> can take no more. The game goes on.</summary>
        public event Action<AsobiException>? OnRecordingFailed;

        /// <summary>The file at <see cref="AsobiConfig.ReplayPath"/> has been played: all of it for null.</summary>
        public event Action<AsobiException?>? OnReplayEnded;

        /// <summary>
        /// Takes on tokens that the game kept. A refresh token alone is enough, and none signs out locally.
        /// </summary>
        public void SetTokens(string? accessToken, string? refreshToken, string? playerId = null) =>
            _session.Tokens.Set(accessToken, refreshToken, playerId);

        /// <summary>
        /// Signs off and cancels unfinished tasks. It is safe inside a handler, and no other runs after it.
        /// </summary>
        public void Dispose() => _session.Dispose();

        internal unsafe void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.Tokens:
                    _session.Tokens.Sync(_session.Pointer);
                    _session.Raise(OnTokensChanged);
                    break;
                case EventKind.SignInRequired:
                    _session.Raise(OnSignInRequired, Reply.Exception(e->failure));
                    break;
                case EventKind.RecordingFailed:
                    var failure = Reply.Exception(e->failure);
                    _session.RaiseOrWarn(OnRecordingFailed, e, failure, failure.Message);
                    break;
                case EventKind.ReplayEnded:
                    _session.Raise(OnReplayEnded, e->failure == null ? null : Reply.Exception(e->failure));
                    break;
            }
        }
    }

    /// <summary>A client's settings, which it reads once, when it is made. Zero means the default.</summary>
    public partial class AsobiConfig
    {
        public string Host { get; }
        public int Port { get; }
        public bool UseSsl { get; }
        public string BaseUrl { get; private set; }
        public string WsUrl => "ws" + BaseUrl.Substring("http".Length) + "/ws";

        /// <summary>
        /// Whether the refresh token is kept in PlayerPrefs. Turn it off for a second player in one process.
        /// </summary>
        public bool SaveRefreshToken { get; set; } = true;

        public AsobiConfig(string host, int port = 8084, bool useSsl = false)
        {
            if (string.IsNullOrWhiteSpace(host) || host.Contains("/"))
            {
                throw new ArgumentException("give a bare host, such as localhost, or use AsobiConfig.FromUrl",
                    nameof(host));
            }
            (Host, Port, UseSsl) = (host.Trim(), port, useSsl);
            var isBareIpv6 = !Host.StartsWith("[") && Uri.CheckHostName(Host) == UriHostNameType.IPv6;
            BaseUrl = $"{(useSsl ? "https" : "http")}://{(isBareIpv6 ? $"[{Host}]" : Host)}:{port}";
        }

        /// <summary>The settings for a URL such as https://game.example.com. A path is taken as a prefix.</summary>
        public static AsobiConfig FromUrl(string url)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out var uri) || uri.Scheme is not ("http" or "https"))
            {
                throw new ArgumentException("the url must start with http:// or https://", nameof(url));
            }
            var config = new AsobiConfig(uri.Host, uri.Port, uri.Scheme == "https");
            config.BaseUrl += uri.AbsolutePath.TrimEnd('/');
            return config;
        }
    }

    /// <summary>What the library does when a connection is lost, for a game to show.</summary>
    public static class AsobiReconnectPolicy
    {
        /// <summary>
        /// How often a lost connection is tried, unless <see cref="AsobiConfig.ReconnectAttempts"/> is set.
        /// </summary>
        public const int MaxAttempts = 25;

        public static readonly TimeSpan BaseDelay = TimeSpan.FromMilliseconds(250);

        /// <summary>The longest pause before this attempt, counted from 0.</summary>
        public static TimeSpan GetDelay(int attemptIndex) => BaseDelay * (1 << Math.Clamp(attemptIndex, 0, 5));
    }
}
