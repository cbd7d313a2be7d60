// The guest and the refresh token, in the official SDK's SaveGame slots.

#include "AsobiSaveGame.h"
#include "Kismet/GameplayStatics.h"

static UAsobiSaveGame* SavedIn(const FString& Slot) { return Cast<UAsobiSaveGame>(UGameplayStatics::LoadGameFromSlot(Slot, 0)); }
static void Damage(const TCHAR* Slot) { StandIn::Slots[{Slot, 0}] = [] { return nullptr; }; }
static auto SignInAsDevice(const FGame& Game) { return Call<UAsobiAuth>(Game->Auth, &UAsobiAuth::GuestDevice); }

TEST(a_guest_that_the_official_sdk_saved_keeps_its_account)
{
	UAsobiSaveGame* Official = NewObject<UAsobiSaveGame>();
	Official->DeviceId = u"AAECAwQFBgcICQoLDA0ODw==";
	Official->DeviceSecret = u"AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
	const FGame Before, After;
	const FAsobiAuthTokens Made = get<1>(Call<UAsobiAuth>(Before->Auth, &UAsobiAuth::Guest, Official->DeviceId, Official->DeviceSecret));
	UGameplayStatics::SaveGameToSlot(Official, u"AsobiGuestDevice", 0);
	const FAsobiAuthTokens Resumed = get<1>(SignInAsDevice(After));
	CHECK(Made.bCreated && Resumed.bGuest && !Resumed.bCreated && Resumed.PlayerId.Equals(Made.PlayerId));

	FAsobiDeviceOptions Counting;
	Counting.RandomBytes = [](int32 Count)
	{
		TArray<uint8> Bytes;
		while (Bytes.Num() < Count)
		{
			Bytes.Add(static_cast<uint8>(Bytes.Num()));
		}
		return Bytes;
	};
	const FAsobiDeviceCredentials Counted = AsobiDevice::Generate(Counting);
	CHECK(Counted.DeviceId.Equals(Official->DeviceId) && Counted.DeviceSecret.Equals(Official->DeviceSecret));
}

TEST(a_new_guest_is_saved_before_it_is_used)
{
	const FGame Game;
	StandIn::bDiskFull = true;
	const auto [bSuccess, Tokens, Error] = SignInAsDevice(Game);
	CHECK(!bSuccess && Error.Message.Contains(u"AsobiGuestDevice cannot be written") && Game->Client->GetPlayerId().IsEmpty());
	StandIn::bDiskFull = false;
	const FString First = get<1>(SignInAsDevice(Game)).PlayerId;
	CHECK(SavedIn(u"AsobiGuestDevice")->DeviceSecret.Len() == 44 && get<1>(SignInAsDevice(Game)).PlayerId.Equals(First));
	AsobiDevice::Clear();
	CHECK(get<1>(SignInAsDevice(Game)).bCreated);
}

TEST(a_damaged_save_is_reported_and_left_alone)
{
	Damage(u"AsobiGuestDevice");
	Damage(u"AsobiSession");
	const FGame Game;
	const auto Faults = Hear(Game->Client->OnSaveFailed);
	CHECK(get<2>(SignInAsDevice(Game)).Message.Contains(u"AsobiGuestDevice is damaged"));
	Game.SignIn();
	CHECK(get<0>(Next(Faults)).Contains(u"AsobiSession is damaged") && !SavedIn(u"AsobiGuestDevice") && !SavedIn(u"AsobiSession"));
	Game->Client->ClearTokens();
	Game.SignIn();
	CHECK(SavedIn(u"AsobiSession")->RefreshToken.Equals(Game->Client->GetRefreshToken()));
}

TEST(the_saved_refresh_token_signs_in_on_the_next_run)
{
	FString Player;
	{
		const FGame First;
		First.SignIn();
		Player = First->Client->GetPlayerId();
	}
	for (int Run = 0; Run < 2; Run++)
	{
		const FGame Game;
		const FString Spent = Game->Client->GetRefreshToken();
		Game->Realtime->Connect(FString());
		UNTIL(Game->Realtime->IsConnected(), Frame());
		CHECK(Game->Client->GetPlayerId().Equals(Player) && !SavedIn(u"AsobiSession")->RefreshToken.Equals(Spent));
	}
	const FGame Last;
	CHECK(get<1>(Call<UAsobiAuth>(Last->Auth, &UAsobiAuth::Refresh, Last->Client->GetRefreshToken())).AccessToken.Len() > 0);
	CHECK(get<0>(Call<UAsobiAuth>(Last->Auth, &UAsobiAuth::Logout)) && SavedIn(u"AsobiSession")->RefreshToken.IsEmpty());
}

TEST(another_players_refresh_token_does_not_keep_the_id)
{
	const FGame Game, Other;
	Game.SignIn();
	Other.SignIn();
	const FString Before = Game->Client->GetPlayerId();
	CHECK(get<0>(Call<UAsobiAuth>(Game->Auth, &UAsobiAuth::Refresh, Other->Client->GetRefreshToken())));
	CHECK(!Game->Client->GetPlayerId().Equals(Before));
}

TEST(an_expired_token_is_refreshed_and_a_revoked_one_reported)
{
	const FGame Game;
	FOnAsobiAuthResponse SignedIn;
	bool bStoredFirst = false;
	SignedIn.Function = [&](bool, const FAsobiAuthTokens& Tokens, const FAsobiError&)
	{
		bStoredFirst = Game->Client->GetAuthToken().Equals(Tokens.AccessToken);
	};
	const auto Rotated = Hear(Game->Client->OnTokenRotated);
	const auto Expired = Hear(Game->Client->OnAuthExpired);
	Game->Auth->GuestDevice(SignedIn);
	UNTIL(bStoredFirst, Frame());
	const FString First = get<0>(Next(Rotated));
	const auto GetWallets = [&] { return get<0>(Call<UAsobiClient>(Game->Client, &UAsobiClient::Get, u"/api/v1/wallets")); };
	Sandbox(R"({"expire_tokens":true})");
	CHECK(GetWallets() && !get<0>(Next(Rotated)).Equals(First));
	Sandbox(R"({"revoke_tokens":true})");
	CHECK(!GetWallets());
	Next(Expired);
	CHECK(SavedIn(u"AsobiSession")->RefreshToken.IsEmpty());
}
