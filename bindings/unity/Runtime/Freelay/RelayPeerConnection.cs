#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>Takes a connection's message, which is lent for the call.</summary>
    public delegate void ConnectionMessageHandler(Value data);

    /// <summary>A private, encrypted session with one peer.</summary>
    public sealed unsafe class RelayPeerConnection : RelayRoute
    {
        internal readonly Outcome Readying = new();
        Handlers<ConnectionMessageHandler> _messageHandlers;
        IceServer[]? _iceServers;
        long _abandoned;

        internal RelayPeerConnection(Link link, uint id, RelayPeer? peer) : base(link, id)
        {
            var info = Info();
            Peer = peer ?? link.Peer(&info.peer);
        }

        public RelayPeer Peer { get; private set; }

        /// <summary>How far it is, or null once it has closed.</summary>
        public SessionState? State => Info() is { state: not 0 } info ? info.state : null;

        /// <summary>The last sign of life from the peer, on the clock of <see cref="RelayStatus.NowMsec"/>.</summary>
        public ulong LastReceivedMsec => Info().last_received_msec;

        /// <summary>What carries its messages.</summary>
        public Transport Transport => Info().transport;

        /// <summary>With a Tickwire peer, reliable messages arrive exactly once, and may hold 16 MiB.</summary>
        public PeerKind PeerKind => Info().peer_kind;

        /// <summary>
        /// How many reliable messages a Tickwire peer has yet to acknowledge, or in <see cref="Closed"/>, never did.
        /// </summary>
        public long Unacknowledged => _abandoned + (long)Info().unacknowledged;

        /// <summary>Whether it may go direct. Turning this off ends the direct link.</summary>
        public bool RtcEnabled
        {
            get => Info().rtc_enabled != 0;
            set => Link.Accepted(tickwire_freelay_set_rtc_enabled(Link.Pointer, Id, Flag.Of(value)));
        }

        /// <summary>The STUN and TURN servers for its next attempts. At first they are the client's.</summary>
        public IReadOnlyList<IceServer> RtcIceServers
        {
            get => _iceServers ?? Link.IceServers;
            set
            {
                using var texts = new Texts();
                fixed (tickwire_ice_server* servers = value.Select(server => server.ToNative(texts)).ToArray())
                {
                    Link.Accepted(tickwire_freelay_set_rtc_ice_servers(Link.Pointer, Id, servers, (nuint)value.Count));
                }
                _iceServers = value.ToArray();
            }
        }

        /// <summary>It can carry messages.</summary>
        public event Action? Ready;

        public event ConnectionMessageHandler? Message;

        /// <summary>One end is without its broker, and there is no direct link. Reliable messages wait.</summary>
        public event Action? Interrupted;

        public event Action? Resumed;

        /// <summary>Gives the new transport, and how it went direct or why it fell back.</summary>
        public event Action<Transport, string>? TransportChanged;

        /// <summary>It did not go direct, for this reason, and carries on by the relay.</summary>
        public event Action<string>? UpgradeFailed;

        /// <summary>It has ended, or never became ready, for this reason.</summary>
        public event Action<string>? Closed;

        /// <summary>
        /// Waits for <see cref="Ready"/>, unless it has come. It fails if <see cref="Closed"/> comes first.
        /// </summary>
        public Task ReadyAsync() => Readying.Task;

        /// <summary>Accepts a request. It does nothing once the request has timed out.</summary>
        public void Accept() => Link.Accepted(tickwire_freelay_accept(Link.Pointer, Id));

        public void Reject() => Link.Accepted(tickwire_freelay_reject(Link.Pointer, Id));

        /// <summary>Closes it, after what was sent on it.</summary>
        public void Close()
        {
            if (!Link.IsDisposed) Link.Accepted(tickwire_freelay_close_connection(Link.Pointer, Id));
        }

        /// <summary>
        /// Asks for a direct WebRTC link, now or once it is ready, and for a new one whenever that is lost.
        /// </summary>
        public void UpgradeToRtc() => Link.Accepted(tickwire_freelay_upgrade_to_rtc(Link.Pointer, Id));

        /// <summary>Sends reliably, through the broker even if it is direct.</summary>
        public bool SendRelay(object? data) => !Link.IsDisposed && Link.Accepted(Link.Outgoing.Load(data).Pinned(
            this, (self, payload) => tickwire_freelay_send_relay(self.Link.Pointer, self.Id, payload)));

        tickwire_connection_info Info()
        {
            var info = new tickwire_connection_info { size = (uint)sizeof(tickwire_connection_info) };
            return !Link.IsDisposed && Link.Accepted(tickwire_freelay_connection_info(Link.Pointer, Id, &info))
                ? info
                : default;
        }

        internal void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.ConnectionMessage:
                    foreach (var handler in _messageHandlers.Of(Message))
                    {
                        try { if (!Link.IsDisposed) handler(Value.Of(e->payload)); }
                        catch (Exception exception) { Engine.Report(exception); }
                    }
                    break;
                case EventKind.ConnectionReady:
                    Peer = Link.Peer(e);
                    Link.Raise(Ready);
                    Readying.Succeed();
                    break;
                case EventKind.ConnectionInterrupted:
                    Link.Raise(Interrupted);
                    break;
                case EventKind.ConnectionResumed:
                    Link.Raise(Resumed);
                    break;
                case EventKind.TransportChanged:
                    Link.Raise(TransportChanged, (Transport)e->state, Utf8.Decode(e->text));
                    break;
                case EventKind.UpgradeFailed:
                    Link.RaiseOrWarn(UpgradeFailed, e, Utf8.Decode(e->text),
                        "a connection stays on the relay: " + Utf8.Decode(e->text));
                    break;
                case EventKind.ReliableDropped:
                    _abandoned = (long)e->number;
                    Link.DispatchToClient(e);
                    break;
                case EventKind.ConnectionClosed:
                    Link.Forget(Id);
                    CloseReason = (CloseReason)e->reason;
                    Link.Raise(Closed, Utf8.Decode(e->text));
                    Readying.Fail(Utf8.Decode(e->text));
                    break;
            }
        }
    }
}
