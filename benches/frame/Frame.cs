using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading;
using Asobi;
using StandIn;

/// <summary>The C# side of <c>cargo xtask bench frame</c>: the same game as frame.c.</summary>
static class Frame
{
    const int WarmUpTicks = 200, MeasuredTicks = 100;

    static double _sum;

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

    static async void Join(AsobiClient client)
    {
        client.Realtime.RequestBinaryWire = true;
        await client.Auth.GuestDeviceAsync();
        await client.Realtime.ConnectAsync();
        await client.Realtime.WorldCreateAsync("crowd");
    }

    static void Main(string[] args)
    {
        Game.Start();
        using var client = new AsobiClient(AsobiConfig.FromUrl(args[0]));
        var (entities, ticked, times) = (client.Realtime.Entities, false, new List<long>(1_000));
        entities.OnTick += _ => ticked = true;
        if (args[1] == "columns") Game.Scripts = () => ReadColumns(entities);
        else entities.OnUpdated += ReadEvent;
        Join(client);

        for (; times.Count < WarmUpTicks + MeasuredTicks; Thread.Sleep(16))
        {
            Stopwatch.GetTimestamp();
            var start = Stopwatch.GetTimestamp();
            Game.Frame();
            if (ticked) times.Add(Stopwatch.GetTimestamp() - start);
            ticked = false;
            if (Game.Exceptions.Count > 0) throw Game.Exceptions[0];
        }
        if (!(_sum > 0)) throw new InvalidOperationException("nothing was read");
        var median = times.Skip(WarmUpTicks).OrderBy(time => time).ElementAt(MeasuredTicks / 2);
        Console.WriteLine((median * 1e6 / Stopwatch.Frequency).ToString(CultureInfo.InvariantCulture));
    }
}
