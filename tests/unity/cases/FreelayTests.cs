#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using Freelay;
using StandIn;
using Tickwire;
using static Check;
using static Sandbox;

static class FreelayTests
{
    /// <summary>Two clients, and each one's end of a ready connection between them.</summary>
    static (RelayPeerConnection near, RelayPeerConnection far) Pair(Sandbox broker, Action<RelayClient>? adjust = null)
    {
        var (caller, called) = (broker.Relay(adjust), broker.Relay(adjust));
        RelayPeerConnection? far = null;
        called.PeerConnectionRequested += request => (far = request).Accept();
        var near = caller.ConnectPeer(called.PeerId);
        Run(near.ReadyAsync());
        Run(far!.ReadyAsync());
        That(caller.GetConnection(called.PeerId) == near && far.Peer.PeerId == caller.PeerId, "the same objects");
        return (near, far);
    }

    public static void MembersMeetTalkAndLeave()
    {
        var (broker, profile, seen) = (new Sandbox("broker"), RelayProfile.Generate(), new List<string>());
        var (host, guest) = (broker.Relay(), broker.Relay(client => client.Profile = profile));
        var lobby = host.Join("lobby");
        lobby.PeerJoined += peer => peer.Meta = "Ada";
        lobby.Message += (_, _) => throw new FormatException();
        lobby.Message += (peer, data) => seen.Add($"{peer.Meta}: {data["say"].AsString()}");
        lobby.PeerLeft += peer => seen.Add($"{peer.Meta} left");
        var theirs = guest.Join("lobby");
        Until(() => lobby.IsJoined && theirs.IsJoined && lobby.Peers.Count == 1, "the guest");
        var member = lobby.Peers[0];
        That(host.Join("lobby") == lobby && member.PeerId == profile.PeerId, "the same channel, and the profile's id");
        That(member.PublicKey.Span.SequenceEqual(profile.PublicKey.Span), "the profile's key");

        // The host's I/O thread takes its calls in order, so the guest speaks once it has heard what came after.
        void CueTheGuest()
        {
            var heard = false;
            theirs.Message += (_, _) => heard = true;
            lobby.Send("go");
            Until(() => heard, "the cue");
        }
        member.Mute();
        CueTheGuest();
        That(theirs.Send(new Payload().Add("say", "spam")) && member.IsMuted, "a muted member");
        Until(() => host.Diagnostics.Stats.DroppedMuted == 1, "the drop");
        member.Unmute();
        CueTheGuest();
        theirs.Send(new Dictionary<string, string> { ["say"] = "hej ✓" });
        theirs.Leave();
        Until(() => seen.Count == 2 && theirs.CloseReason == CloseReason.Local, "the message and the leaving");
        Items(seen, "Ada: hej ✓", "Ada left");
        That(!theirs.Send("late") && theirs.Peers.Count == 0, "a left channel to take nothing");
        Same(Game.Exceptions.RemoveAll(exception => exception is FormatException), 1);
    }

    public static void ValuesSurviveAConnection()
    {
        var (near, far) = Pair(new Sandbox("broker"));
        var echoed = new List<object?>();
        var types = new List<VariantType>();
        far.Message += data => far.Send(data);
        near.Message += data =>
        {
            echoed.Add(data.ToObject());
            types.Add(data.GodotType);
        };
        var awkward = new object?[] { 9007199254740993, long.MinValue, 0.1, null, true, "", new int[0], new Payload() };
        near.Send(awkward);
        near.SendBytes(new byte[] { 0, 255 });
        near.Send(new Dictionary<int, string> { [7] = "seven" });
        near.SendRelay(new GodotValue(VariantType.Vector2, new[] { 1.5f, -2f }));
        Until(() => echoed.Count == 4, "the echoes");
        Same(new Payload().Add("v", echoed[0]).ToJson(),
            Json("{'v':[9007199254740993,-9223372036854775808,0.1,null,true,'',[],{}]}"));
        Items((byte[])echoed[1]!, 0, 255);
        Same(((Dictionary<object, object?>)echoed[2]!)[7L], "seven");
        Same((types[3], ((List<object?>)echoed[3]!)[1]), (VariantType.Vector2, (object)(-2.0)));
        That(near.LastReceivedMsec > 0 && near.State == SessionState.Ready, "a live connection");

        var endless = new List<object>();
        endless.Add(endless);
        Has(Throws<ArgumentException>(() => near.Send(endless)).Message, "holds itself");
        Has(Throws<ArgumentException>(() => near.Send(ulong.MaxValue)).Message, "64-bit");
        Has(Throws<ArgumentException>(() => near.Send(DateTime.MinValue)).Message, "DateTime");
        Same(Throws<TickwireException>(() => near.SendBytes(new byte[17 << 20])).Kind, ErrorKind.Limit);

        near.Close();
        Until(() => far.CloseReason == CloseReason.ClosedByPeer, "the close");
        That(far.State == null && !far.Send(1), "a closed connection to take nothing");
    }

    public static void AConnectionGoesDirectAndComesBack()
    {
        var (near, far) = Pair(new Sandbox("broker"), client =>
            (client.RtcLocalAddress, client.RtcEnabled) = ("127.0.0.1", false));
        var (seen, received) = (new List<string>(), 0);
        near.TransportChanged += (transport, _) => seen.Add($"{transport}");
        near.UpgradeFailed += seen.Add;
        far.Message += data => received = data.AsBytes().Length;
        Has(Throws<TickwireException>(() => near.RtcIceServers = new[] { new IceServer { Url = "turn:127.0.0.1" } })
            .Message, "username");
        near.RtcEnabled = true;
        near.UpgradeToRtc();
        Until(() => seen.Count == 1, "the refusal");
        Has(seen[0], "turned off");

        far.RtcEnabled = true;
        far.UpgradeToRtc();
        Until(() => near.Transport == Transport.Rtc && far.Transport == Transport.Rtc, "the upgrade");
        That(near.PeerKind == PeerKind.Tickwire && near.SendBytes(new byte[200_000]), "a long message to be taken");
        Same(near.Unacknowledged, 1L);
        Until(() => received == 200_000 && near.Unacknowledged == 0, "the message and its acknowledgement");
        near.RtcEnabled = false;
        Until(() => near.Transport == Transport.Relay, "the fallback");
        Items(seen.Skip(1), "Rtc", "Relay");
    }

    public static void RawBytesFlowWithoutAllocating()
    {
        var (near, far) = Pair(new Sandbox("broker"), client => client.RawPayloads = true);
        var (bytes, received, allocated) = (new byte[64], 0, 0L);
        far.Message += data => received += data.AsBytes().SequenceEqual(bytes) ? 1 : 0;
        for (var round = 1; round <= 20; round++)
        {
            var before = GC.GetAllocatedBytesForCurrentThread();
            near.SendBytes(bytes);
            for (var frame = 0; frame < 30_000 && received < round; frame++)
            {
                Thread.Sleep(1);
                Game.Frame();
            }
            if (round > 2) allocated += GC.GetAllocatedBytesForCurrentThread() - before;
        }
        Same((received, allocated), (20, 0L));
    }

    public static void RefusalsEndTheTasksThatWait()
    {
        var broker = new Sandbox("broker --username game --password right");
        void SignIn(RelayClient client, string password) =>
            (client.BrokerUsername, client.BrokerPassword) = ("game", password);
        Same(Throws<TickwireException>(() => broker.Relay(client => SignIn(client, "wrong"))).Kind,
            ErrorKind.Disconnected);
        Has(Throws<TickwireException>(new RelayClient { AppId = "no-broker" }.Open).Message, "broker");

        var (caller, called) =
            (broker.Relay(client => SignIn(client, "right")), broker.Relay(client => SignIn(client, "right")));
        called.PeerConnectionRequested += request => request.Reject();
        var connection = caller.ConnectPeer(called.PeerId);
        Fails<TickwireException>(connection.ReadyAsync());
        Same(connection.CloseReason, CloseReason.RejectedByPeer);
    }

    public static void AClosedClientOpensAgain()
    {
        var (client, seen) = (new Sandbox("broker").Relay(), new List<string>());
        var lobby = client.Join("lobby");
        Run(lobby.JoinedAsync());
        lobby.Left += _ => seen.Add("left");
        client.Closed += _ => seen.Add("closed");
        client.Opened += () => seen.Add("opened");
        client.Close();
        Until(() => seen.Contains("closed"), "the close");
        Run(client.OpenAsync());
        Items(seen, "left", "closed", "opened");
    }

    public static void AProfileIsSavedAndLoaded()
    {
        var (profile, folder) =
            (RelayProfile.FromSeed(new byte[32]), Path.Combine(Path.GetTempPath(), Path.GetRandomFileName()));
        var path = Path.Combine(Directory.CreateDirectory(folder).FullName, "spelare ✓.grpf");
        Same(Throws<TickwireException>(() => RelayProfile.LoadFrom(path)).Kind, ErrorKind.NotFound);
        profile.Save(path);
        Same(RelayProfile.LoadFrom(path).PeerId, profile.PeerId);
        Has(Throws<TickwireException>(() => RelayProfile.FromSeed(new byte[3])).Message, "32 bytes");
        Directory.Delete(folder, true);
    }
}
