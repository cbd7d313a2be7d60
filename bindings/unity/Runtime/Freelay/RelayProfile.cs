#nullable enable
using System;
using Tickwire;
using static Tickwire.Native;

namespace Freelay
{
    /// <summary>A player's identity. Its secret stays in the library, and leaves it only to be saved.</summary>
    public sealed unsafe class RelayProfile
    {
        internal readonly IntPtr Pointer;

        RelayProfile(IntPtr pointer)
        {
            Pointer = pointer;
            tickwire_peer peer;
            tickwire_profile_get_peer(pointer, &peer);
            PeerId = Utf8.DecodeTerminated(peer.peer_id);
            PublicKey = new ReadOnlySpan<byte>(peer.public_key, RelayPeer.KeyBytes).ToArray();
        }

        ~RelayProfile() => tickwire_profile_destroy(Pointer);

        public string PeerId { get; }

        public ReadOnlyMemory<byte> PublicKey { get; }

        public static RelayProfile Generate() =>
            Make((made, error) => tickwire_profile_generate(made, error, Handle.ErrorSize));

        /// <summary>The identity that 32 secret bytes stand for.</summary>
        public static RelayProfile FromSeed(byte[] seed) => Make((made, error) =>
        {
            fixed (byte* bytes = seed)
            {
                return tickwire_profile_from_seed(bytes, (nuint)seed.Length, made, error, Handle.ErrorSize);
            }
        });

        /// <summary>
        /// Reads a file that this library or the Godot addon saved. It blocks while it hashes, and runs on any thread.
        /// </summary>
        /// <exception cref="TickwireException">
        /// Of kind NotFound for a missing file, and Refused for a wrong password.
        /// </exception>
        public static RelayProfile LoadFrom(string path, string password = "") => Make((made, error) =>
        {
            using Utf8 file = new(path), secret = new(password);
            return tickwire_profile_load_from(file.Bytes, file.Length, secret.Bytes, secret.Length, made, error,
                Handle.ErrorSize);
        });

        /// <summary>
        /// Writes a file, whole or not at all. With no password the secret is in the clear. It blocks as loading does.
        /// </summary>
        public void Save(string path, string password = "")
        {
            using Utf8 file = new(path), secret = new(password);
            var error = stackalloc byte[Handle.ErrorSize];
            var code = tickwire_profile_save(Pointer, file.Bytes, file.Length, secret.Bytes, secret.Length, error,
                Handle.ErrorSize);
            GC.KeepAlive(this);
            Handle.Check(code, error);
        }

        delegate int Maker(IntPtr* made, byte* error);

        static RelayProfile Make(Maker make)
        {
            IntPtr made;
            var error = stackalloc byte[Handle.ErrorSize];
            Handle.Check(make(&made, error), error);
            return new RelayProfile(made);
        }
    }
}
