#nullable enable
using System;
using System.Collections;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using StandIn;

/// <summary>Runs each public static method of each class whose name ends in Tests, as a game of its own.</summary>
static class Runner
{
    /// <summary>The sandbox program, and the C compiler's layout of the structs.</summary>
    public static string[] Paths = Array.Empty<string>();

    static int Main(string[] args)
    {
        Paths = args;
        var only = Environment.GetEnvironmentVariable("TICKWIRE_TEST") ?? "";
        var tests = typeof(Runner).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests"))
            .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            .Where(test => $"{test.DeclaringType}.{test.Name}".Contains(only)).ToArray();
        var failed = tests.Count(test => !Passes(test));
        Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
        return failed == 0 && tests.Length > 0 ? 0 : 1;
    }

    static bool Passes(MethodInfo test)
    {
        Game.Start();
        try { test.Invoke(null, null); }
        catch (TargetInvocationException failure) { Game.Exceptions.Add(failure.InnerException!); }
        Game.Quit();
        Game.Scripts = null;
        Game.Frame();
        Sandbox.StopAll();
        Game.Exceptions.ForEach(failure => Console.WriteLine($"FAILED {test.DeclaringType}.{test.Name}: {failure}"));
        return Game.Exceptions.Count == 0;
    }
}

static class Check
{
    public static void That(bool holds, string what)
    {
        if (!holds) throw new Exception("expected " + what);
    }

    public static void Same<T>(T actual, T expected) => That(Equals(actual, expected), $"{expected}, and got {actual}");

    public static void Items(IEnumerable actual, params object[] expected) =>
        Same(string.Join(" | ", actual.Cast<object>()), string.Join(" | ", expected));

    public static void Has(string? text, string part) =>
        That(text?.Contains(part) == true, $"\"{part}\" in \"{text}\"");

    public static E Throws<E>(Action act) where E : Exception
    {
        try { act(); }
        catch (E exception) { return exception; }
        throw new Exception("expected a " + typeof(E).Name);
    }

    public static E Fails<E>(Task task) where E : Exception => Throws<E>(() => Run(task));

    /// <summary>Runs frames until something holds.</summary>
    public static void Until(Func<bool> holds, string what)
    {
        for (var clock = Stopwatch.StartNew(); !holds(); Game.Frame())
        {
            That(clock.Elapsed.TotalSeconds < 60, what + " within a minute");
            Thread.Sleep(1);
        }
    }

    public static void Run(Task task)
    {
        Until(() => task.IsCompleted, "a task to end");
        task.GetAwaiter().GetResult();
    }

    public static T Run<T>(Task<T> task)
    {
        Run((Task)task);
        return task.Result;
    }
}
