#nullable enable
using System;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>Another player. Two are equal when their ids are.</summary>
    public sealed unsafe class RelayPeer
    {
        internal const int KeyBytes = 32;
        static readonly byte[] NoKey = new byte[KeyBytes];

        readonly Link _link;
        byte[] _key = NoKey;

        internal RelayPeer(Link link, string peerId) => (_link, PeerId) = (link, peerId);

        public string PeerId { get; }

        /// <summary>Its Ed25519 key, which is zeroes until it has signed something.</summary>
        public ReadOnlyMemory<byte> PublicKey => _key;

        /// <summary>Anything of the game's own, kept until it is set to null. It is never sent.</summary>
        public object? Meta
        {
            get => _link.PeerMeta.TryGetValue(PeerId, out var meta) ? meta : null;
            set
            {
                if (value == null) _link.PeerMeta.Remove(PeerId);
                else _link.PeerMeta[PeerId] = value;
            }
        }

        public bool IsMuted
        {
            get
            {
                using var text = new Utf8(PeerId);
                byte muted;
                _link.Check(tickwire_freelay_peer_info(_link.Pointer, text.Bytes, text.Length, &muted, null));
                return muted != 0;
            }
        }

        /// <summary>Drops its messages and requests. It still counts as a member.</summary>
        public void Mute() => _link.Mute(PeerId, true);

        public void Unmute() => _link.Mute(PeerId, false);

        internal void LearnKey(ReadOnlySpan<byte> key)
        {
            if (_key == NoKey && !key.SequenceEqual(NoKey)) _key = key.ToArray();
        }

        public override bool Equals(object? other) => other is RelayPeer peer && peer.PeerId == PeerId;

        public override int GetHashCode() => PeerId.GetHashCode();

        public override string ToString() => PeerId;

        public static bool operator ==(RelayPeer? left, RelayPeer? right) => Equals(left, right);

        public static bool operator !=(RelayPeer? left, RelayPeer? right) => !Equals(left, right);
    }
}
