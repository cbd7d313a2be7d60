#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using Asobi;
using StandIn;
using Tickwire;
using UnityEngine;
using static Check;

static class DiagnosticsTests
{
    public static void BothClientsCountLogAndSimulate()
    {
        var (client, relay) = (new Sandbox().Guest(), new Sandbox("broker").Relay());
        var lines = new List<string>();
        client.Diagnostics.OnLog += (_, line) => lines.Add(line);
        client.Diagnostics.LogLevel = relay.Diagnostics.LogLevel = LogLevel.Trace;
        foreach (var diagnostics in new[] { client.Diagnostics, relay.Diagnostics })
        {
            diagnostics.SimulateLink(new LinkConditions { DelayMs = 100 });
        }
        var roundTrips = new Func<Task>[] { client.Realtime.ConnectAsync, () => relay.Join("a").JoinedAsync() };
        foreach (var roundTrip in roundTrips)
        {
            var clock = Stopwatch.StartNew();
            Run(roundTrip());
            That(clock.ElapsedMilliseconds >= 100, "the simulated delay");
        }
        client.Diagnostics.SimulateLink(null);
        Has(Throws<TickwireException>(() => relay.Diagnostics.SimulateLink(new LinkConditions { Loss = 7 })).Message,
            "loss");
        That(lines.Count > 0 && Game.Logs.Count > 0, "lines for the handler, and on the console without one");
        That(client.Diagnostics.Stats.Http.BytesSent > 0
            && relay.Diagnostics.Stats.Socket.BytesReceived > 0, "counted traffic");
    }

    public static void AReplayShowsTheWorldAndLeavesSavedTokensAlone()
    {
        var (sandbox, path) = (new Sandbox(), Path.Combine(Path.GetTempPath(), Path.GetRandomFileName()));
        var live = sandbox.Connected(config => config.RecordPath = path);
        Run(live.Realtime.WorldFindOrCreateAsync("idle"));
        Until(() => live.Realtime.Entities[live.PlayerId].Exists, "the player");
        var x = live.Realtime.Entities[live.PlayerId]["x"].AsDouble();
        live.Dispose();
        Game.Frame();

        PlayerPrefs.SetString("asobi_refresh_token", "mine");
        var replay = new AsobiClient(new AsobiConfig("127.0.0.1", sandbox.Port) { ReplayPath = path });
        var (ends, added) = (new List<AsobiException?>(), new List<double>());
        replay.OnReplayEnded += ends.Add;
        replay.Realtime.OnWorldTick += _ => { };
        replay.Realtime.Entities.OnAdded += entity => added.Add(entity["x"].AsDouble());
        Until(() => ends.Count > 0, "the end of the replay");
        That(ends.Single() == null && added.Contains(x), "the whole recording, with the player in it");
        Same((PlayerPrefs.GetString("asobi_refresh_token", ""), Game.Warnings.Count), ("mine", 0));
        File.Delete(path);
    }
}
