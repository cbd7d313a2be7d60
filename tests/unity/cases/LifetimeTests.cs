#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Asobi;
using Freelay;
using StandIn;
using Tickwire;
using static Check;

static class LifetimeTests
{
    static int Threads() => Directory.GetDirectories("/proc/self/task").Count(task =>
    {
        try { return File.ReadAllText(task + "/comm").StartsWith("tickwire"); }
        catch (IOException) { return false; }
    });

    static int Descriptors() => Directory.GetFileSystemEntries("/proc/self/fd").Length;

    public static void HandlersAndContinuationsRunOnTheMainThreadBeforeScripts()
    {
        var (client, order) = (new Sandbox().Client(), new List<string>());
        client.Realtime.OnConnected += () => order.Add(Game.OnMainThread("handler"));
        async Task Play()
        {
            await client.Auth.GuestDeviceAsync();
            await Game.OnMainThread(client).Realtime.ConnectAsync();
            order.Add(Game.OnMainThread("continuation"));
        }
        Game.Scripts = () =>
        {
            if (client.Realtime.IsConnected) order.Add("script");
        };
        Run(Play());
        Items(order.TakeWhile(step => step != "script").OrderBy(step => step), "continuation", "handler");
    }

    public static void AnotherThreadIsRefusedButMayDispose()
    {
        var client = new Sandbox().Connected();
        Has(Fails<InvalidOperationException>(Task.Run(client.Realtime.SendHeartbeatAsync)).Message, "main thread");
        var waiting = client.Realtime.RpcAsync("sandbox.never");
        Run(Task.Run(client.Dispose));
        Until(() => waiting.IsCanceled, "the task to be cancelled");
    }

    public static void AHandlerThatThrowsLosesNothing()
    {
        var (added, messages) = (0, 0);
        var client = new Sandbox().InWorld("idle", realtime =>
        {
            realtime.Entities.OnAdded += _ => throw new FormatException();
            realtime.Entities.OnAdded += _ => added++;
            realtime.OnWorldJoined += _ => throw new FormatException();
            realtime.OnWorldJoined += _ => messages++;
        });
        Same((added, messages), (client.Realtime.Entities.Count, 1));
        Same(Game.Exceptions.RemoveAll(exception => exception is FormatException), added + 1);
    }

    public static void DisposingInsideAHandlerKeepsWhatWasLentAndEndsTheCalls()
    {
        var (client, calls) = (new Sandbox().InWorld("crowd"), 0);
        var waiting = client.Realtime.RpcAsync("sandbox.never");
        client.Realtime.Entities.OnUpdated += entity =>
        {
            client.Dispose();
            That(!waiting.IsCompleted && entity.Id != ""
                && entity["x"].Kind == ValueKind.Float, "the client to last through the handler");
            calls++;
        };
        client.Realtime.Entities.OnUpdated += _ => calls++;
        Until(() => calls > 0, "an update");
        Same((calls, waiting.IsCanceled, client.Realtime.IsConnected), (1, true, false));
        Fails<ObjectDisposedException>(client.Realtime.WorldLeaveAsync());
        That(!client.Realtime.TrySendWorldInput(new Payload()), "a late input to be refused");
        Run(client.Realtime.DisconnectAsync());
        client.Dispose();
    }

    public static void ASpanOutlivesADisposeInTheSameFrame()
    {
        var client = new Sandbox().InWorld("idle");
        var waiting = client.Realtime.RpcAsync("sandbox.never");
        var x = client.Realtime.Entities.Column("x");
        var copy = x.ToArray();
        client.Dispose();
        That(!waiting.IsCompleted && x.SequenceEqual(copy), "the memory to last");
        Game.Frame();
        That(waiting.IsCanceled, "the client to end at the next frame");
    }

    public static void AClientThatOnlyItsHandlersKnowSurvivesACollection()
    {
        var ticks = 0;
        new Sandbox().InWorld("crowd", realtime => realtime.Entities.OnTick += _ => ticks++);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        ticks = 0;
        Until(() => ticks > 2, "more ticks");
    }

    public static void ASilentServerHoldsNothingUp()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var client = new AsobiClient("127.0.0.1", ((IPEndPoint)listener.LocalEndpoint).Port);
        var tasks = new[] { client.Auth.GuestDeviceAsync(), client.Realtime.ConnectAsync() };
        Until(listener.Pending, "the connection");
        That(!tasks.Any(task => task.IsCompleted), "frames to run while both wait");
        client.Dispose();
        Until(() => tasks.All(task => task.IsCanceled), "both to be cancelled");
        listener.Stop();
    }

    public static void TheEditorPumpsOutsidePlayModeToo()
    {
        Game.IsPlaying = false;
        That(new Sandbox().Connected().Realtime.IsConnected, "a session");
    }

    public static void AReloadOrAQuitEndsEveryClientAndTheNextOneWorks()
    {
        var (sandbox, broker) = (new Sandbox(), new Sandbox("broker"));
        foreach (var end in new Action[] { Game.ReloadScripts, Game.Quit })
        {
            var (client, relay) = (sandbox.InWorld("idle"), broker.Relay());
            var waiting = client.Realtime.RpcAsync("sandbox.never");
            Same(Threads(), 2);
            end();
            That(waiting.IsCanceled, "the task to be cancelled with no further frame");
            Throws<ObjectDisposedException>(() => relay.Join("lobby"));
            That(SpinWait.SpinUntil(() => Threads() == 0, 60_000), "no thread to be left");
            Game.Start();
        }
    }

    public static void AThousandClientsLeaveNothingBehind()
    {
        var (sandbox, broker) = (new Sandbox(), new Sandbox("broker"));
        var token = sandbox.Guest().AccessToken;
        void Cycle(int number)
        {
            if (number % 4 == 3)
            {
                var relay = new RelayClient { AppId = "cycles", BrokerUrls = { broker.Url } };
                relay.Opened += relay.Dispose;
                var opening = relay.OpenAsync();
                if (number % 40 == 3) Until(() => opening.IsCompleted, "the broker");
                relay.Dispose();
                return;
            }
            var client = sandbox.Client();
            client.SetTokens(token, null);
            client.Realtime.OnConnected += client.Dispose;
            var connecting = number % 4 == 0 ? Task.CompletedTask : client.Realtime.ConnectAsync();
            if (number % 40 == 1) Until(() => connecting.IsCompleted, "the server");
            client.Dispose();
        }
        for (var number = 0; number < 4; number++) Cycle(number);
        var (threads, descriptors) = (Threads(), Descriptors());
        for (var number = 0; number < 1_000; number++) Cycle(number);
        Until(() => Threads() <= threads && Descriptors() <= descriptors, "threads and descriptors to return");
    }
}
