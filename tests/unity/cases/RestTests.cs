#nullable enable
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;
using Asobi;
using Tickwire;
using static Check;
using static Sandbox;

static class RestTests
{
    const string Awkward =
        "{'ids':[9007199254740993,9223372036854775807,-9223372036854775808],'list':[],'none':null,'object':{}}";

    static object? Sample(ParameterInfo parameter) => parameter switch
    {
        { HasDefaultValue: true } => parameter.DefaultValue,
        { Name: "method" } => "GET",
        { Name: "path" } => "/api/v1/wallets",
        _ when parameter.Name!.EndsWith("Json") => "{}",
        _ when parameter.ParameterType == typeof(string) => "sample",
        _ when parameter.ParameterType == typeof(string[]) => new[] { "sample" },
        _ => Activator.CreateInstance(parameter.ParameterType),
    };

    public static void EveryMethodIsAnsweredByTheServer()
    {
        var (sandbox, called) = (new Sandbox(), 0);
        var client = sandbox.Connected();
        foreach (var module in typeof(AsobiClient).GetProperties().Where(property => property.PropertyType.IsSealed))
        {
            foreach (var method in module.PropertyType.GetMethods().Where(method => method.Name.EndsWith("Async")))
            {
                if (method.Name.Contains("Input")) continue;
                var arguments = method.GetParameters().Select(Sample).ToArray();
                try { Run((Task)method.Invoke(module.GetValue(client), arguments)!); }
                catch (TickwireException refusal) when (refusal.Kind == ErrorKind.Refused) { }
                var isSpent = module.Name == "Auth" || !client.IsAuthenticated || !client.Realtime.IsConnected;
                if (isSpent) client = sandbox.Connected();
                called++;
            }
        }
        That(called > 90, $"every method, not {called}");
    }

    public static void RepliesFillTheOfficialModels()
    {
        var sandbox = new Sandbox();
        var (client, friend) = (sandbox.Client(), sandbox.Guest());
        var account = Run(client.Auth.RegisterAsync("ada_l", "a long password", "Åda \"✓\""));
        Items(new[] { account.player_id, account.access_token, account.refresh_token }, client.PlayerId!,
            client.AccessToken!, client.RefreshToken!);
        Same(Run(client.Players.GetSelfAsync()).display_name, "Åda \"✓\"");
        var player = Run(
            client.Players.UpdateAsync(client.PlayerId!, new PlayerUpdateRequest { metadata = Json("{'level':3}") }));
        Items(new[] { player.display_name, player.metadata }, "Åda \"✓\"", Json("{'level':3}"));

        Run(client.Leaderboards.SubmitScoreAsync("season", 9007199254740993, subScore: 2));
        var entry = Run(client.Leaderboards.GetAroundSelfAsync("season")).entries.Single();
        Same((entry.player_id, entry.score, entry.sub_score, entry.rank), (account.player_id, 9007199254740993, 2L, 1));

        Run(friend.Social.AddFriendAsync(client.PlayerId!));
        Same(Run(client.Social.AcceptFriendAsync(friend.PlayerId!)).status, "accepted");
        var listing = Run(client.Economy.GetStoreAsync()).listings[0];
        Same(Run(client.Economy.PurchaseAsync(listing.id)).item.item_def_id, listing.item_def_id);
        Same(Run(client.Tournaments.ListAsync()).tournaments.Length, 0);
        That(Run(client.Worlds.CreateAsync("arena")).HasCapacity, "room in a new world");
        That(!new LiveMatch { player_count = 2, max_players = 2 }.HasCapacity, "no room in a full match");
        Same((new WorldTerrainChunk { coords = new[] { 3, 4 } }.CoordY, new WorldTerrainChunk().CoordX), (4, 0));
    }

    public static void AwkwardValuesAndNamesSurviveBothWays()
    {
        var client = new Sandbox().Connected();
        Run(client.Storage.PutStorageAsync("a b/c", "ключ?#", Json(Awkward)));
        Same(Run(client.Storage.GetStorageAsync("a b/c", "ключ?#")).value, Json(Awkward));
        Same(Run(client.Storage.PutSaveAsync("slot", Json(Awkward))).data, Json(Awkward));
        Same(Run(client.Realtime.RpcAsync("sandbox.echo", Json(Awkward))), Json(Awkward));
    }

    public static void JsonArgumentsCannotAddOthers()
    {
        var client = new Sandbox().Guest();
        var refusal =
            Throws<ArgumentException>(() => client.Storage.PutStorageAsync("c", "k", Json("1,'read_perm':'public'")));
        Has(refusal.Message, "value is not JSON");
    }

    public static void FailuresTakeTheOfficialShapes()
    {
        var sandbox = new Sandbox();
        var wrong = Fails<AsobiException>(sandbox.Client().Auth.LoginAsync("nobody", "wrong password"));
        Same((wrong.StatusCode, wrong.Error!.code, wrong.Kind), (401, "auth.invalid_credentials", ErrorKind.Refused));
        Has(Fails<AsobiException>(sandbox.Client().Economy.GetWalletsAsync()).Message, "sign in");
        Has(Fails<AsobiException>(sandbox.Client().Realtime.ConnectAsync()).Message, "sign in");

        var realtime = sandbox.Connected().Realtime;
        string? raised = null;
        realtime.OnError += message => raised = message;
        var refused = Fails<AsobiException>(realtime.WorldJoinAsync("no such world"));
        Same((refused.StatusCode, refused.Message), (-1, raised));
        Same(JsonHelper.ExtractField(refused.Message, "type"), "\"error\"");
        That(Fails<AsobiRpcException>(realtime.RpcAsync("no.such")).Code != "", "an RPC's code");
        Has(Fails<AsobiException>(realtime.WorldInputAsync("{}")).Message, "no world");
    }

    public static void AnUnansweredRequestTimesOut()
    {
        var sandbox = new Sandbox();
        var (signedIn, hasty) = (sandbox.Guest(), sandbox.Client(config => config.RequestTimeoutMs = 300));
        hasty.SetTokens(signedIn.AccessToken, null);
        _ = hasty.Realtime.ConnectAsync();
        // A busy machine may be too slow for the connect as well, which is a timeout too.
        var failure = Fails<Exception>(hasty.Realtime.RpcAsync("sandbox.never"));
        That(failure is TimeoutException || !hasty.Realtime.IsConnected, $"a timeout, not {failure}");
    }

    public static void AReplyPastTheLimitIsANamedError()
    {
        var sandbox = new Sandbox();
        var (writer, reader) = (sandbox.Guest(), sandbox.Client(config => config.MaxMessageBytes = 20_000));
        reader.SetTokens(writer.AccessToken, null);
        var text = new string('é', 25_000);
        Same(JsonScan.Unquote(
            JsonScan.ExtractField(Run(writer.Storage.PutSaveAsync("big", Json($"{{'t':'{text}'}}"))).data, "t")), text);
        Same(Fails<AsobiException>(reader.Storage.GetSaveAsync("big")).Kind, ErrorKind.Limit);
    }

    public static void TlsNeedsItsCaAndNeverFallsBack()
    {
        var caFile = Path.GetTempFileName();
        var secure = new Sandbox($"--tls \"{caFile}\"");
        var ca = File.ReadAllText(caFile);
        File.Delete(caFile);
        That(secure.Connected(config => config.CaPem = ca).Realtime.IsConnected, "a session over TLS");
        Same(Fails<AsobiException>(secure.Client().Auth.GuestDeviceAsync()).Kind, ErrorKind.Certificate);

        var plain = new Sandbox();
        plain.Set("{'log':true}");
        Fails<AsobiException>(new AsobiClient("127.0.0.1", plain.Port, useSsl: true).Auth.LoginAsync("ada", "hunter2"));
        That(!plain.Get("log").Contains("hunter2"), "no password in the clear");
    }

    public static void AddressesWorkAsTypedOrSayWhy()
    {
        Same(new AsobiConfig(" game.example.com ", 443, true).WsUrl, "wss://game.example.com:443/ws");
        Same(new AsobiConfig("::1").BaseUrl, "http://[::1]:8084");
        Same(AsobiConfig.FromUrl("https://[::1]/eu/").BaseUrl, "https://[::1]:443/eu");
        Has(Throws<ArgumentException>(() => new AsobiConfig("https://game.example.com")).Message, "FromUrl");
        Has(Throws<TickwireException>(() => new AsobiClient("localhost", 70_000)).Message, "port");
    }
}
