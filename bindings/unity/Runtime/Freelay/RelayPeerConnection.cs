#nullable enable
using System;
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

        /// <summary>It can carry messages.</summary>
        public event Action? Ready;

        public event ConnectionMessageHandler? Message;

        /// <summary>One end is without its broker. Reliable messages wait.</summary>
        public event Action? Interrupted;

        public event Action? Resumed;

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

        /// <summary>Sends reliably, always through the broker.</summary>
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
