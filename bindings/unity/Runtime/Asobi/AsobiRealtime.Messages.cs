#nullable enable
using System;
using Tickwire;

namespace Asobi
{
    /// <summary>Takes a socket message's type, and its payload, which is lent for the call.</summary>
    public delegate void MessageHandler(string type, Value payload);

    public sealed unsafe partial class AsobiRealtime
    {
        Handlers<MessageHandler> _messageHandlers;
        Action<string>? _onWorldTick;
        Action<AsobiWireFrame>? _onWorldTickFrame;

        /// <summary>
        /// Every message but ticks and acks, read in place. Unlike the events below, it allocates nothing.
        /// </summary>
        public event MessageHandler? OnMessage;

        // Each of these gives the whole message, {"type":...,"payload":...}, as JSON text.
        public event Action<string>? OnError;
        public event Action<string>? OnHeartbeat;
        public event Action<string>? OnMatchState;
        public event Action<string>? OnMatchmakerMatched;
        public event Action<string>? OnMatchJoined;
        public event Action<string>? OnMatchLeft;
        public event Action<string>? OnMatchFinished;
        public event Action<string>? OnMatchmakerExpired;
        public event Action<string>? OnMatchmakerFailed;
        public event Action<string>? OnVoteStart;
        public event Action<string>? OnVoteTally;
        public event Action<string>? OnVoteResult;
        public event Action<string>? OnVoteVetoed;
        public event Action<string>? OnMatchmakerQueued;
        public event Action<string>? OnMatchmakerRemoved;
        public event Action<string>? OnChatJoined;
        public event Action<string>? OnChatLeft;
        public event Action<string>? OnChatMessage;
        public event Action<string>? OnDmSent;
        public event Action<string>? OnDmMessage;
        public event Action<string>? OnPresenceUpdated;
        public event Action<string>? OnNotification;
        public event Action<string>? OnGameMessage;
        public event Action<string>? OnGameError;
        public event Action<string>? OnModuleEvent;
        public event Action<string>? OnVoteCastOk;
        public event Action<string>? OnVoteVetoOk;
        public event Action<string>? OnWorldTerrain;
        public event Action<string>? OnWorldList;
        public event Action<string>? OnWorldJoined;
        public event Action<string>? OnWorldLeft;
        public event Action<string>? OnWorldPhaseChanged;
        public event Action<string>? OnWorldFinished;

        /// <summary>Any other match.name message: gives the name and the message.</summary>
        public event Action<string, string>? OnMatchEvent;

        /// <summary>Any other world.name message: gives the name and the message.</summary>
        public event Action<string, string>? OnWorldEvent;

        /// <summary>
        /// Each world.tick that <see cref="OnWorldTickFrame"/> does not take, as JSON text. Prefer <see
        /// cref="Entities"/>.
        /// </summary>
        public event Action<string>? OnWorldTick
        {
            add => SetTickHandlers(_onWorldTick + value, _onWorldTickFrame);
            remove => SetTickHandlers(_onWorldTick - value, _onWorldTickFrame);
        }

        /// <summary>Each world.tick while the wire is binary. Prefer <see cref="Entities"/>.</summary>
        public event Action<AsobiWireFrame>? OnWorldTickFrame
        {
            add => SetTickHandlers(_onWorldTick, _onWorldTickFrame + value);
            remove => SetTickHandlers(_onWorldTick, _onWorldTickFrame - value);
        }

        // The library keeps raw ticks only for a game that wants them.
        void SetTickHandlers(Action<string>? text, Action<AsobiWireFrame>? frame)
        {
            if (!_session.IsDisposed) Set(Switch.RawTicks, text != null || frame != null);
            (_onWorldTick, _onWorldTickFrame) = (text, frame);
        }

        void HandleRawTick(tickwire_event* e)
        {
            var tick = Value.Of(e->payload);
            var isText = e->payload->raw.len > 0 && e->payload->raw.ptr[0] == '{';
            if (_onWorldTickFrame != null && (!isText || Status.BinaryWire))
            {
                _session.Raise(_onWorldTickFrame, AsobiWireFrame.Read(tick));
            }
            else if (_onWorldTick != null)
            {
                _session.Raise(_onWorldTick, isText ? Reply.Envelope(e) : Reply.Envelope(e->name, tick.ToJson()));
            }
        }

        internal void HandleMessage(tickwire_event* e)
        {
            var type = Names.Of(e->name);
            foreach (var handler in _messageHandlers.Of(OnMessage))
            {
                try { if (!_session.IsDisposed) handler(type, Value.Of(e->payload)); }
                catch (Exception exception) { Engine.Report(exception); }
            }

            var (hasOwnEvent, handlers) = EventOf(type);
            if (handlers != null) _session.Raise(handlers, Reply.Envelope(e));
            if (hasOwnEvent) return;
            var others = type.StartsWith("match.", StringComparison.Ordinal) ? OnMatchEvent
                : type.StartsWith("world.", StringComparison.Ordinal) ? OnWorldEvent
                : null;
            if (others != null) _session.Raise(others, type.Substring(type.IndexOf('.') + 1), Reply.Envelope(e));
        }

        (bool exists, Action<string>? handlers) EventOf(string type) => type switch
        {
            "error" => (true, OnError),
            "session.heartbeat" => (true, OnHeartbeat),
            "match.state" => (true, OnMatchState),
            "match.matched" or "matchmaker.matched" => (true, OnMatchmakerMatched),
            "match.joined" => (true, OnMatchJoined),
            "match.left" => (true, OnMatchLeft),
            "match.finished" => (true, OnMatchFinished),
            "match.matchmaker_expired" => (true, OnMatchmakerExpired),
            "match.matchmaker_failed" => (true, OnMatchmakerFailed),
            "match.vote_start" => (true, OnVoteStart),
            "match.vote_tally" => (true, OnVoteTally),
            "match.vote_result" => (true, OnVoteResult),
            "match.vote_vetoed" => (true, OnVoteVetoed),
            "matchmaker.queued" => (true, OnMatchmakerQueued),
            "matchmaker.removed" => (true, OnMatchmakerRemoved),
            "chat.joined" => (true, OnChatJoined),
            "chat.left" => (true, OnChatLeft),
            "chat.message" => (true, OnChatMessage),
            "dm.sent" => (true, OnDmSent),
            "dm.message" => (true, OnDmMessage),
            "presence.updated" => (true, OnPresenceUpdated),
            "notification.new" => (true, OnNotification),
            "module.message" => (true, OnGameMessage),
            "module.error" => (true, OnGameError),
            "module.event" => (true, OnModuleEvent),
            "vote.cast_ok" => (true, OnVoteCastOk),
            "vote.veto_ok" => (true, OnVoteVetoOk),
            "world.terrain" => (true, OnWorldTerrain),
            "world.list" => (true, OnWorldList),
            "world.joined" => (true, OnWorldJoined),
            "world.left" => (true, OnWorldLeft),
            "world.phase_changed" => (true, OnWorldPhaseChanged),
            "world.finished" => (true, OnWorldFinished),
            _ => (false, null),
        };
    }
}
