// The part of Unity's API that the package and its sample use, with the behaviour that Unity documents.
#nullable disable
using System;
using System.Collections.Generic;
using StandIn;

namespace UnityEngine
{
    public static class Application
    {
        public static event Action quitting;
        public static bool isPlaying => Game.IsPlaying;
        internal static void RaiseQuitting() => quitting?.Invoke();
    }

    public static class Debug
    {
        public static void Log(object message) => Game.Logs.Add(message.ToString()!);
        public static void LogWarning(object message) => Game.Warnings.Add(message.ToString()!);
        public static void LogException(Exception exception) => Game.Exceptions.Add(exception);
    }

    public static class PlayerPrefs
    {
        internal static readonly Dictionary<string, string> Unsaved = new();

        public static string GetString(string key, string defaultValue) =>
            Game.OnMainThread(Unsaved).TryGetValue(key, out var value) ? value : defaultValue;

        public static void SetString(string key, string value) => Game.OnMainThread(Unsaved)[key] = value;
        public static void DeleteKey(string key) => Game.OnMainThread(Unsaved).Remove(key);
        public static void Save() => Game.SavedPrefs = new Dictionary<string, string>(Unsaved);
    }

    public static class Input
    {
        public static float GetAxisRaw(string axisName) => axisName == "Horizontal" ? Game.Horizontal : 0;
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public enum PrimitiveType { Cube = 3 }

    public class Object
    {
        public static void Destroy(Object obj) => Game.Scene.Remove((GameObject)obj);
    }

    public class MonoBehaviour : Object { }

    public sealed class Transform : Object
    {
        internal Transform(GameObject owner) => gameObject = owner;
        public GameObject gameObject { get; }
        public Vector3 position { get; set; }
    }

    public sealed class GameObject : Object
    {
        GameObject() => transform = new Transform(this);
        public Transform transform { get; }

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            Game.Scene.Add(new GameObject());
            return Game.Scene[Game.Scene.Count - 1];
        }
    }
}

namespace UnityEngine.PlayerLoop
{
    public struct EarlyUpdate { }

    public struct Update
    {
        public struct ScriptRunBehaviourUpdate { }
    }
}

namespace UnityEngine.LowLevel
{
    public struct PlayerLoopSystem
    {
        public delegate void UpdateFunction();

        public Type type;
        public PlayerLoopSystem[] subSystemList;
        public UpdateFunction updateDelegate;
    }

    /// <summary>Unity hands out copies, so a change counts only once it is set.</summary>
    public static class PlayerLoop
    {
        public static PlayerLoopSystem GetCurrentPlayerLoop() => Copy(Game.OnMainThread(Game.Loop));
        public static void SetPlayerLoop(PlayerLoopSystem loop) => Game.Loop = Copy(loop);

        static PlayerLoopSystem Copy(PlayerLoopSystem system)
        {
            if (system.subSystemList != null) system.subSystemList = Array.ConvertAll(system.subSystemList, Copy);
            return system;
        }
    }
}

namespace UnityEditor
{
    public static class AssemblyReloadEvents
    {
        public delegate void AssemblyReloadCallback();

        public static event AssemblyReloadCallback beforeAssemblyReload;
        internal static void Raise() => beforeAssemblyReload?.Invoke();
    }

    public static class EditorApplication
    {
        public delegate void CallbackFunction();

        public static CallbackFunction update;
    }

    [AttributeUsage(AttributeTargets.Method)]
    public class InitializeOnLoadMethodAttribute : Attribute { }

    public sealed class PlayerSettings
    {
        public sealed class Android
        {
            public static bool forceInternetPermission { get; set; }
        }
    }
}
