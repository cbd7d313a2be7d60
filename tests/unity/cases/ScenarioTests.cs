#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Asobi;
using StandIn;
using Tickwire;
using static Check;

/// <summary>The scenario that every binding passes, and the code of docs/unity.md.</summary>
static class ScenarioTests
{
    public static void SignInJoinMoveSurviveACutAndChat()
    {
        var (sandbox, broker) = (new Sandbox("--grace-ms 60000"), new Sandbox("broker"));
        var client = new AsobiClient("127.0.0.1", sandbox.Port);
        var (realtime, reconnects) = (client.Realtime, 0);
        realtime.RequestDatagram = true;
        realtime.OnReconnected += () => reconnects++;
        Run(client.Auth.GuestDeviceAsync());
        Run(realtime.ConnectAsync());
        Run(realtime.WorldFindOrCreateAsync("arena"));

        double X() => realtime.Entities[client.PlayerId]["x"].AsDouble(double.NaN);
        void MoveWithThePlaneOn()
        {
            Until(() => realtime.Status.Plane == PlaneState.Active && !double.IsNaN(X()), "the plane and the player");
            var start = X();
            Run(realtime.WorldInputAsync(Sandbox.Json("{'kind':'move','dx':3,'dy':0}")));
            Until(() => Math.Abs(X() - start - 3) < 0.02, "the move");
        }
        MoveWithThePlaneOn();
        sandbox.Set("{'drop_sockets':true}");
        Until(() => reconnects == 1, "the reconnect");
        MoveWithThePlaneOn();

        var (ours, theirs) = (broker.Relay().Join("lobby"), broker.Relay().Join("lobby"));
        string? heard = null;
        theirs.Message += (_, data) => heard = data.AsString();
        Run(ours.JoinedAsync());
        Run(theirs.JoinedAsync());
        That(ours.Send("gg"), "the chat to be taken");
        Until(() => heard == "gg", "the chat");
    }

    public static void TheSampleMovesACube()
    {
        var script = new WorldView { host = "127.0.0.1", port = new Sandbox().Port };
        void Message(string name) =>
            typeof(WorldView).GetMethod(name, BindingFlags.NonPublic | BindingFlags.Instance)!.Invoke(script, null);
        Message("Start");
        Game.Scripts = () => Message("Update");
        var client = (AsobiClient)typeof(WorldView).GetField("client",
            BindingFlags.NonPublic | BindingFlags.Instance)!.GetValue(script)!;
        Until(() => client.Realtime.Entities[client.PlayerId].Exists, "the player");
        Same(Game.Scene.Count, client.Realtime.Entities.Count);

        var own = client.Realtime.Entities[client.PlayerId];
        var (x, y) = (own["x"].AsFloat(), own["y"].AsFloat());
        Game.Horizontal = 1;
        Message("FixedUpdate");
        Until(() => Game.Scene.Select(cube => cube.transform.position).Any(at =>
            Math.Abs(at.x - x - 1) + Math.Abs(at.y - y) < 0.03), "the cube to move");
        Run(client.Realtime.WorldLeaveAsync());
        Until(() => Game.Scene.Count == 0, "the cubes to go");
        Message("OnDestroy");
    }

    public static void TheGuidesPredictorRunsAheadOfTheServer()
    {
        var sandbox = new Sandbox();
        Predictor? predictor = null;
        var client = sandbox.InWorld("idle", realtime => predictor = new Predictor(realtime));
        var (entities, drawn, reconciled) = (client.Realtime.Entities, new double[2], new List<long>());
        client.Realtime.Motion.OnReconcile += own => reconciled.Add(own.Seq);
        predictor!.Move(0, 0);
        Until(() => reconciled.Contains(1), "the server's word");

        var (handle, start) = (entities[client.PlayerId].Handle, entities[client.PlayerId]["x"].AsDouble());
        bool IsDrawnAt(double x) => client.Realtime.Motion.TryGet(handle, drawn) && Math.Abs(drawn[0] - x) < 0.01;
        sandbox.Set("{'stall_sockets':true}");
        predictor.Move(2, 0);
        Until(() => IsDrawnAt(start + 2), "the prediction");
        Same(entities[handle]["x"].AsDouble(), start);
        sandbox.Set("{'stall_sockets':false}");
        Until(() => reconciled.Contains(2) && IsDrawnAt(start + 2), "the server to agree");
    }

    public static void TheGuidesLobbyGreets()
    {
        var broker = new Sandbox("broker");
        var (first, second) = (Run(Lobby.Open(broker.Url)), Run(Lobby.Open(broker.Url)));
        Until(() => Game.Logs.Contains($"{first.PeerId}: hello")
            && Game.Logs.Contains($"{second.PeerId}: hello"), "both greetings");
    }
}
