#nullable enable
using System;
using System.Linq;
using System.Threading;
using Asobi;
using StandIn;
using UnityEngine;
using static Check;
using static Sandbox;

static class CredentialTests
{
    const string DeviceKey = "asobi_guest_device", TokenKey = "asobi_refresh_token";
    static readonly string Secret = Convert.ToBase64String(NotRandom(32));

    static byte[] NotRandom(int count) => Enumerable.Repeat((byte)0xfb, count).ToArray();

    static AsobiClient Launch(Sandbox sandbox) => new("127.0.0.1", sandbox.Port);

    public static void AGuestSavedByTheOfficialSdkKeepsTheAccount()
    {
        var sandbox = new Sandbox();
        var original = Run(sandbox.Client().Auth.GuestAsync("old/device+id==", Secret));
        var saved = Json($"{{'device_id':'old/device+id==','device_secret':'{Secret}'}}");
        PlayerPrefs.SetString(DeviceKey, saved);
        Same(Run(Launch(sandbox).Auth.GuestDeviceAsync()).player_id, original.player_id);
        Same(Game.SavedPrefs[DeviceKey], saved);
    }

    public static void ANewGuestIsSavedBeforeItIsSent()
    {
        var sandbox = new Sandbox();
        var options = new DeviceOptions { DeviceId = "mine", RandomBytes = NotRandom };
        var signIn = Launch(sandbox).Auth.GuestDeviceAsync(options);
        Same(Game.SavedPrefs[DeviceKey], Json($"{{'device_id':'mine','device_secret':'{Secret}'}}"));
        That(Run(signIn).created, "a new account");
        Same(Run(Launch(sandbox).Auth.GuestDeviceAsync()).player_id, signIn.Result.player_id);
    }

    public static void ADamagedGuestIsReportedAndKept()
    {
        var auth = Launch(new Sandbox()).Auth;
        var damaged = new[] { "{'device_id':'a','device_sec", "{'device_id':'a'}", $"{{'device_secret':'{Secret}'}}",
            "{'device_id':'a','device_secret':'AAAA'}", "[]", " " };
        foreach (var saved in damaged.Select(Json))
        {
            PlayerPrefs.SetString(DeviceKey, saved);
            var failure = Fails<AsobiException>(auth.GuestDeviceAsync());
            Has(failure.Message, DeviceKey);
            Same((failure.Error!.code, PlayerPrefs.GetString(DeviceKey, "")), ("damaged_credentials", saved));
        }
        auth.ClearGuestDevice();
        That(Run(auth.GuestDeviceAsync()).created, "a new guest once the old is given up");
    }

    public static void ASavedRefreshTokenSignsInAndIsReplaced()
    {
        var sandbox = new Sandbox();
        var before = sandbox.Guest();
        PlayerPrefs.SetString(TokenKey, before.RefreshToken!);
        var client = Launch(sandbox);
        Same((client.RefreshToken, client.IsAuthenticated), (before.RefreshToken, false));
        Same(Run(client.Auth.RefreshAsync()).refresh_token, Game.SavedPrefs[TokenKey]);
        That(client.IsAuthenticated && client.RefreshToken != before.RefreshToken, "a new pair");
        Run(client.Realtime.ConnectAsync());
        Same(client.PlayerId, before.PlayerId);

        Run(client.Auth.LogoutAsync());
        Same((client.IsAuthenticated, client.PlayerId, Game.SavedPrefs.ContainsKey(TokenKey)), (false, null, false));
    }

    public static void ADamagedRefreshTokenIsReportedAndKept()
    {
        PlayerPrefs.SetString(TokenKey, "half a tøken");
        var sandbox = new Sandbox();
        Launch(sandbox).Dispose();
        Has(Game.Warnings.Single(), TokenKey);
        Same(PlayerPrefs.GetString(TokenKey, ""), "half a tøken");
        Run(Launch(sandbox).Auth.GuestDeviceAsync());
        Same(Game.SavedPrefs[TokenKey + "_damaged"], "half a tøken");
    }

    public static void ATokenReplacedAfterTheLastFrameIsSavedOnDispose()
    {
        var sandbox = new Sandbox();
        var client = Launch(sandbox);
        Run(client.Auth.GuestDeviceAsync());
        // No frame may run, so nothing tells when the refresh is done: the wait grows until it has been.
        for (var wait = 50; ; wait *= 2)
        {
            var spent = Game.SavedPrefs[TokenKey];
            _ = client.Auth.RefreshAsync();
            Thread.Sleep(wait);
            client.Dispose();
            if (Game.SavedPrefs[TokenKey] != spent) break;
            That(wait < 20_000, "the new token to be saved");
            Run((client = Launch(sandbox)).Auth.GuestDeviceAsync());
        }
        Run(Launch(sandbox).Auth.RefreshAsync());
    }

    public static void RevokedTokensAskForASignIn()
    {
        var (sandbox, changes, asked) = (new Sandbox(), 0, 0);
        var client = Launch(sandbox);
        client.OnTokensChanged += () => changes++;
        client.OnSignInRequired += _ => asked++;
        Run(client.Auth.GuestDeviceAsync());
        sandbox.Set("{'expire_tokens':true}");
        Run(client.Economy.GetWalletsAsync());
        Same((changes, asked, client.RefreshToken), (2, 0, Game.SavedPrefs[TokenKey]));
        sandbox.Set("{'revoke_tokens':true}");
        Fails<AsobiException>(client.Economy.GetWalletsAsync());
        Same((asked, client.IsAuthenticated, Game.SavedPrefs.ContainsKey(DeviceKey)), (1, false, true));
    }
}
