#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Asobi;
using static Check;

static class InteropTests
{
    static readonly Assembly Package = typeof(AsobiClient).Assembly;

    static IEnumerable<MethodInfo> Imports(Assembly package) => package.GetType("Tickwire.Native")!
        .GetMethods(BindingFlags.Public | BindingFlags.Static);

    static int SizeOf(Type type) =>
        type.IsPointer ? IntPtr.Size : Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);

    /// <summary>Whether it is the same bytes on both sides, so that no runtime marshals it.</summary>
    static bool IsBlittable(Type type) =>
        type.IsPointer || type.IsEnum || type == typeof(void)
        || (type.IsPrimitive ? type != typeof(bool) && type != typeof(char)
            : type.IsValueType && type.GetFields().All(field => IsBlittable(field.FieldType)));

    public static void EveryStructIsLaidOutAsInC()
    {
        var lines = new List<string>();
        foreach (var type in Package.GetTypes().Where(type => type.Name.StartsWith("tickwire_")))
        {
            That(IsBlittable(type), type.Name + " to be blittable");
            lines.Add($"{type.Name} {SizeOf(type)}");
            lines.AddRange(type.GetFields().Select(field =>
                $"{type.Name}.{field.Name} {Marshal.OffsetOf(type, field.Name)} {SizeOf(field.FieldType)}"));
        }
        var inC = File.ReadAllLines(Runner.Paths[1]);
        That(inC.Length > 100, "the layout of every struct");
        Items(inC.Except(lines).Concat(lines.Except(inC)));
    }

    public static void NoImportTakesACallbackOrNeedsMarshalling()
    {
        foreach (var import in Imports(Package))
        {
            var types = import.GetParameters().Select(parameter => parameter.ParameterType).Append(import.ReturnType);
            That(types.All(IsBlittable), import.Name + " to take and give only plain values");
            Marshal.Prelink(import);
        }
    }

    public static void AnAndroidPlayerMayUseTheNetwork()
    {
        StandIn.Game.Load(Package);
        That(UnityEditor.PlayerSettings.Android.forceInternetPermission, "the permission to be asked for");
    }

    public static void OnlyAnIosPlayerLinksStatically()
    {
        static IEnumerable<string> Libraries(Assembly package) =>
            Imports(package).Select(import => import.GetCustomAttribute<DllImportAttribute>()!.Value).Distinct();
        Items(Libraries(Package), "tickwire");
        if (Type.GetType("Mono.Runtime") != null) Items(Libraries(Assembly.Load("AsobiIos")), "__Internal");
    }
}
