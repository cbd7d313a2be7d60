// The scenario that every binding passes, and the code of docs/unreal.md.

#include "../../examples/unreal/Walker.cpp"

TEST(sign_in_join_move_survive_a_cut_and_chat)
{
	const FGame Game, Other;
	const auto Connected = Hear(Game->Realtime->OnConnected), Reconnected = Hear(Game->Realtime->OnReconnected);
	const auto Reconnecting = Hear(Game->Realtime->OnReconnecting);
	const auto MoveWithThePlaneOn = [&]
	{
		UNTIL(Game->Client->GetStatus().Plane == ETickwirePlane::Active && Game.Me() != 0, Frame());
		const double Before = Game.X();
		CHECK(Game->Realtime->WorldInput(uR"({"kind":"move","dx":3,"dy":0})") > 0);
		UNTIL(Game.X() > Before + 2 && Game->Client->GetStats().PoseDatagrams > 0, Frame());
	};
	Game->Realtime->bRequestDatagram = true;
	Game.Play(u"arena");
	MoveWithThePlaneOn();
	Sandbox(R"({"drop_sockets":true})");
	CHECK(get<0>(Next(Reconnecting)) == 1);
	Next(Reconnected);
	MoveWithThePlaneOn();
	CHECK(Connected->size() == 1 && Game->Realtime->GrantedWire == u"binary");

	const auto Chat = Hear(Other->Freelay->OnChannelMessage);
	Other.EnterLobby(u"unreal-scenario");
	CHECK(Game->Freelay->SendText(Game.EnterLobby(u"unreal-scenario"), u"gg é 🎉"));
	const FFreelayMessage Heard = get<1>(Next(Chat));
	CHECK(Heard.Text == u"gg é 🎉" && Heard.PeerId == Game->Freelay->GetPeerId());
}

TEST(the_guides_actor_walks_east)
{
	const FGame Game;
	AWalker* Walker = NewObject<AWalker>(Game.Instance.Get());
	Walker->Server = ToString(harness::server);
	Walker->BeginPlay();
	UNTIL(Walker->GetActorLocation().X != 0, (Frame(), Walker->Tick(0)));
	const double Start = Walker->GetActorLocation().X;
	UNTIL(Walker->GetActorLocation().X > Start + 3, (Frame(), Walker->Tick(0.002f)));
}
