#nullable enable
using System.Collections.Generic;

namespace Tickwire
{
    /// <summary>The live clients, which are polled once a frame.</summary>
    internal static class Pump
    {
        static readonly List<Handle> Handles = new();

        public static void Add(Handle handle) => Handles.Add(handle);

        public static void Run()
        {
            // Handlers add and destroy clients as this goes.
            for (var i = 0; i < Handles.Count; i++) Handles[i].Poll();
            Sweep();
        }

        public static void DisposeAll()
        {
            foreach (var handle in Handles.ToArray()) handle.DisposeNow();
        }

        static void Sweep() => Handles.RemoveAll(handle => handle.IsDestroyed);
    }
}
