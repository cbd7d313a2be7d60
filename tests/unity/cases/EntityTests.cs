#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Asobi;
using StandIn;
using Tickwire;
using static Check;
using static Sandbox;

static class EntityTests
{
    public static void FieldsOfEveryKindComeChangeAndGo()
    {
        var (sandbox, seen) = (new Sandbox(), new List<string>());
        var entities = sandbox.InWorld("idle").Realtime.Entities;
        entities.OnAdded += entity => seen.Add($"added {entity.Id} {entity["name"].AsString()}");
        entities.OnUpdated += entity =>
        {
            foreach (var field in entity) seen.Add($"{entity.Id}.{field.Name} {field.AsLong()}");
        };
        entities.OnRemoved += entity => seen.Add($"removed {entity.Id}");
        sandbox.Set("{'spawn_entity':{'id':'chest','fields':{'x':150.5,'y':150,'name':'Skå','open':true,"
            + "'id64':9007199254740993,'loot':[{'n':7}]}}}");
        Until(() => seen.Count == 1, "the add");

        var chest = entities["chest"];
        var handle = chest.Handle;
        Same((chest["x"].AsDouble(), chest["open"].AsBool(), chest["id64"].AsLong()), (150.5, true, 9007199254740993));
        Same((chest["loot"].Nested[0]["n"].AsLong(), chest["loot"].Nested.ToJson()), (7L, Json("[{'n':7}]")));
        Same((chest["nothing"].Kind, chest["name"].AsDouble(-1), entities[handle].Id),
            (ValueKind.Absent, -1.0, "chest"));
        var index = entities.Handles.IndexOf(handle);
        Same((entities.Column("x")[index], entities.Column("name")[index]), (150.5, double.NaN));

        sandbox.Set("{'set_entity':{'id':'chest','fields':{'id64':-9223372036854775808}}}");
        Until(() => seen.Count == 2, "the update");
        sandbox.Set("{'remove_entity':{'id':'chest'}}");
        Until(() => seen.Count == 3, "the removal");
        Items(seen, "added chest Skå", $"chest.id64 {long.MinValue}", "removed chest");
        That(!entities[handle].Exists && !entities["chest"].Exists
            && entities[handle]["x"].Kind == ValueKind.Absent, "it to be gone");
    }

    public static void AfterALoadingScreenEachEntityIsUpdatedOnce()
    {
        var realtime = new Sandbox().InWorld("crowd").Realtime;
        var updates = new List<uint>();
        realtime.Entities.OnUpdated += entity => updates.Add(entity.Handle);
        while (updates.Count == 0)
        {
            Thread.Sleep(1_000);
            Game.Frame();
        }
        That(realtime.IsConnected && updates.Count > 300, $"a session and a moved crowd, not {updates.Count}");
        Same(updates.Distinct().Count(), updates.Count);
    }

    public static void ASteadyFrameAllocatesNothing()
    {
        var client = new Sandbox().InWorld("crowd", realtime => realtime.RequestDatagram = true);
        var (realtime, entities, input) = (client.Realtime, client.Realtime.Entities, new Payload());
        var (sum, ticks, updates, acks, said, reconciled) = (0.0, 0, 0, 0, 0, 0);
        realtime.Motion.Enable(new MotionConfig { Predict = true });
        realtime.Motion.OnReconcile += own => reconciled += own.Confirmed["x"].AsDouble() > 0 ? 1 : 0;
        entities.OnUpdated += entity => sum += entity["x"].AsDouble() + entity.Id.Length;
        entities.OnUpdated += _ => updates++;
        realtime.OnInputAck += (_, _) => acks++;
        realtime.OnMessage += (_, payload) => said += payload["message"].Is("hello") ? 1 : 0;
        entities.OnTick += _ =>
        {
            if (++ticks % 2 == 0) realtime.TrySendWorldInput(input.Clear().Add("kind", "say").Add("message", "hello"));
        };
        Game.Scripts = () =>
        {
            foreach (var x in entities.Column("x")) sum += x;
            foreach (var y in realtime.Motion.Column("y")) sum += y;
            foreach (var handle in entities.Handles) sum += entities[handle].Id.Length;
            foreach (var handle in entities.Handles) sum += entities[handle]["type"].AsString()!.Length;
            sum += realtime.Status.PlaneName.Length + realtime.Motion.Clock.Tick + entities[client.PlayerId].FieldCount;
        };
        Until(() =>
            realtime.Status.Plane == PlaneState.Active && said > 2 && acks > 2 && reconciled > 2, "a steady state");
        That(entities.Count > 400, "the whole crowd");

        // On a busy machine the plane can change state, which is not a steady frame. One clean stretch is the proof.
        var allocated = long.MaxValue;
        for (var attempt = 0; attempt < 5 && allocated > 0; attempt++)
        {
            (updates, said, acks) = (0, 0, 0);
            var before = GC.GetAllocatedBytesForCurrentThread();
            for (var frame = 0; frame < 30_000 && (updates < 4_000 || said < 3 || acks < 3); frame++)
            {
                Thread.Sleep(2);
                Game.Frame();
            }
            allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Same((allocated, updates >= 4_000 && said >= 3), (0L, true));
        var start = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new byte[64]);
        That(GC.GetAllocatedBytesForCurrentThread() > start, "the meter to see a small allocation");
    }

    public static void SmoothedEntitiesMoveBetweenTicks()
    {
        var realtime = new Sandbox("--mended --tick-rate 5").InWorld("crowd").Realtime;
        var (entities, motion, values) = (realtime.Entities, realtime.Motion, new double[1]);
        motion.Enable(new MotionConfig { Fields = { new SmoothedField { Name = "y", Velocity = "vy" } } });
        That(motion.Column("y").SequenceEqual(entities.Column("y")), "the newest values until the next frame");
        var (newest, drawn) = (new HashSet<double>(), new HashSet<double>());
        Until(() =>
        {
            newest.Add(entities.Column("y").ToArray().Sum());
            drawn.Add(motion.Column("y").ToArray().Sum());
            return drawn.Count > 3 * newest.Count && motion.Clock.TickRate > 0;
        }, "more positions than ticks");
        That(motion.TryGet(entities.Handles[7], values) && values[0] == motion.Column("y")[7], "one entity's value");
        motion.Disable();
        Game.Frame();
        That(!motion.TryGet(entities.Handles[7], values), "smoothing to be off");
    }
}
