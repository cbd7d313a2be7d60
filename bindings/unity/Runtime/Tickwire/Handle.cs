#nullable enable
using System;
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>Owns one native client: its thread, its polls and its end.</summary>
    internal abstract unsafe class Handle
    {
        /// <summary>Room for the message of a call that has no handle to keep it.</summary>
        public const int ErrorSize = 512;

        readonly int _thread = Environment.CurrentManagedThreadId;
        readonly HashSet<EventKind> _warned = new();
        IntPtr _pointer;
        bool _dispatching, _lent;
        volatile bool _disposed;

        protected Handle() => Diagnostics = new Diagnostics(this);

        public Diagnostics Diagnostics { get; }

        public bool IsDisposed => _disposed;

        public bool IsDestroyed => _pointer == IntPtr.Zero;

        /// <summary>The native client, for one call.</summary>
        public IntPtr Pointer
        {
            get
            {
                if (_disposed) throw Disposed();
                if (Environment.CurrentManagedThreadId == _thread) return _pointer;
                throw new InvalidOperationException(
                    "use the client on Unity's main thread: await it without ConfigureAwait(false) or Task.Run");
            }
        }

        /// <summary>The native client, for a call whose result the game may hold until the next frame.</summary>
        public IntPtr Lender
        {
            get
            {
                var pointer = Pointer;
                _lent = true;
                return pointer;
            }
        }

        public static ObjectDisposedException Disposed() => new(null, "the client has been disposed");

        protected void Own(IntPtr pointer)
        {
            _pointer = pointer;
            Pump.Add(this);
        }

        protected abstract int NativePoll(IntPtr pointer, tickwire_batch* batch);

        protected abstract tickwire_text NativeLastError(IntPtr pointer);

        public abstract int NativeStats(tickwire_stats* stats);

        public abstract int NativeSetLogLevel(uint level);

        public abstract int NativeSimulateLink(tickwire_link_conditions* conditions);

        /// <summary>Frees the native client, and cancels what waits for it.</summary>
        protected abstract void Destroy(IntPtr pointer);

        protected abstract void Dispatch(tickwire_event* e);

        public string LastError => Utf8.Decode(NativeLastError(_pointer));

        public void Check(int code)
        {
            if (code != 0) throw new TickwireException((ErrorKind)code, LastError);
        }

        /// <summary>Checks a call whose refusal for a passing reason is an ordinary false.</summary>
        public bool Accepted(int code)
        {
            if ((ErrorKind)code is ErrorKind.RateLimited or ErrorKind.InvalidState or ErrorKind.NotFound) return false;
            Check(code);
            return true;
        }

        /// <summary>Checks a call that wrote its message to a buffer.</summary>
        public static void Check(int code, byte* error)
        {
            if (code != 0) throw new TickwireException((ErrorKind)code, Utf8.DecodeTerminated(error));
        }

        public void Poll()
        {
            if (_dispatching) return;
            if (!_disposed) DispatchBatch();
            if (_disposed) DisposeNow();
        }

        void DispatchBatch()
        {
            tickwire_batch batch;
            var code = NativePoll(_pointer, &batch);
            if (code != 0)
            {
                Engine.Report(new TickwireException((ErrorKind)code, LastError));
                _disposed = true;
                return;
            }
            (_dispatching, _lent) = (true, false);
            for (nuint i = 0; i < batch.event_count && !_disposed; i++)
            {
                try { Dispatch(batch.events + i); }
                catch (Exception exception) { Engine.Report(exception); }
            }
            _dispatching = false;
        }

        /// <summary>
        /// Ends the client for the game at once. Memory that it may still read is freed at the next poll.
        /// </summary>
        public void Dispose()
        {
            _disposed = true;
            if (!_lent && Environment.CurrentManagedThreadId == _thread) DisposeNow();
        }

        public void DisposeNow()
        {
            _disposed = true;
            if (_dispatching || IsDestroyed) return;
            var pointer = _pointer;
            _pointer = IntPtr.Zero;
            try { Destroy(pointer); }
            catch (Exception exception) { Engine.Report(exception); }
        }

        // Each handler is called by itself, so that one that throws takes nothing from the others.

        public void Raise(Action? handlers) => Raise(handlers, 0, 0, (h, _, _) => h());

        public void Raise<A>(Action<A>? handlers, A a) => Raise(handlers, a, 0, (h, first, _) => h(first));

        public void Raise<A, B>(Action<A, B>? handlers, A a, B b) =>
            Raise(handlers, a, b, (h, first, second) => h(first, second));

        void Raise<H, A, B>(H? handlers, A a, B b, Action<H, A, B> call) where H : Delegate
        {
            if (handlers == null) return;
            foreach (var handler in handlers.GetInvocationList())
            {
                try { if (!_disposed) call((H)handler, a, b); }
                catch (Exception exception) { Engine.Report(exception); }
            }
        }

        /// <summary>Raises bad news. With no handler, the first of its kind goes to the console.</summary>
        public void RaiseOrWarn<A>(Action<A>? handlers, tickwire_event* e, A a, string warning)
        {
            if (handlers == null && _warned.Add(e->kind)) Engine.Warn(warning);
            Raise(handlers, a);
        }

        public void RaiseLoss(Action<long>? handlers, tickwire_event* e, string what) =>
            RaiseOrWarn(handlers, e, (long)e->number, $"{e->number} {what}");
    }

    /// <summary>
    /// The handlers of an event that comes every frame, kept as an array so that raising it allocates nothing.
    /// </summary>
    internal struct Handlers<T> where T : Delegate
    {
        T? _combined;
        T[]? _each;

        public T[] Of(T? combined) => ReferenceEquals(combined, _combined) && _each != null ? _each : Split(combined);

        T[] Split(T? combined)
        {
            _combined = combined;
            return _each = Array.ConvertAll(combined?.GetInvocationList() ?? Array.Empty<Delegate>(), one => (T)one);
        }
    }
}
