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
            var anyDestroyed = false;
            for (var i = 0; i < Handles.Count; i++)
            {
                var handle = Handles[i];
                handle.Poll();
                anyDestroyed |= handle.IsDestroyed;
            }
            if (anyDestroyed) Sweep();
        }

        public static void DisposeAll()
        {
            foreach (var handle in Handles.ToArray()) handle.DisposeNow();
        }

        static void Sweep() => Handles.RemoveAll(handle => handle.IsDestroyed);
    }
}
