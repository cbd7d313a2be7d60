#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>
    /// A player in a serverless game. Use it on the main thread, where its events and tasks complete. It reads its
    /// settings once, at its first use, and lives until it is disposed, the game quits or the editor reloads scripts.
    /// </summary>
    public unsafe partial class RelayClient : IDisposable
    {
        Link? _link;
        Outcome _opening = new();
        bool _disposed;

        /// <summary>
        /// The brokers to try, in order, such as wss://broker.example.com:8884/mqtt. There is no default.
        /// </summary>
        public IList<string> BrokerUrls { get; set; } = new List<string>();

        /// <summary>The player's identity. With none, the client makes a new one.</summary>
        public RelayProfile? Profile { get; set; }

        /// <summary>The QoS of reliable messages: 1, or 0 for no acknowledgement or resending.</summary>
        public int ReliableQos { get; set; } = 1;

        /// <summary>The STUN and TURN servers for WebRTC. There is none by default.</summary>
        public IList<IceServer> IceServers { get; set; } = new List<IceServer>();

        /// <summary>Whether a new connection may go direct, which shows its peer this machine's addresses.</summary>
        public bool RtcEnabled { get; set; } = true;

        /// <summary><see cref="HandshakeTimeoutMs"/> in seconds.</summary>
        public double HandshakeTimeoutS
        {
            get => HandshakeTimeoutMs / 1000.0;
            set => HandshakeTimeoutMs = checked((uint)Math.Ceiling(value * 1000));
        }

        /// <summary>The first connection to a broker is ready.</summary>
        public event Action? Opened;

        /// <summary>The broker was lost, for this reason. The client is trying again.</summary>
        public event Action<string>? BrokerLost;

        public event Action? Reconnected;

        /// <summary>An attempt to reach a broker failed, for this reason. The client goes on trying.</summary>
        public event Action<string>? ConnectionFailed;

        /// <summary>The client has stopped: it was closed, or every broker refused it for good.</summary>
        public event Action<string>? Closed;

        /// <summary>Accept or reject it, unless <see cref="AutoAcceptPeers"/> has.</summary>
        public event Action<RelayPeerConnection>? PeerConnectionRequested;

        /// <summary>
        /// This many reliable messages were discarded, or given up without an acknowledgement.
        /// </summary>
        public event Action<long>? ReliableDropped;

        /// <summary>This many unreliable messages were not sent.</summary>
        public event Action<long>? UnreliableDropped;

        /// <summary>This many messages are waiting for <see cref="OutboundLimit"/>.</summary>
        public event Action<long>? OutboundThrottled;

        /// <summary>This many incoming messages were dropped, because the queue filled while no frames ran.</summary>
        public event Action<long>? MessagesDropped;

        /// <summary>Another client is online with this client's profile.</summary>
        public event Action? DuplicateIdentity;

        /// <summary>
        /// Gives a peer's id, and why its message is not a Variant. Usually they disagree about <see
        /// cref="RawPayloads"/>.
        /// </summary>
        public event Action<string, string>? Undecodable;

        Link Link => _link ??= _disposed ? throw Handle.Disposed() : new Link(this);

        public Diagnostics Diagnostics => Link.Diagnostics;

        /// <summary>The client's state, as of this frame.</summary>
        public RelayStatus Status => new(NativeStatus());

        /// <summary>The id that others know this player by.</summary>
        public string PeerId
        {
            get
            {
                var status = NativeStatus();
                return Names.Of(Utf8.Terminated(status.me.peer_id));
            }
        }

        tickwire_freelay_status NativeStatus()
        {
            var status = new tickwire_freelay_status { size = (uint)sizeof(tickwire_freelay_status) };
            Link.Check(tickwire_freelay_get_status(Link.Pointer, &status));
            return status;
        }

        /// <summary>Starts connecting, and reconnects for as long as some broker has not refused for good.</summary>
        public void Open() => Link.Check(tickwire_freelay_open(Link.Pointer));

        /// <summary>
        /// Opens, and waits for <see cref="Opened"/>. It fails with <see cref="Closed"/>, and not while it is still
        /// trying.
        /// </summary>
        public Task OpenAsync()
        {
            Open();
            return _opening.Task;
        }

        /// <summary>
        /// Ends every connection and channel, sends what is queued and signs off. It can be opened again.
        /// </summary>
        public void Close()
        {
            if (_link is { IsDisposed: false }) _link.Accepted(tickwire_freelay_close(_link.Pointer));
        }

        /// <summary>
        /// Joins a public channel, now or once the client is connected. Joining it again gives the same object.
        /// </summary>
        public RelayChannel Join(string name)
        {
            using var text = new Utf8(name);
            uint id;
            Link.Check(tickwire_freelay_join(Link.Pointer, text.Bytes, text.Length, &id));
            return Link.Channel(id, name);
        }

        /// <summary>Asks a peer for a private session, or finds the one that is ready or under way.</summary>
        public RelayPeerConnection ConnectPeer(string peerId)
        {
            using var text = new Utf8(peerId);
            uint id;
            Link.Check(tickwire_freelay_connect_peer(Link.Pointer, text.Bytes, text.Length, &id));
            return Link.Connection(id);
        }

        public RelayPeerConnection? GetConnection(string peerId)
        {
            using var text = new Utf8(peerId);
            uint id;
            Link.Check(tickwire_freelay_get_connection(Link.Pointer, text.Bytes, text.Length, &id));
            return id == 0 ? null : Link.Connection(id);
        }

        /// <summary>Drops a peer's messages and requests. It still counts as a member.</summary>
        public void MutePeer(string peerId) => Link.Mute(peerId, true);

        public void UnmutePeer(string peerId) => Link.Mute(peerId, false);

        /// <summary>
        /// Signs off and cancels unfinished tasks. It is safe inside a handler, and no other runs after it.
        /// </summary>
        public void Dispose()
        {
            _disposed = true;
            _link?.Dispose();
        }

        internal void HandleDestroyed() => _opening.Cancel();

        internal void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.Opened:
                    Link.Raise(Opened);
                    _opening.Succeed();
                    break;
                case EventKind.Closed:
                    var (opening, reason) = (_opening, Utf8.Decode(e->text));
                    _opening = new Outcome();
                    Link.Raise(Closed, reason);
                    opening.Fail(reason);
                    break;
                case EventKind.BrokerLost:
                    Link.Raise(BrokerLost, Utf8.Decode(e->text));
                    break;
                case EventKind.Reconnected:
                    Link.Raise(Reconnected);
                    break;
                case EventKind.ConnectionFailed:
                    Link.RaiseOrWarn(ConnectionFailed, e, Utf8.Decode(e->text),
                        "cannot reach a broker: " + Utf8.Decode(e->text));
                    break;
                case EventKind.ConnectionRequested:
                    Link.Raise(PeerConnectionRequested, Link.Connection(e->id, Link.Peer(e)));
                    break;
                case EventKind.ReliableDropped:
                    Link.RaiseLoss(ReliableDropped, e, "reliable messages were dropped");
                    break;
                case EventKind.MessagesDropped:
                    Link.RaiseLoss(MessagesDropped, e, "messages were dropped: raise MaxQueuedBytes");
                    break;
                case EventKind.UnreliableDropped:
                    Link.Raise(UnreliableDropped, (long)e->number);
                    break;
                case EventKind.OutboundThrottled:
                    Link.Raise(OutboundThrottled, (long)e->number);
                    break;
                case EventKind.DuplicateIdentity:
                    Link.Raise(DuplicateIdentity);
                    break;
                case EventKind.Log:
                    Link.Diagnostics.HandleLog(e);
                    break;
                case EventKind.Undecodable:
                    Link.Raise(Undecodable, Names.Of(e->name), Utf8.Decode(e->text));
                    break;
            }
        }
    }
}
