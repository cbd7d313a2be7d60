using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Asobi;
using StandIn;
using Tickwire;
using UnityEngine.LowLevel;

/// <summary>The C# side of <c>cargo xtask bench frame</c>: the same game as frame.c.</summary>
static class Frame
{
    const int WarmUpTicks = 200, MeasuredTicks = 100, FramesARequest = 3;

    static double _sum;
    static bool _any, _isSaved;

    static void ReadColumns(AsobiEntities entities)
    {
        var x = entities.Column("x");
        var y = entities.Column("y");
        var sum = 0.0;
        for (var i = 0; i < x.Length; i++) sum += x[i] + y[i];
        _sum += sum;
    }

    static void ReadEvent(AsobiEntity entity)
    {
        foreach (var field in entity) _sum += field.AsDouble();
    }

    static void ReadMessage(string type, Value payload)
    {
        foreach (var player in payload["players"]) _sum += player["x"].AsDouble();
        (_sum, _any) = (_sum + payload.Count, true);
    }

    static async void ReadSave(AsobiClient client)
    {
        var save = await client.Storage.GetSaveAsync("main");
        (_sum, _any) = (_sum + save.data!.Length, true);
    }

    static async void Join(AsobiClient client, string way, string mode, string save)
    {
        client.Realtime.RequestBinaryWire = true;
        await client.Auth.GuestDeviceAsync();
        await client.Realtime.ConnectAsync();
        if (mode != "none") await client.Realtime.WorldFindOrCreateAsync(mode);
        if (way != "replies") return;
        await client.Storage.PutSaveAsync("main", save);
        _isSaved = true;
    }

    /// <summary>Takes the package's step out of the player loop, so that it can be timed without the stand-in's.</summary>
    static PlayerLoopSystem.UpdateFunction TakePump()
    {
        var loop = PlayerLoop.GetCurrentPlayerLoop();
        var steps = loop.subSystemList!.Single(phase => phase.type == typeof(UnityEngine.PlayerLoop.Update)).subSystemList!;
        var pump = steps[0].updateDelegate!;
        steps[0].updateDelegate = null;
        PlayerLoop.SetPlayerLoop(loop);
        return pump;
    }

    static void Main(string[] args)
    {
        Game.Start();
        using var client = new AsobiClient(AsobiConfig.FromUrl(args[0]));
        var (entities, times) = (client.Realtime.Entities, new List<long>(1_000));
        entities.OnTick += _ => _any = true;
        client.Realtime.OnMessage += ReadMessage;
        var readsColumns = args[1] == "columns";
        if (!readsColumns)
        {
            entities.OnAdded += ReadEvent;
            entities.OnUpdated += ReadEvent;
        }
        Join(client, args[1], args[2], args[3]);
        var pump = TakePump();

        for (var frame = 0; times.Count < WarmUpTicks + MeasuredTicks; Thread.Sleep(16), frame++)
        {
            Stopwatch.GetTimestamp();
            var before = Stopwatch.GetTimestamp();
            pump();
            if (readsColumns) ReadColumns(entities);
            if (_any) times.Add(Stopwatch.GetTimestamp() - before);
            _any = false;
            Game.Frame();
            if (_isSaved && frame % FramesARequest == 0) ReadSave(client);
            if (Game.Exceptions.Count > 0) throw Game.Exceptions[0];
        }
        if (_sum == 0) throw new InvalidOperationException("nothing was read");
        var median = times.Skip(WarmUpTicks).OrderBy(time => time).ElementAt(MeasuredTicks / 2);
        Console.WriteLine((median * 1e6 / Stopwatch.Frequency).ToString(CultureInfo.InvariantCulture));
    }
}
