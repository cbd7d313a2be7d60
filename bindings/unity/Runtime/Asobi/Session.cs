#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Tickwire;
using static Tickwire.Native;

namespace Asobi
{
    /// <summary>How a request travels, which decides the exception that its failure becomes.</summary>
    internal enum Route { Rest, Socket }

    /// <summary>The native Asobi client, and the tasks that wait for its results.</summary>
    internal sealed unsafe class Session : Handle
    {
        delegate T Finish<out T>(tickwire_event* result);

        /// <summary>Ends a task with its result, or cancels it for null.</summary>
        delegate void Pending(tickwire_event* result);

        readonly Dictionary<uint, Pending> _pending = new();
        bool _groupsUpdates;

        public readonly AsobiConfig Config;
        public readonly Tokens Tokens;
        public readonly int MaxReconnectAttempts;
        public readonly FieldNames FieldNames = new();

        /// <summary>Whose events it raises. It is set before the first poll.</summary>
        public AsobiClient Client = null!;

        AsobiRealtime Realtime => Client.Realtime;

        public Session(AsobiConfig config)
        {
            Config = config ?? throw new ArgumentNullException(nameof(config));
            Engine.Attach();
            Tokens = new Tokens(this);
            MaxReconnectAttempts = config.ReconnectAttempts == 0
                ? AsobiReconnectPolicy.MaxAttempts
                : config.ReconnectAttempts;

            using var texts = new Texts();
            var native = config.ToNative(texts);
            native.url = texts.Add(config.BaseUrl);
            native.reconnect_attempts = MaxReconnectAttempts;
            IntPtr pointer;
            var error = stackalloc byte[ErrorSize];
            Check(tickwire_asobi_create(&native, &pointer, error, ErrorSize), error);
            Own(pointer);
            Tokens.Restore();
        }

        public Task<T> Call<T>(Route route, string operation, Payload arguments, Reader<T> read) =>
            Start(route, operation, arguments, result => read(Value.Of(result->payload)));

        /// <summary>Gives the whole reply as JSON text.</summary>
        public Task<string> Envelope(Route route, string operation, Payload arguments) =>
            Start(route, operation, arguments, result => Reply.Envelope(result));

        /// <summary>Gives the reply's payload as JSON text.</summary>
        public Task<string> Json(Route route, string operation, Payload arguments) =>
            Start(route, operation, arguments, result => Reply.Raw(result->payload));

        public Task Send(Route route, string operation, Payload arguments) =>
            Start(route, operation, arguments, _ => "");

        Task<T> Start<T>(Route route, string operation, Payload arguments, Finish<T> finish)
        {
            // Not thrown, since a script's OnDestroy runs after a quit has disposed the client.
            if (IsDisposed) return Task.FromException<T>(Disposed());
            var (code, request) = arguments.Pinned(operation, (name, payload) =>
            {
                using var text = new Utf8(name);
                uint id;
                return (tickwire_asobi_call(Pointer, text.Bytes, text.Length, payload, &id), id);
            });
            return code == 0 ? Await(route, request, finish) : Task.FromException<T>(Refusal(code));
        }

        /// <summary>The task of a request whose reply says nothing.</summary>
        public Task Await(uint request) => Await(Route.Socket, request, _ => "");

        Task<T> Await<T>(Route route, uint request, Finish<T> finish)
        {
            var source = new TaskCompletionSource<T>();
            _pending[request] = result =>
            {
                if (result == null) source.SetCanceled();
                else if (result->failure != null) source.SetException(Reply.Exception(route, result));
                else
                {
                    try { source.SetResult(finish(result)); }
                    catch (Exception exception) { source.TrySetException(exception); }
                }
            };
            return source.Task;
        }

        /// <summary>The exception for a call that the library refused.</summary>
        public AsobiException Refusal(int code) => new((ErrorKind)code, -1, LastError, null);

        protected override int NativePoll(IntPtr pointer, tickwire_batch* batch)
        {
            // An event for each entity is most of a poll's work, so there is none unless it is handled.
            if (_groupsUpdates == Realtime.Entities.HandlesUpdates)
            {
                _groupsUpdates = !_groupsUpdates;
                tickwire_asobi_group_updates(pointer, Flag.Of(_groupsUpdates));
            }
            var code = tickwire_asobi_poll(pointer, batch);
            FieldNames.Extend(batch);
            Realtime.HandlePoll();
            return code;
        }

        protected override tickwire_text NativeLastError(IntPtr pointer) => tickwire_asobi_last_error(pointer);

        public override int NativeStats(tickwire_stats* stats) => tickwire_asobi_get_stats(Pointer, stats);

        public override int NativeSetLogLevel(uint level) => tickwire_asobi_set_log_level(Pointer, level);

        public override int NativeSimulateLink(tickwire_link_conditions* link) =>
            tickwire_asobi_simulate_link(Pointer, link);

        protected override void Dispatch(tickwire_event* e)
        {
            switch (e->kind)
            {
                case EventKind.EntityAdded:
                case EventKind.EntityUpdated:
                case EventKind.EntityRemoved:
                case EventKind.Tick:
                    Realtime.Entities.Dispatch(e);
                    break;
                case EventKind.Result:
                    if (_pending.Remove(e->id, out var pending)) pending(e);
                    if (e->name.len != 0) Realtime.HandleMessage(e);
                    break;
                case EventKind.Log:
                    Diagnostics.HandleLog(e);
                    break;
                default:
                    Client.Dispatch(e);
                    Realtime.Dispatch(e);
                    break;
            }
        }

        protected override void Destroy(IntPtr pointer)
        {
            try
            {
                // A token that was replaced since the last frame is spent, so the new one must be saved.
                tickwire_batch unread;
                if (tickwire_asobi_poll(pointer, &unread) == 0) Tokens.Sync(pointer);
            }
            finally
            {
                tickwire_asobi_destroy(pointer);
                foreach (var pending in _pending.Values) pending(null);
                _pending.Clear();
            }
        }
    }
}
