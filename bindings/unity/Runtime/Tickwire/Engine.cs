#nullable enable
using System;
using UnityEngine;
using UnityEngine.LowLevel;
#if UNITY_EDITOR
using UnityEditor;
#endif

namespace Tickwire
{
    /// <summary>Every call into Unity.</summary>
    internal static class Engine
    {
        /// <summary>Has Unity pump the clients just before scripts update, and dispose them when it is done.</summary>
        public static void Attach()
        {
            // Looked for each time, since a game or a return to Play mode may have replaced the loop.
            var loop = PlayerLoop.GetCurrentPlayerLoop();
            var update = Array.FindIndex(loop.subSystemList, s => s.type == typeof(UnityEngine.PlayerLoop.Update));
            if (update < 0) throw new InvalidOperationException("the player loop has no Update phase to poll in");
            var systems = loop.subSystemList[update].subSystemList ?? Array.Empty<PlayerLoopSystem>();
            if (!Array.Exists(systems, system => system.type == typeof(Pump)))
            {
                var longer = new PlayerLoopSystem[systems.Length + 1];
                longer[0] = new PlayerLoopSystem { type = typeof(Pump), updateDelegate = Pump.Run };
                systems.CopyTo(longer, 1);
                loop.subSystemList[update].subSystemList = longer;
                PlayerLoop.SetPlayerLoop(loop);
            }

            // The editor raises this on leaving Play mode too.
            Application.quitting -= Pump.DisposeAll;
            Application.quitting += Pump.DisposeAll;
#if UNITY_EDITOR
            AssemblyReloadEvents.beforeAssemblyReload -= Pump.DisposeAll;
            AssemblyReloadEvents.beforeAssemblyReload += Pump.DisposeAll;
            EditorApplication.update -= PumpOutsidePlayMode;
            EditorApplication.update += PumpOutsidePlayMode;
#endif
        }

#if UNITY_EDITOR
        static void PumpOutsidePlayMode()
        {
            if (!Application.isPlaying) Pump.Run();
        }

        /// <summary>Left to itself, Unity asks Android for the network only if it sees managed code use it.</summary>
        [InitializeOnLoadMethod]
        static void RequireInternet()
        {
            if (!PlayerSettings.Android.forceInternetPermission) PlayerSettings.Android.forceInternetPermission = true;
        }
#endif

        public static void Report(Exception exception) => Debug.LogException(exception);

        public static void Warn(string message) => Debug.LogWarning("Tickwire: " + message);

        public static void Log(string message) => Debug.Log("Tickwire: " + message);

        /// <summary>A saved text, which is empty if there is none.</summary>
        public static string Load(string key) => PlayerPrefs.GetString(key, "");

        /// <summary>Saves a text to disk now, or deletes it for null.</summary>
        public static void Save(string key, string? text)
        {
            if (text == null) PlayerPrefs.DeleteKey(key);
            else PlayerPrefs.SetString(key, text);
            PlayerPrefs.Save();
        }
    }
}
