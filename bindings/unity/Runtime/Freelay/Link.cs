#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>The native Freelay client, and the objects that stand for its ids.</summary>
    internal sealed unsafe class Link : Handle
    {
        // Anyone can sign a message with a new identity, so the objects for peers are only a cache.
        const int MaxCachedPeers = 4096;

        readonly RelayClient _client;
        readonly Dictionary<uint, RelayChannel> _channels = new();
        readonly Dictionary<uint, RelayPeerConnection> _connections = new();
        readonly Dictionary<string, RelayPeer> _peers = new();

        public readonly Dictionary<string, object> PeerMeta = new();

        /// <summary>What a message is put together in.</summary>
        public readonly Payload Outgoing = new();

        /// <summary>The servers that a new connection starts with.</summary>
        public readonly IceServer[] IceServers;

        public Link(RelayClient client)
        {
            _client = client;
            Engine.Attach();
            using var texts = new Texts();
            var config = client.ToNative(texts);
            config.reliable_qos = client.ReliableQos == 0 ? -1 : client.ReliableQos;
            config.profile = client.Profile?.Pointer ?? IntPtr.Zero;
            config.broker_url_count = (nuint)client.BrokerUrls.Count;
            config.no_rtc = Flag.Of(!client.RtcEnabled);
            IceServers = client.IceServers.ToArray();
            config.ice_server_count = (nuint)IceServers.Length;
            IntPtr pointer;
            var error = stackalloc byte[ErrorSize];
            fixed (tickwire_text* urls = client.BrokerUrls.Select(texts.Add).ToArray())
            fixed (tickwire_ice_server* servers = IceServers.Select(server => server.ToNative(texts)).ToArray())
            {
                config.broker_urls = urls;
                config.ice_servers = servers;
                Check(tickwire_freelay_create(&config, &pointer, error, ErrorSize), error);
            }
            GC.KeepAlive(client.Profile);
            Own(pointer);
        }

        public RelayChannel Channel(uint id, string name) =>
            _channels.TryGetValue(id, out var known) ? known : _channels[id] = new RelayChannel(this, id, name);

        public RelayPeerConnection Connection(uint id, RelayPeer? peer = null) =>
            _connections.TryGetValue(id, out var known)
                ? known
                : _connections[id] = new RelayPeerConnection(this, id, peer);

        public RelayPeer Peer(tickwire_event* e) => Peer(e->name, Utf8.Span(e->text));

        public RelayPeer Peer(tickwire_peer* peer) =>
            Peer(Utf8.Terminated(peer->peer_id), new ReadOnlySpan<byte>(peer->public_key, RelayPeer.KeyBytes));

        RelayPeer Peer(tickwire_text peerId, ReadOnlySpan<byte> key)
        {
            var id = Names.Of(peerId);
            if (!_peers.TryGetValue(id, out var peer))
            {
                if (_peers.Count == MaxCachedPeers) _peers.Clear();
                peer = _peers[id] = new RelayPeer(this, id);
            }
            peer.LearnKey(key);
            return peer;
        }

        public void Mute(string peerId, bool muted)
        {
            using var text = new Utf8(peerId);
            Check(tickwire_freelay_mute_peer(Pointer, text.Bytes, text.Length, Flag.Of(muted)));
        }

        public bool Send(uint id, Payload data, bool reliable) => !IsDisposed && Accepted(data.Pinned(
            (link: this, id, reliable),
            (it, payload) => tickwire_freelay_send(it.link.Pointer, it.id, payload, Flag.Of(it.reliable))));

        protected override int NativePoll(IntPtr pointer, tickwire_batch* batch) =>
            tickwire_freelay_poll(pointer, batch);

        protected override tickwire_text NativeLastError(IntPtr pointer) => tickwire_freelay_last_error(pointer);

        public override int NativeStats(tickwire_stats* stats) => tickwire_freelay_get_stats(Pointer, stats);

        public override int NativeSetLogLevel(uint level) => tickwire_freelay_set_log_level(Pointer, level);

        public override int NativeSimulateLink(tickwire_link_conditions* link) =>
            tickwire_freelay_simulate_link(Pointer, link);

        protected override void Dispatch(tickwire_event* e)
        {
            // Channels and connections share one space of ids, and the client's own events have none.
            if (e->id == 0 || e->kind is EventKind.ConnectionRequested or EventKind.Undecodable) _client.Dispatch(e);
            else if (_channels.TryGetValue(e->id, out var channel)) channel.Dispatch(e);
            else if (_connections.TryGetValue(e->id, out var connection)) connection.Dispatch(e);
        }

        public void DispatchToClient(tickwire_event* e) => _client.Dispatch(e);

        public void Forget(uint id)
        {
            _channels.Remove(id);
            _connections.Remove(id);
        }

        protected override void Destroy(IntPtr pointer)
        {
            tickwire_freelay_destroy(pointer);
            _client.HandleDestroyed();
            foreach (var channel in _channels.Values) channel.Joining.Cancel();
            foreach (var connection in _connections.Values) connection.Readying.Cancel();
        }
    }
}
