#nullable enable
using System;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    /// <summary>The WebSocket session and the datagram plane.</summary>
    public sealed unsafe partial class AsobiRealtime : IDisposable
    {
        Task? _connecting;
        string? _lostTo;
        bool _leaving, _reconnecting, _binaryWire, _datagram, _udpInput;

        internal AsobiRealtime(Session session)
        {
            _session = session;
            Entities = new AsobiEntities(session);
            Motion = new AsobiMotion(session, Entities);
        }

        /// <summary>The entities of the world or match, merged from every tick and pose.</summary>
        public AsobiEntities Entities { get; }

        /// <summary>Where to draw them: smoothing, prediction and the clock.</summary>
        public AsobiMotion Motion { get; }

        /// <summary>The session and the plane, as of this frame.</summary>
        public AsobiStatus Status
        {
            get
            {
                var status = new tickwire_asobi_status { size = (uint)sizeof(tickwire_asobi_status) };
                _session.Check(tickwire_asobi_get_status(_session.Pointer, &status));
                return new AsobiStatus(status);
            }
        }

        public bool IsConnected => State == ConnectionState.Connected;

        ConnectionState State => _leaving || _session.IsDisposed ? ConnectionState.Disconnected : Status.Connection;

        /// <summary>The wire that the server granted: json or binary.</summary>
        public string Wire => IsConnected && Status.BinaryWire ? "binary" : "json";

        /// <summary>Whether a lost connection is restored, with the player's world, match and chat channels.</summary>
        public bool AutoReconnect { get; set; } = true;

        /// <summary>Asks for binary ticks, from the next connection on.</summary>
        public bool RequestBinaryWire
        {
            get => _binaryWire;
            set => _binaryWire = Set(Switch.BinaryWire, value);
        }

        /// <summary>Asks for positions over UDP, and so for the binary wire too. Set it before connecting.</summary>
        public bool RequestDatagram
        {
            get => _datagram;
            set => _datagram = Set(Switch.Datagram, value);
        }

        /// <summary>Sends world input over UDP while the plane is active.</summary>
        public bool UdpInput
        {
            get => _udpInput;
            set => _udpInput = Set(Switch.UdpInput, value);
        }

        bool Set(Switch setting, bool on)
        {
            // A replay refuses this, and plays with the settings that it was recorded with.
            _session.Accepted(tickwire_asobi_set(_session.Pointer, (uint)setting, Flag.Of(on)));
            return on;
        }

        /// <summary>A connect succeeded. A reconnect raises <see cref="OnReconnected"/> instead.</summary>
        public event Action? OnConnected;

        /// <summary>The connection has ended for good, for this reason.</summary>
        public event Action<string>? OnDisconnected;

        /// <summary>The connection was lost. Gives the number of the next attempt, and of the last.</summary>
        public event Action<int, int>? OnReconnecting;

        /// <summary>The connection is back, and so is the player: there is no need to join again.</summary>
        public event Action? OnReconnected;

        /// <summary>Reconnecting has been given up. <see cref="OnDisconnected"/> comes just before.</summary>
        public event Action? OnReconnectFailed;

        /// <summary>The server did not take the player back into the world or match.</summary>
        public event Action<AsobiException>? OnRejoinFailed;

        /// <summary>The datagram plane changed state. <see cref="Status"/> explains the reason.</summary>
        public event Action<PlaneState, PlaneReason>? OnPlane;

        /// <summary>World input now goes by UDP, or does not, for this reason.</summary>
        public event Action<bool, string>? OnInputCarrier;

        /// <summary>This many messages were dropped, because the queue filled while no frames ran.</summary>
        public event Action<long>? OnMessagesDropped;

        /// <summary>
        /// This many inputs were refused, because the server takes no more than 60 messages a second.
        /// </summary>
        public event Action<long>? OnInputsRefused;

        /// <summary>This many frames or datagrams could not be used.</summary>
        public event Action<long>? OnMalformed;

        /// <summary>Opens the session, unless it is open. It may follow a sign-in that is still under way.</summary>
        public Task ConnectAsync()
        {
            uint request;
            var code = tickwire_asobi_connect(_session.Pointer, &request);
            if (code == 0) return _connecting = _session.Await(request);
            var refusal = _session.Refusal(code);
            if (!_leaving && _connecting is { IsCompleted: false }) return _connecting;
            return State == ConnectionState.Disconnected ? Task.FromException(refusal) : Task.CompletedTask;
        }

        public Task DisconnectAsync()
        {
            Dispose();
            return Task.CompletedTask;
        }

        /// <summary>Closes the session. The client's REST calls go on working.</summary>
        public void Dispose()
        {
            if (_session.IsDisposed) return;
            _session.Accepted(tickwire_asobi_disconnect(_session.Pointer));
            (_leaving, _reconnecting) = (true, false);
        }

        public Task<string> CastVoteAsync(string voteId, string[] optionIds) =>
            _session.Envelope(Route.Socket, "vote.cast",
                new Payload().Put("vote_id", voteId).Put("option_id", optionIds));

        /// <summary>Asks for a zone's keyframe. The library does so itself when a frame is missing.</summary>
        public Task WorldResyncAsync(long zoneX, long zoneY) =>
            SendAsync("world.resync", new Payload().Add("zone", new[] { zoneX, zoneY }).ToJson());

        internal void HandlePoll()
        {
            _leaving = false;
            Motion.HandlePoll();
        }

        internal void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.Message:
                    HandleMessage(e);
                    break;
                case EventKind.RawTick:
                    HandleRawTick(e);
                    break;
                case EventKind.Ack:
                    HandleAck((long)e->tick, (long)e->number);
                    break;
                case EventKind.Reconcile:
                    Motion.HandleReconcile(e);
                    break;
                case EventKind.Connected:
                    _session.Raise(OnConnected);
                    break;
                case EventKind.Reconnecting when !AutoReconnect:
                    _lostTo = Utf8.Decode(e->failure->message);
                    Dispose();
                    break;
                case EventKind.Reconnecting:
                    _reconnecting = true;
                    _session.Raise(OnReconnecting, (int)e->number, _session.MaxReconnectAttempts);
                    break;
                case EventKind.Reconnected:
                    _reconnecting = false;
                    _session.Raise(OnReconnected);
                    break;
                case EventKind.Disconnected:
                    HandleDisconnected(e->failure);
                    break;
                case EventKind.RejoinFailed:
                    _session.Raise(OnRejoinFailed, Reply.Exception(e->failure));
                    break;
                case EventKind.Plane:
                    _session.Raise(OnPlane, (PlaneState)e->state, (PlaneReason)e->reason);
                    break;
                case EventKind.InputCarrier:
                    _session.Raise(OnInputCarrier, e->state != 0, Utf8.Decode(e->text));
                    break;
                case EventKind.MessagesDropped:
                    _session.RaiseLoss(OnMessagesDropped, e, "messages were dropped: raise MaxQueuedBytes");
                    break;
                case EventKind.InputsRefused:
                    _session.RaiseLoss(OnInputsRefused, e, "inputs were refused: send fewer than 58 messages a second");
                    break;
                case EventKind.Malformed:
                    _session.RaiseLoss(OnMalformed, e, "frames could not be used: " + Utf8.Decode(e->text));
                    break;
            }
        }

        void HandleDisconnected(tickwire_failure* failure)
        {
            var reason = failure == null ? _lostTo ?? "the game disconnected" : Utf8.Decode(failure->message);
            var gaveUp = _reconnecting && failure != null;
            (_lostTo, _reconnecting) = (null, false);
            _session.Raise(OnDisconnected, reason);
            if (gaveUp) _session.Raise(OnReconnectFailed);
        }
    }
}
