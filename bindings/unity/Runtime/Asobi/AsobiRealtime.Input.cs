#nullable enable
using System;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    public sealed unsafe partial class AsobiRealtime
    {
        Handlers<Action<long, long>> _ackHandlers;

        /// <summary>The seq of the last world input that was sent.</summary>
        public long LastInputSeq { get; private set; }

        /// <summary>Gives a tick, and the seq up to which the server had applied the inputs by then.</summary>
        public event Action<long, long>? OnInputAck;

        public event Action<string>? OnWorldAck;

        /// <summary>Sends one world input, a JSON object. With no seq it takes the next number.</summary>
        public Task WorldInputAsync(string inputJson, long? seq = null) => SendJson(inputJson, seq ?? -1);

        /// <summary>Sends one match input, a JSON object.</summary>
        public Task SendMatchInputAsync(string data) => SendJson(data, null);

        /// <summary>
        /// Sends one world input without allocating. Gives false if the player is not in a world just now, or if too
        /// many went in the last second: a queued input would be lag.
        /// </summary>
        public bool TrySendWorldInput(Payload input, long? seq = null) => TrySend(input, seq ?? -1);

        /// <summary>Sends one match input, as <see cref="TrySendWorldInput"/> does.</summary>
        public bool TrySendMatchInput(Payload input) => TrySend(input, null);

        bool TrySend(Payload input, long? worldSeq) => !_session.IsDisposed && _session.Accepted(
            input.Pinned((self: this, worldSeq), (it, payload) => it.self.Send(payload, it.worldSeq)));

        Task SendJson(string json, long? worldSeq)
        {
            if (_session.IsDisposed) return Task.FromException(Handle.Disposed());
            using var text = new Utf8(json);
            var payload = new tickwire_payload { raw = text.Text };
            var code = Send(&payload, worldSeq);
            return code == 0 ? Task.CompletedTask : Task.FromException(_session.Refusal(code));
        }

        /// <summary>An input with no <paramref name="worldSeq"/> is for the match.</summary>
        int Send(tickwire_payload* input, long? worldSeq)
        {
            if (worldSeq is not { } seq) return tickwire_asobi_send_match_input(_session.Pointer, input);
            ulong sent;
            var code = tickwire_asobi_send_world_input(_session.Pointer, input, seq, &sent);
            if (code == 0) LastInputSeq = (long)sent;
            return code;
        }

        void HandleAck(long tick, long seq)
        {
            foreach (var handler in _ackHandlers.Of(OnInputAck))
            {
                try { if (!_session.IsDisposed) handler(tick, seq); }
                catch (Exception exception) { Engine.Report(exception); }
            }
            if (OnWorldAck == null) return;
            var payload = new Payload().Add("tick", tick).Add("seq", seq);
            _session.Raise(OnWorldAck, new Payload().Add("type", "world.ack").Add("payload", payload).ToJson());
        }
    }
}
