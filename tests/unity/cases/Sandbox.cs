#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using Asobi;
using Freelay;
using static Check;

/// <summary>The sandbox's server or broker, in a process that ends with the test.</summary>
sealed class Sandbox
{
    static readonly List<Process> Running = new();
    AsobiClient? _control;

    public readonly string Url;

    public Sandbox(string options = "--mended")
    {
        var start = new ProcessStartInfo(Runner.Paths[0], options + " --exit-with-stdin")
        {
            UseShellExecute = false, RedirectStandardInput = true, RedirectStandardOutput = true,
        };
        var process = Process.Start(start)!;
        Running.Add(process);
        Url = process.StandardOutput.ReadLine() ?? throw new Exception("the sandbox did not start");
    }

    public int Port => new Uri(Url).Port;

    public static void StopAll()
    {
        foreach (var process in Running)
        {
            process.StandardInput.Close();
            process.WaitForExit();
            process.Dispose();
        }
        Running.Clear();
    }

    /// <summary>A client that saves no refresh token, unless <paramref name="adjust"/> says so.</summary>
    public AsobiClient Client(Action<AsobiConfig>? adjust = null)
    {
        var config = AsobiConfig.FromUrl(Url);
        config.SaveRefreshToken = false;
        adjust?.Invoke(config);
        return new AsobiClient(config);
    }

    public AsobiClient Guest(Action<AsobiConfig>? adjust = null)
    {
        var (client, device) = (Client(adjust), DeviceCredential.Generate());
        Run(client.Auth.GuestAsync(device.DeviceId, device.DeviceSecret));
        return client;
    }

    public AsobiClient Connected(Action<AsobiConfig>? adjust = null)
    {
        var client = Guest(adjust);
        Run(client.Realtime.ConnectAsync());
        return client;
    }

    /// <summary>A guest in a world, once its own entity is in view.</summary>
    public AsobiClient InWorld(string mode = "arena", Action<AsobiRealtime>? prepare = null)
    {
        var client = Guest();
        prepare?.Invoke(client.Realtime);
        Run(client.Realtime.ConnectAsync());
        Run(client.Realtime.WorldFindOrCreateAsync(mode));
        Until(() => client.Realtime.Entities[client.PlayerId].Exists, "the player's entity");
        return client;
    }

    public RelayClient Relay(Action<RelayClient>? adjust = null)
    {
        var client = new RelayClient { AppId = "unity-tests", BrokerUrls = { Url } };
        adjust?.Invoke(client);
        Run(client.OpenAsync());
        return client;
    }

    /// <summary>Sets switches, given as JSON with single quotes.</summary>
    public void Set(string json) => Run(Control.Http.RequestAsync("POST", "/sandbox/set", bodyJson: Json(json)));

    public string Get(string path) => Run(Control.Http.RequestAsync("GET", "/sandbox/" + path));

    public void Push(string type, string payload = "{}") =>
        Set($"{{'push':{{'message':{{'type':'{type}','payload':{payload}}}}}}}");

    public static string Json(string singleQuoted) => singleQuoted.Replace('\'', '"');

    AsobiClient Control => _control ??= Client();
}
