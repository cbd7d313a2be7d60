#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>Takes a channel's message, which is lent for the call.</summary>
    public delegate void ChannelMessageHandler(RelayPeer peer, Value data);

    /// <summary>What messages are sent to: a channel or a connection.</summary>
    public abstract class RelayRoute
    {
        private protected readonly Link Link;
        private protected readonly uint Id;

        private protected RelayRoute(Link link, uint id) => (Link, Id) = (link, id);

        /// <summary>Why it ended, once it has.</summary>
        public CloseReason? CloseReason { get; private protected set; }

        /// <summary>
        /// Sends null, a number, a bool, a string, a byte[], a <see cref="Payload"/>, a <see cref="GodotValue"/>, or a
        /// dictionary or list of these. True means taken, not delivered. False means that it is not open, or that too
        /// much is waiting: try again later.
        /// </summary>
        public bool Send(object? data, bool reliable = true) => Link.Send(Id, Link.Outgoing.Load(data), reliable);

        /// <summary>Sends a lent value as it came.</summary>
        public bool Send(Value data, bool reliable = true) => Link.Send(Id, Link.Outgoing.Load(data), reliable);

        public bool SendBytes(ReadOnlySpan<byte> data, bool reliable = true) =>
            Link.Send(Id, Link.Outgoing.LoadBytes(data), reliable);
    }

    /// <summary>A public channel. Its messages are signed, and not secret.</summary>
    public sealed unsafe class RelayChannel : RelayRoute
    {
        internal readonly Outcome Joining = new();
        Handlers<ChannelMessageHandler> _messageHandlers;

        internal RelayChannel(Link link, uint id, string name) : base(link, id) => Name = name;

        public string Name { get; }

        /// <summary>Its messages now arrive.</summary>
        public event Action? Joined;

        /// <summary>It has ended, for this reason.</summary>
        public event Action<string>? Left;

        public event ChannelMessageHandler? Message;
        public event Action<RelayPeer>? PeerJoined;
        public event Action<RelayPeer>? PeerLeft;

        public bool IsJoined => Info().joined != 0;

        /// <summary>A new list of the other members, in the order they came.</summary>
        public IReadOnlyList<RelayPeer> Peers
        {
            get
            {
                var info = Info();
                var peers = new RelayPeer[(int)info.peer_count];
                for (var i = 0; i < peers.Length; i++) peers[i] = Link.Peer(info.peers + i);
                return peers;
            }
        }

        /// <summary>
        /// Waits for <see cref="Joined"/>, unless it has come. It fails if <see cref="Left"/> comes first.
        /// </summary>
        public Task JoinedAsync() => Joining.Task;

        /// <summary>Leaves. What was sent still goes out.</summary>
        public void Leave()
        {
            if (!Link.IsDisposed) Link.Accepted(tickwire_freelay_leave(Link.Pointer, Id));
        }

        tickwire_channel_info Info()
        {
            var info = new tickwire_channel_info { size = (uint)sizeof(tickwire_channel_info) };
            return !Link.IsDisposed && Link.Accepted(tickwire_freelay_channel_info(Link.Pointer, Id, &info))
                ? info
                : default;
        }

        internal void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.ChannelMessage:
                    var peer = Link.Peer(e);
                    foreach (var handler in _messageHandlers.Of(Message))
                    {
                        try { if (!Link.IsDisposed) handler(peer, Value.Of(e->payload)); }
                        catch (Exception exception) { Engine.Report(exception); }
                    }
                    break;
                case EventKind.PeerJoined:
                    Link.Raise(PeerJoined, Link.Peer(e));
                    break;
                case EventKind.PeerLeft:
                    Link.Raise(PeerLeft, Link.Peer(e));
                    break;
                case EventKind.ChannelJoined:
                    Link.Raise(Joined);
                    Joining.Succeed();
                    break;
                case EventKind.ChannelLeft:
                    Link.Forget(Id);
                    CloseReason = (CloseReason)e->reason;
                    Link.Raise(Left, Utf8.Decode(e->text));
                    Joining.Fail(Utf8.Decode(e->text));
                    break;
            }
        }
    }
}
