// When delegates run, and what is left when objects go.

#include "AsobiRpcAction.h"

TEST(delegates_run_only_when_their_own_world_ticks)
{
	const FGame Game;
	FOnAsobiAuthResponse Callback;
	const auto Heard = Hear(Callback);
	Game->Auth->Login(u"nobody", u"wrong", Callback);
	std::erase(Worlds, Game.Instance->GetWorld());
	const FGame Other;
	Other.SignIn();
	CHECK(Heard->empty());
	Worlds.push_back(Game.Instance->GetWorld());
	CHECK(!get<0>(Next(Heard)));
}

TEST(a_stalled_server_blocks_neither_a_connect_nor_a_frame_nor_the_end)
{
	{
		const FGame Game;
		Game.SignIn();
		Sandbox(R"({"stall_sockets":true})");
		Game->Realtime->Connect(FString());
		UNTIL(Game->Client->GetStatus().Connection == ETickwireConnection::Connecting, Frame());
		UAsobiRpcAction::AsobiRpc(Game->Realtime, u"sandbox.never", FString())->Activate();
	}
	Sandbox(R"({"stall_sockets":false})");
}

TEST(a_shutdown_ends_each_request_and_the_connection_once)
{
	const FGame Game;
	Game.Connect();
	const auto Ended = Hear(Game->Realtime->OnDisconnected);
	int Answers = 0;
	Game->Realtime->RpcJson(u"sandbox.never", FString(), [&](const FString&, const FAsobiRpcError* Error)
	{
		CHECK(Error && Error->Code == u"disconnected");
		Answers++;
	});
	Game->Client->Shutdown();
	Next(Ended);
	Game->Realtime->Connect(FString());
	UNTIL(Game->Realtime->IsConnected(), Frame());
	CHECK(Answers == 1 && Ended->empty());
}

TEST(a_socket_that_is_collected_inside_its_delegate_disconnects)
{
	const FGame Game;
	Game.SignIn();
	std::optional<TStrongObjectPtr<UAsobiWebSocket>> Socket(Rooted<UAsobiWebSocket>());
	(*Socket)->BindToClient(Game->Client);
	(*Socket)->GetEntities()->OnEntityAdded.AddLambda([&](int64, const FString&)
	{
		Socket.reset();
		StandIn::CollectGarbage();
	});
	(*Socket)->Connect(FString());
	(*Socket)->WorldCreate(u"idle");
	UNTIL(!Socket && Game->Client->GetStatus().Connection == ETickwireConnection::Disconnected, Frame());
}

TEST(a_shutdown_inside_an_update_is_the_last_one)
{
	const FGame Game;
	Game.Play(u"arena");
	int Updates = 0;
	Game->Entities->OnEntityUpdated.AddLambda([&](int64 Handle, const FString& Id, const TArray<FString>&)
	{
		CHECK(Game->Entities->FindEntity(Id) == Handle);
		Game->Client->Shutdown();
		Updates++;
	});
	UNTIL(Updates > 0, Frame());
	CHECK(Updates == 1 && Game.Me() == 0);
}

TEST(a_thousand_clients_leave_no_thread_or_descriptor)
{
	const int ThreadsBefore = threads(), DescriptorsBefore = descriptors();
	for (int Round = 0; Round < 1000; Round++)
	{
		std::optional<TStrongObjectPtr<UAsobiClient>> Client(Rooted<UAsobiClient>());
		(*Client)->SetBaseUrl(ToString(harness::server));
		for (int Request = 0; Request < 2; Request++)
		{
			(*Client)->Request("auth.login", {{"username", "nobody"}, {"password", "wrong"}}, [&](const FAsobiReply& Reply)
			{
				if (Client && Round % 20 == 0)
				{
					(*Client)->Shutdown();
				}
				Client.reset();
				StandIn::CollectGarbage();
				CHECK(!Reply.Error().Reason.IsEmpty());
			});
		}
		UNTIL(!Client || Round % 10 != 0, Frame());
		if (Round % 250 == 0)
		{
			const FGame Game;
			Game->Realtime->bRequestDatagram = true;
			Game.Play(u"idle");
			Game.EnterLobby(u"unreal-cycles");
		}
		Client.reset();
		StandIn::CollectGarbage();
	}
	UNTIL(threads() <= ThreadsBefore && descriptors() <= DescriptorsBefore, 0);
}
