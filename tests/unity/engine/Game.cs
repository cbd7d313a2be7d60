using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;
using UnityEngine;
using UnityEngine.LowLevel;
using UnityEngine.PlayerLoop;

namespace StandIn
{
    /// <summary>What the engine would do by itself, for a test to do by hand.</summary>
    public static class Game
    {
        public static readonly List<Exception> Exceptions = new();
        public static readonly List<string> Warnings = new(), Logs = new();
        public static readonly List<GameObject> Scene = new();
        public static Dictionary<string, string> SavedPrefs = new();
        public static bool IsPlaying;
        public static float Horizontal;

        /// <summary>The Update of every script.</summary>
        public static Action? Scripts;

        internal static PlayerLoopSystem Loop;
        static readonly ConcurrentQueue<(SendOrPostCallback, object?)> Posted = new();
        static int _mainThread;

        /// <summary>Begins a game on this thread, with nothing saved and Unity's own player loop.</summary>
        public static void Start()
        {
            (_mainThread, IsPlaying, Horizontal, Scripts) = (Environment.CurrentManagedThreadId, true, 0, null);
            SynchronizationContext.SetSynchronizationContext(new MainThreadContext());
            Exceptions.Clear();
            Warnings.Clear();
            Logs.Clear();
            Scene.Clear();
            PlayerPrefs.Unsaved.Clear();
            PlayerPrefs.Save();
            var scripts = Phase(typeof(Update.ScriptRunBehaviourUpdate));
            scripts.updateDelegate = () => Scripts?.Invoke();
            Loop = Phase(null, Phase(typeof(EarlyUpdate)), Phase(typeof(Update), scripts));
        }

        static PlayerLoopSystem Phase(Type? type, params PlayerLoopSystem[] inner) =>
            new() { type = type, subSystemList = inner };

        public static void Frame()
        {
            if (IsPlaying) Run(Loop);
            UnityEditor.EditorApplication.update?.Invoke();
            while (Posted.TryDequeue(out var work))
            {
                try { work.Item1(work.Item2); }
                catch (Exception exception) { Exceptions.Add(exception); }
            }
        }

        public static void Quit() => Application.RaiseQuitting();

        /// <summary>Does what the editor does once it has loaded an assembly.</summary>
        public static void Load(Assembly assembly)
        {
            const BindingFlags Static = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
            foreach (var method in assembly.GetTypes().SelectMany(type => type.GetMethods(Static)))
            {
                if (method.IsDefined(typeof(UnityEditor.InitializeOnLoadMethodAttribute))) method.Invoke(null, null);
            }
        }

        public static void ReloadScripts() => UnityEditor.AssemblyReloadEvents.Raise();

        public static T OnMainThread<T>(T result) => Environment.CurrentManagedThreadId == _mainThread
            ? result
            : throw new InvalidOperationException("this can only be called from the main thread");

        static void Run(PlayerLoopSystem system)
        {
            system.updateDelegate?.Invoke();
            foreach (var inner in system.subSystemList ?? Array.Empty<PlayerLoopSystem>()) Run(inner);
        }

        sealed class MainThreadContext : SynchronizationContext
        {
            public override void Post(SendOrPostCallback callback, object? state) => Posted.Enqueue((callback, state));

            public override SynchronizationContext CreateCopy() => this;
        }
    }
}
