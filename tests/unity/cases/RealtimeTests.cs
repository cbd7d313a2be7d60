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

static class RealtimeTests
{
    const string OfficialEvents = @"error:Error session.heartbeat:Heartbeat match.state:MatchState
        match.matched:MatchmakerMatched match.joined:MatchJoined match.finished:MatchFinished match.left:MatchLeft
        match.matchmaker_expired:MatchmakerExpired match.matchmaker_failed:MatchmakerFailed match.vote_start:VoteStart
        match.vote_tally:VoteTally match.vote_result:VoteResult match.vote_vetoed:VoteVetoed
        matchmaker.queued:MatchmakerQueued matchmaker.removed:MatchmakerRemoved chat.joined:ChatJoined
        chat.left:ChatLeft chat.message:ChatMessage dm.sent:DmSent dm.message:DmMessage presence.updated:PresenceUpdated
        notification.new:Notification module.message:GameMessage module.error:GameError module.event:ModuleEvent
        vote.cast_ok:VoteCastOk vote.veto_ok:VoteVetoOk world.terrain:WorldTerrain world.list:WorldList
        world.joined:WorldJoined world.phase_changed:WorldPhaseChanged world.finished:WorldFinished
        world.left:WorldLeft";

    static List<string> Lifecycle(AsobiRealtime realtime)
    {
        var seen = new List<string>();
        realtime.OnConnected += () => seen.Add("connected");
        realtime.OnReconnecting += (attempt, last) => seen.Add($"reconnecting {attempt}/{last}");
        realtime.OnReconnected += () => seen.Add("reconnected");
        realtime.OnDisconnected += _ => seen.Add("disconnected");
        realtime.OnReconnectFailed += () => seen.Add("failed");
        return seen;
    }

    public static void EachMessageRaisesItsOfficialEventAlone()
    {
        var (sandbox, seen) = (new Sandbox(), new List<string>());
        var realtime = sandbox.Connected().Realtime;
        var pairs = OfficialEvents.Split(new[] { ' ', '\r', '\n' },
            StringSplitOptions.RemoveEmptyEntries).Select(pair => pair.Split(':'));
        foreach (var name in pairs.Select(pair => pair[1]))
        {
            typeof(AsobiRealtime).GetEvent("On" + name)!.AddEventHandler(realtime,
                (Action<string>)(text => seen.Add(name + text)));
        }
        realtime.OnMatchEvent += (name, text) => seen.Add("match " + name + text);
        realtime.OnWorldEvent += (name, text) => seen.Add("world " + name + text);
        var others = new[] { new[] { "match.goal.own", "match goal.own" }, new[] { "world.rain", "world rain" } };
        foreach (var pair in pairs.Concat(others))
        {
            sandbox.Push(pair[0], "{'n':1}");
            Until(() => seen.Count > 0, pair[1]);
            Items(seen, pair[1] + Json($"{{'type':'{pair[0]}','payload':{{'n':1}}}}"));
            seen.Clear();
        }
    }

    public static void AReplyEndsItsTaskAndRaisesItsEvent()
    {
        var realtime = new Sandbox().Connected().Realtime;
        string? joined = null, said = null;
        realtime.OnChatJoined += text => joined = text;
        realtime.OnMessage += (type, payload) => said = type == "chat.message" ? payload["content"].AsString() : said;
        Same(Run(realtime.JoinChatAsync("global:lobby")), joined);
        Run(realtime.SendChatMessageAsync("global:lobby", "\"},\\ 🎮"));
        Until(() => said == "\"},\\ 🎮", "the chat as it was typed");
    }

    public static void MatchInputReachesTheMatch()
    {
        var (sandbox, state) = (new Sandbox(), "");
        var client = sandbox.Connected();
        sandbox.Set("{'log':true}");
        client.Realtime.OnMatchState += text => state = text;
        Run(client.Realtime.MatchFindOrCreateAsync("solo"));
        Until(() => state.Contains(client.PlayerId!), "the match's state");
        Run(client.Realtime.SendMatchInputAsync(Json("{'dx':31}")));
        That(client.Realtime.TrySendMatchInput(new Payload().Add("dx", 47)), "the input to be sent");
        Run(client.Realtime.SendHeartbeatAsync());
        var log = sandbox.Get("log").Replace("\\", "");
        Has(log, Json("{'dx':31}"));
        Has(log, Json("{'dx':47}"));
    }

    public static void ConnectingTwiceIsOneConnection()
    {
        var realtime = new Sandbox().Guest().Realtime;
        var seen = Lifecycle(realtime);
        var first = realtime.ConnectAsync();
        Run(realtime.ConnectAsync());
        That(first.IsCompleted && realtime.IsConnected, "both to end connected");
        Run(realtime.ConnectAsync());
        _ = realtime.DisconnectAsync();
        That(!realtime.IsConnected, "the disconnect to show at once");
        Run(realtime.ConnectAsync());
        Items(seen, "connected", "disconnected", "connected");
    }

    public static void ReconnectingEndsInOneFinalEvent()
    {
        var sandbox = new Sandbox();
        var seen = Lifecycle(sandbox.Connected(config => config.ReconnectAttempts = 2).Realtime);
        sandbox.Set("{'refuse_connections':true,'drop_sockets':true}");
        Until(() => seen.Contains("failed"), "the last attempt");
        Items(seen, "reconnecting 1/2", "reconnecting 2/2", "disconnected", "failed");
    }

    public static void ThePolicyGivesThePauses() => Items(
        new[] { 0, 1, 5, 24 }.Select(attempt => AsobiReconnectPolicy.GetDelay(attempt).TotalMilliseconds),
        250, 500, 8_000, 8_000);

    public static void WithoutAutoReconnectALossIsFinal()
    {
        var sandbox = new Sandbox();
        var realtime = sandbox.Connected().Realtime;
        var seen = Lifecycle(realtime);
        realtime.AutoReconnect = false;
        sandbox.Set("{'refuse_connections':true,'drop_sockets':true}");
        Until(() => seen.Count > 0, "the loss");
        Items(seen, "disconnected");
    }

    public static void DroppedMessagesAreCounted()
    {
        var realtime = new Sandbox().Connected(config => config.MaxQueuedBytes = 2_000).Realtime;
        var (sent, arrived, dropped) = (0, 0, 0L);
        var push = Json(
            $"{{'push':{{'message':{{'type':'notification.new','payload':{{'text':'{new string('x', 1_500)}'}}}}}}}}");
        realtime.OnNotification += _ => arrived++;
        realtime.OnMessagesDropped += count => dropped += count;
        Until(() =>
        {
            // Several arrive between two frames.
            for (var i = 0; i < 5; i++, sent++) _ = realtime.RpcAsync("sandbox.set", push);
            Thread.Sleep(200);
            return dropped > 0;
        }, "an overflow");
        Until(() => arrived + dropped == sent, "each to arrive or be counted");
    }

    public static void InputIsNumberedAcknowledgedAndLimited()
    {
        var realtime = new Sandbox().InWorld("idle").Realtime;
        var (acked, refused, text, input) = (0L, 0L, "", new Payload().Add("kind", "move"));
        realtime.OnInputAck += (_, seq) => acked = seq;
        realtime.OnWorldAck += message => text = message;
        Run(realtime.WorldInputAsync(input.ToJson(), seq: 41));
        That(realtime.TrySendWorldInput(input), "room for a second input");
        Until(() => acked == 42 && realtime.LastInputSeq == 42, "the ack");
        Same(JsonHelper.ExtractField(text, "seq"), "42");
        Has(Fails<AsobiException>(realtime.WorldInputAsync("{oops")).Message, "not JSON");
        while (realtime.TrySendWorldInput(input)) { }
        Until(() =>
            Game.Warnings.Any(warning => warning.Contains("1 inputs were refused")), "a warning, with no handler");
        realtime.OnInputsRefused += count => refused += count;
        while (realtime.TrySendWorldInput(input)) { }
        Until(() => refused == 1, "the refusal to be counted");
    }

    public static void TicksComeAsTextOrAsFrames()
    {
        var (sandbox, texts, frames) = (new Sandbox(), new List<string>(), new List<AsobiWireFrame>());
        foreach (var (binary, takesFrames) in new[] { (false, true), (true, false), (true, true) })
        {
            var client = sandbox.InWorld("idle", realtime =>
            {
                realtime.RequestBinaryWire = binary;
                realtime.OnWorldTick += texts.Add;
                if (takesFrames) realtime.OnWorldTickFrame += frames.Add;
            });
            Same(client.Realtime.Wire, binary ? "binary" : "json");
            if (binary && takesFrames)
            {
                var own = frames.SelectMany(frame => frame.Records).First(record => record.Id == client.PlayerId);
                That(own.Op == "a" && own.Fields["x"] is float or int && texts.Count == 0, "frames alone");
                That(frames.Any(frame => frame is { Kf: true, FrameSeq: not null, ZoneX: > 0 }), "a zone's keyframe");
            }
            else
            {
                That(frames.Count == 0 && texts.Any(text => text.Contains(client.PlayerId!)), "text alone");
                That(texts.All(text => JsonHelper.ExtractField(text, "updates")![0] == '['), "JSON");
            }
            client.Dispose();
            texts.Clear();
        }
    }

    public static void APlaneThatStaysOffSaysWhy()
    {
        var (sandbox, last) = (new Sandbox(), PlaneReason.None);
        sandbox.Set("{'gateway':'absent'}");
        var client = sandbox.InWorld("idle", realtime =>
        {
            realtime.RequestDatagram = true;
            realtime.OnPlane += (_, reason) => last = reason;
        });
        Until(() => last == PlaneReason.Unavailable, "the reason");
        Has(client.Realtime.Status.PlaneExplanation, "gateway");
    }
}
