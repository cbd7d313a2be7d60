// The socket, used as games on the official SDK use it.

TEST(separate_objects_find_a_match_as_with_the_official_sdk)
{
	struct FPlayer
	{
		const TStrongObjectPtr<UAsobiClient> Client = Rooted<UAsobiClient>();
		const TStrongObjectPtr<UAsobiWebSocket> Socket = Rooted<UAsobiWebSocket>();
	} Players[2];
	UAsobiWebSocket* First = Players[0].Socket.Get();
	const auto Matched = Hear(First->OnMatchMatched), Ended = Hear(First->OnDisconnected);
	const auto States = Hear(First->OnMatchState);
	const auto Events = Hear(First->OnMatchEvent);
	const auto Messages = Hear(First->OnMessage);
	for (const FPlayer& Player : Players)
	{
		Player.Client->SetBaseUrl(ToString(harness::server));
		UAsobiAuth* Auth = NewObject<UAsobiAuth>();
		Auth->Init(Player.Client.Get());
		const FAsobiDeviceCredentials Creds = AsobiDevice::Generate();
		CHECK(get<0>(Call(Auth, &UAsobiAuth::Guest, Creds.DeviceId, Creds.DeviceSecret)));
		Player.Socket->OnConnected.AddLambda([&Player]
		{
			Player.Socket->Authenticate(Player.Client->GetAuthToken());
			Player.Socket->MatchmakerAdd(u"duel", FString(), {});
		});
		Player.Socket->Connect(ToString("ws" + harness::server.substr(4) + "/ws"));
		StandIn::CollectGarbage();
	}
	CHECK(get<0>(Next(Messages)) == u"session.connected");
	CHECK(get<0>(Next(Matched)).Contains(u"match_id") && get<0>(Next(Events)) == u"matched");
	CHECK(First->SendMatchInput(FString()) && !First->SendMatchInput(u"[]") && get<0>(Next(States)).Contains(u"tick"));
	First->Disconnect();
	CHECK(!First->IsConnected() && get<0>(Next(Ended)).IsEmpty());
}

TEST(a_bound_socket_that_connects_first_starts_when_the_player_signs_in)
{
	const FGame Game;
	Game->Realtime->Connect(FString());
	Game.SignIn();
	UNTIL(Game->Client->GetStatus().Connection == ETickwireConnection::Connected, Frame());
}

TEST(a_failed_connect_says_why_and_can_be_tried_again)
{
	const FGame Game;
	const auto Errors = Hear(Game->Realtime->OnError);
	const auto Ended = Hear(Game->Realtime->OnDisconnected);
	Game.SignIn();
	Game->Realtime->Connect(u"localhost:8084");
	CHECK(get<0>(Next(Errors)).Contains(u"no scheme"));
	Sandbox(R"({"refuse_connections":true})");
	Game->Realtime->Connect(FString());
	CHECK(get<0>(Next(Errors)).Contains(u"503") && get<0>(Next(Ended)).Contains(u"503") && !Game->Realtime->IsConnected());
	Sandbox(R"({"refuse_connections":false})");
	Game->Realtime->Connect(FString());
	Game->Realtime->WorldJoin(u"nowhere");
	CHECK(get<0>(Next(Errors)).Contains(u"not_found") && Game->Realtime->IsConnected() && Ended->empty());
}

TEST(a_connect_from_inside_on_error_is_announced)
{
	const FGame Game;
	const auto Connected = Hear(Game->Realtime->OnConnected);
	Game.SignIn();
	Game->Realtime->OnError.AddLambda([&](const FString&)
	{
		Sandbox(R"({"refuse_connections":false})");
		Game->Realtime->Connect(FString());
	});
	Sandbox(R"({"refuse_connections":true})");
	Game->Realtime->Connect(FString());
	Next(Connected);
}

TEST(a_new_token_keeps_each_socket_and_a_new_player_ends_it)
{
	const FGame Game;
	Game.Connect();
	const TStrongObjectPtr<UAsobiWebSocket> Second = Rooted<UAsobiWebSocket>();
	const auto Ended = Hear(Game->Realtime->OnDisconnected), SecondEnded = Hear(Second->OnDisconnected);
	Second->BindToClient(Game->Client);
	Second->Connect(FString());
	UNTIL(Second->IsConnected(), Frame());
	CHECK(get<0>(Call<UAsobiAuth>(Game->Auth, &UAsobiAuth::Refresh, FString())));
	UNTIL(Second->GetClient()->GetAuthToken().Equals(Game->Client->GetAuthToken()), Frame());
	const auto Lists = Hear(Second->OnWorldList);
	Second->WorldList(FString());
	Next(Lists);
	CHECK(Second->GetClient() != Game->Client && Ended->empty() && SecondEnded->empty());
	Game.SignIn();
	Next(Ended);
	Next(SecondEnded);
	CHECK(!Game->Realtime->IsConnected() && !Second->IsConnected());
}

TEST(each_message_reaches_its_official_delegate)
{
	const FGame Game;
	Game.Connect();
	UAsobiWebSocket& Socket = *Game->Realtime;
	const auto Pushed = [&](auto& Delegate, const char* Type, const char* Payload = R"({"a":1})")
	{
		const auto Heard = Hear(Delegate);
		Game.Push(Type, Payload);
		return Next(Heard);
	};
	CHECK(get<0>(Pushed(Socket.OnError, "error", R"({"reason":"why"})")).Contains(u"why"));
	CHECK(get<0>(Pushed(Socket.OnMatchJoined, "match.joined", R"({"match_id":"m"})")) == uR"({"match_id":"m"})");
	CHECK(get<0>(Pushed(Socket.OnMatchState, "match.state")) == uR"({"a":1})");
	CHECK(get<0>(Pushed(Socket.OnMatchEvent, "match.vote_start")) == u"vote_start");
	Pushed(Socket.OnMatchLeft, "match.left");
	CHECK(get<0>(Pushed(Socket.OnMatchmakerQueued, "matchmaker.queued", R"({"ticket_id":"t"})")) == u"t");
	Pushed(Socket.OnMatchmakerRemoved, "matchmaker.removed");
	CHECK(get<0>(Pushed(Socket.OnNotificationReceived, "notification.new")) == uR"({"a":1})");
	Pushed(Socket.OnVoteCastOk, "vote.cast_ok");
	Pushed(Socket.OnVoteVetoOk, "vote.veto_ok");
	CHECK(get<0>(Pushed(Socket.OnDmMessage, "dm.message", R"({"content":"hi","sent_at":12})")).SentAt == u"12");
	CHECK(get<0>(Pushed(Socket.OnDmSent, "dm.sent", R"({"channel_id":"c"})")) == u"c");
	CHECK(get<0>(Pushed(Socket.OnModuleEvent, "module.event", R"({"event":"e","data":[1]})")).DataJson == u"[1]");
	CHECK(get<0>(Pushed(Socket.OnMessage, "unheard.of")) == u"unheard.of");

	const auto Joined = Hear(Socket.OnChatJoined), Left = Hear(Socket.OnChatLeft), Presence = Hear(Socket.OnPresenceUpdated);
	const auto Chat = Hear(Socket.OnChatReceived);
	Socket.ChatJoin(u"global:lobby");
	CHECK(get<0>(Next(Joined)) == u"global:lobby");
	Socket.ChatSend(u"global:lobby", u"héllo");
	CHECK(get<1>(Next(Chat)).Contains(u"héllo"));
	Socket.ChatLeave(u"global:lobby");
	Socket.UpdatePresence(u"away");
	CHECK(get<0>(Next(Left)) == u"global:lobby" && get<0>(Next(Presence)) == u"away");

	const auto Entered = Hear(Socket.OnWorldJoined);
	const auto Lists = Hear(Socket.OnWorldList);
	const auto Said = Hear(Socket.OnGameMessage);
	const auto Failed = Hear(Socket.OnGameError);
	const auto Acks = Hear(Socket.OnWorldAck);
	const auto Gone = Hear(Socket.OnWorldLeft);
	Socket.WorldCreate(u"idle");
	CHECK(get<0>(Next(Entered)).Mode == u"idle");
	Socket.WorldList(u"idle");
	CHECK(!get<0>(Next(Lists)).IsEmpty());
	CHECK(Socket.WorldInputWithSeq(uR"({"kind":"say","message":{"n":1}})", 41) == 41 && get<0>(Next(Acks)).Seq == 41);
	CHECK(Socket.WorldInput(uR"({"kind":"fail"})") == 42 && !get<0>(Next(Failed)).Message.IsEmpty());
	const FAsobiGameMessage Message = get<0>(Next(Said));
	CHECK(Message.MessageJson == uR"({"n":1})" && Message.Message->AsObject().IsValid() && Said->empty());
	CHECK(get<0>(Pushed(Socket.OnWorldTerrain, "world.terrain", R"({"coords":[4,5],"data":"AA=="})")).CoordY == 5);
	CHECK(get<0>(Pushed(Socket.OnWorldEvent, "world.phase_changed")) == u"phase_changed");
	Socket.WorldLeave();
	Next(Gone);
}

TEST(raw_ticks_come_as_text_or_as_the_official_frame)
{
	const FGame Text, Binary;
	const auto Ticks = Hear(Text->Realtime->OnWorldTick);
	const auto Payloads = Hear(Text->Realtime->OnWorldTickPayload);
	Text.Play(u"crowd");
	CHECK(get<1>(Next(Ticks)).Contains(uR"("op":"a")") && get<0>(Next(Payloads)).Contains(u"zone"));

	Binary->Realtime->bRequestBinaryWire = true;
	Binary.Play(u"crowd");
	const auto Frames = Hear(Binary->Realtime->OnWorldTickBinary);
	const asobi::core::WireFrame Keyframe = get<0>(Next(Frames));
	CHECK(Keyframe.Kf && Keyframe.Records.size() == 401 && Keyframe.Records[0].Op == asobi::core::WireOp::Add);
	CHECK(std::holds_alternative<float>(Keyframe.Records[0].Fields.at("x")));
	Frames->clear();
	Binary->Realtime->WorldResync(0, 0);
	UNTIL(get<0>(Next(Frames)).Kf, 0);
}

TEST(a_fallback_and_a_drop_are_told)
{
	const FGame Game;
	const auto Planes = Hear(Game->Realtime->OnPlaneChanged);
	const auto Notices = Hear(Game->Client->OnNotice);
	Sandbox(R"({"gateway":"absent"})");
	Game->Realtime->bRequestDatagram = true;
	CHECK(Game->Client->SetLogLevel(ETickwireLog::Trace));
	Game.Play(u"idle");
	UNTIL(get<1>(Next(Planes)) == ETickwirePlaneReason::Unavailable, 0);
	CHECK(!Game->Client->GetStatus().PlaneExplanation.IsEmpty() && Logged(u"world.create"));
	Sandbox(R"({"gateway":"present"})");
	while (Game->Realtime->WorldInput(FString()) > 0) {}
	CHECK(get<0>(Next(Notices)) == ETickwireEventKind::InputsRefused && Logged(Game->Client->GetLastCause()));
}
