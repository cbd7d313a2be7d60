// The official REST classes, and the async nodes.

#include "AsobiDirectMessage.h"
#include "AsobiEconomy.h"
#include "AsobiLeaderboard.h"
#include "AsobiMatch.h"
#include "AsobiMatchmaker.h"
#include "AsobiOperations.h"
#include "AsobiRpcAction.h"
#include "AsobiSocial.h"
#include "AsobiStorage.h"
#include "AsobiTournament.h"
#include "AsobiWorld.h"

/** Activates a node, collects garbage, and gives whether its Success pin fired, with the result and the error. */
template <class TAction>
static auto RunNode(TAction* Action)
{
	const auto Successes = Hear(Action->Success), Failures = Hear(Action->Failure);
	const TWeakObjectPtr<TAction> Node(Action);
	Action->Activate();
	StandIn::CollectGarbage();
	UNTIL(!Successes->empty() || !Failures->empty(), Frame());
	StandIn::CollectGarbage();
	CHECK(Successes->size() + Failures->size() == 1 && !Node.IsValid());
	return std::tuple_cat(std::tuple(Failures->empty()), (Failures->empty() ? Successes : Failures)->front());
}

TEST(the_economy_comes_as_the_official_structs)
{
	const FGame Game;
	Game.SignIn();
	UAsobiEconomy* Economy = Game.Make<UAsobiEconomy>();
	const FAsobiStoreListing Listing = get<1>(Call(Economy, &UAsobiEconomy::GetStoreListings))[0];
	CHECK(Listing.Price == 60 && Listing.bActive && Listing.MetadataJson == u"{}");
	CHECK(get<0>(Call(Economy, &UAsobiEconomy::Purchase, Listing.Id, 1)));
	CHECK(get<1>(Call(Economy, &UAsobiEconomy::GetWallets))[0].Balance == 40);
	CHECK(get<1>(Call(Economy, &UAsobiEconomy::GetWalletHistory, u"gold"))[0].Amount == -60);
	const auto [bBought, Body] = Call(Economy, &UAsobiEconomy::Purchase, Listing.Id, 1);
	CHECK(!bBought && Body.Contains(u"economy.insufficient_funds"));
	CHECK(get<0>(Call(Economy, &UAsobiEconomy::ConsumeItem, get<1>(Call(Economy, &UAsobiEconomy::GetInventory))[0].Id, 1)));
}

TEST(each_official_class_reaches_its_routes)
{
	const FGame Game, Friend;
	Friend.SignIn();
	const FAsobiAuthTokens Tokens = get<1>(Call<UAsobiAuth>(Game->Auth, &UAsobiAuth::Register, u"unreal_ann", u"pass \"word\" é", u""));
	const FAsobiError Refusal = get<2>(Call<UAsobiAuth>(Game->Auth, &UAsobiAuth::Login, u"unreal_ann", u"wrong"));
	CHECK(Tokens.Username == u"unreal_ann" && Refusal.StatusCode == 401 && Refusal.Reason == u"auth.invalid_credentials");

	const FString Profile = get<1>(Call(Game.Make<UAsobiMatch>(), &UAsobiMatch::UpdatePlayer, Tokens.PlayerId, u"Änn", u""));
	CHECK(UAsobiClient::ParsePlayer(UAsobiClient::ParseJson(Profile)).DisplayName == u"Änn");

	CHECK(get<0>(Call(Game.Make<UAsobiStorage>(), &UAsobiStorage::PutSave, u"one", uR"({"level":3})")));
	CHECK(get<1>(Call(Game.Make<UAsobiStorage>(), &UAsobiStorage::ListSaves))[0].Slot == u"one");
	CHECK(get<1>(Call(Game.Make<UAsobiStorage>(), &UAsobiStorage::PutSave, u"one", u"{oops")).Contains(u"not JSON"));

	const int64 Score = (1LL << 53) + 1;
	CHECK(get<0>(Call(Game.Make<UAsobiLeaderboard>(), &UAsobiLeaderboard::Submit, u"unreal", Score, 0)));
	CHECK(get<1>(Call(Game.Make<UAsobiLeaderboard>(), &UAsobiLeaderboard::GetTop, u"unreal"))[0].Score == Score);

	const FString FriendId = Friend->Client->GetPlayerId();
	CHECK(get<0>(Call(Game.Make<UAsobiSocial>(), &UAsobiSocial::AddFriend, FriendId)));
	CHECK(get<1>(Call(Game.Make<UAsobiSocial>(), &UAsobiSocial::GetFriends))[0].FriendId == FriendId);
	CHECK(get<0>(Call(Game.Make<UAsobiDirectMessage>(), &UAsobiDirectMessage::Send, FriendId, u"hi")));
	CHECK(get<2>(Call(Game.Make<UAsobiDirectMessage>(), &UAsobiDirectMessage::History, FriendId, 0))[0].Content == u"hi");

	const FAsobiWorldInfo World = get<1>(Call(Game.Make<UAsobiWorld>(), &UAsobiWorld::Create, u"idle"));
	CHECK(get<1>(Call(Game.Make<UAsobiWorld>(), &UAsobiWorld::Get, World.WorldId)).GridSize == 3);
	const FAsobiMatchmakerTicket Ticket = get<1>(Call(Game.Make<UAsobiMatchmaker>(), &UAsobiMatchmaker::Add, u"duel", TArray<FString>()));
	CHECK(get<0>(Call(Game.Make<UAsobiMatchmaker>(), &UAsobiMatchmaker::Remove, Ticket.TicketId)));
	CHECK(get<0>(Call(Game.Make<UAsobiTournament>(), &UAsobiTournament::List)));
}

TEST(wide_integers_empty_containers_and_null_survive_both_ways)
{
	const FGame Game;
	Game.Connect();
	const FString Members[] = {uR"("odd":9007199254740993)", uR"("least":-9223372036854775808)", uR"("most":9223372036854775807)",
		uR"("object":{})", uR"("array":[])", uR"("null":null)", uR"("text":"é\"🎉")", uR"("list":[1.5,true])"};
	FString Json;
	for (const FString& Member : Members)
	{
		Json = Json + (Json.IsEmpty() ? u"{" : u",") + Member;
	}
	Json = Json + u"}";
	FString ThroughEngineJson;
	Game->Realtime->Rpc(u"sandbox.echo", UAsobiClient::ParseJson(Json), [&](const FString& Result, const FAsobiRpcError*) { ThroughEngineJson = Result; });
	const FString ThroughNode = get<1>(RunNode(UAsobiRpcAction::AsobiRpc(Game->Realtime, u"sandbox.echo", Json)));
	for (const FString& Member : Members)
	{
		CHECK(ThroughEngineJson.Contains(Member) && ThroughNode.Contains(Member));
	}
}

TEST(a_node_fires_one_pin_however_it_ends)
{
	const FGame Game;
	CHECK(get<2>(RunNode(UAsobiOperations::AsobiEconomyGetWallets(nullptr))).Message.Contains(u"no client"));
	CHECK(get<2>(RunNode(UAsobiOperations::AsobiEconomyGetWallets(Game->Client))).Kind == ETickwireError::InvalidState);
	CHECK(get<2>(RunNode(UAsobiRpcAction::AsobiRpc(nullptr, u"sandbox.echo", u""))).Code == u"not_connected");
	CHECK(get<2>(RunNode(UAsobiRpcAction::AsobiRpc(Game->Realtime, u"sandbox.echo", u""))).Code == u"not_connected");
	Game.Connect();
	CHECK(get<1>(RunNode(UAsobiOperations::AsobiWorldsList(Game->Client, u"", EAsobiFlag::Yes))).Contains(u"worlds"));
	CHECK(get<1>(RunNode(UAsobiCallAction::AsobiCall(Game->Client, u"world.create", uR"({"mode":"idle"})"))).Contains(u"world_id"));
	CHECK(get<2>(RunNode(UAsobiCallAction::AsobiCall(Game->Client, u"world.jion", u""))).Message.Contains(u"world.jion"));
	CHECK(get<2>(RunNode(UAsobiOperations::AsobiSavesPut(Game->Client, u"one", u"{oops", 0))).Message.Contains(u"not JSON"));
	const FAsobiRpcError Unknown = get<2>(RunNode(UAsobiRpcAction::AsobiRpc(Game->Realtime, u"no.such", u"")));
	CHECK(Unknown.Code.Contains(u"rpc.") && Unknown.DetailsJson.Contains(u"{"));
}
