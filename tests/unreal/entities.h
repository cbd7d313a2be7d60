// The merged world, smoothing and prediction.

TEST(an_entity_is_added_read_updated_and_removed)
{
	const FGame Game;
	const auto Joined = Hear(Game->Realtime->OnWorldJoined);
	Game.Play(u"crowd");
	UAsobiEntities& Entities = *Game->Entities;
	const std::string World(Tickwire::Utf8(get<0>(Next(Joined)).WorldId));
	const auto Edit = [&](const std::string& Action, const std::string& Fields)
	{
		Sandbox("{\"" + Action + R"(":{"id":"chest","world":")" + World + R"(","fields":)" + Fields + "}}");
	};
	const auto Added = Hear(Entities.OnEntityAdded), Removed = Hear(Entities.OnEntityRemoved);
	Edit("spawn_entity", R"({"x":1.5,"y":2,"owner":9007199254740993,"open":true,"label":"é","loot":[1,{}]})");
	const auto [Chest, Id] = Next(Added);
	CHECK(Id == u"chest" && Entities.FindEntity(Id) == Chest && Entities.GetEntityId(Chest) == Id);
	CHECK(Entities.GetNumber(Chest, u"x") == 1.5 && Entities.GetInteger(Chest, u"owner") == 9007199254740993);
	CHECK(Entities.GetBoolean(Chest, u"open") && Entities.GetText(Chest, u"label") == u"é" && Entities.GetJson(Chest, u"loot") == u"[1,{}]");
	CHECK(Entities.GetFieldKind(Chest, u"none") == ETickwireKind::Absent && Entities.GetFieldNames(Chest).Num() >= 6);
	CHECK(Entities.GetEntityId(Chest + (1LL << 32)).IsEmpty());

	FString Changed;
	Entities.OnEntityUpdated.AddLambda([&, Wanted = Chest](int64 Handle, const FString&, const TArray<FString>& Names)
	{
		Changed = Handle == Wanted ? Names[0] : Changed;
	});
	Edit("set_entity", R"({"open":false})");
	UNTIL(Changed == u"open", Frame());
	Edit("remove_entity", "{}");
	CHECK(get<0>(Next(Removed)) == Chest && Entities.FindEntity(Id) == 0);
}

TEST(a_game_that_stops_polling_gets_one_update_for_each_entity)
{
	const FGame Game;
	Game.Play(u"crowd");
	const auto Updates = Hear(Game->Entities->OnEntityUpdated);
	const int64 Before = Game->Client->GetStats().Frames;
	for (int64 Polled = Before, Pause = 200;; Polled = Game->Client->GetStats().Frames, Pause *= 2)
	{
		std::this_thread::sleep_for(std::chrono::milliseconds(Pause));
		CHECK(Updates->empty());
		Frame();
		if (Game->Client->GetStats().Frames >= Polled + 3)
		{
			break;
		}
		Updates->clear();
	}
	CHECK(!Updates->empty() && Updates->size() <= 401 && Game->Realtime->IsConnected());
}

TEST(prediction_replays_the_inputs_that_the_server_has_not_seen)
{
	const FGame Game;
	FTickwireMotionConfig Motion;
	Motion.bPredict = true;
	Motion.FadeMs = -1;
	Motion.Fields = {{u"y", FString(), 0}, {u"x", FString(), 0}};
	CHECK(Game->Entities->SetMotion(Motion));
	Game.Play(u"idle");
	const double Goal = Game.X() + 5;
	int64 Applied = 0;
	Game->Entities->OnReconcile.AddLambda([&](const FAsobiReconcile& State)
	{
		CHECK(State.Handle == Game.Me() && State.StateJson.Contains(uR"("x":)"));
		CHECK(Game->Entities->SetPredicted({0, *State.Numbers.Find(u"x") + 5 * State.InputsJson.Num()}, true));
		Applied = State.Seq;
	});
	const int64 Seq = Game->Realtime->WorldInput(uR"({"kind":"move","dx":5,"dy":0})");
	TArray<double> Drawn;
	UNTIL(Applied == Seq && Game->Entities->GetSmoothed(Game.Me(), Drawn) && Drawn[1] == Goal, Frame());
	UNTIL(Game->Entities->GetClock().ServerTime > 0, Frame());
	Game->Entities->StopMotion();
	Frame();
	CHECK(!Game->Entities->GetSmoothed(Game.Me(), Drawn));
}

TEST(a_steady_frame_of_400_entities_allocates_nothing)
{
	const FGame Game;
	Game->Realtime->bRequestDatagram = true;
	Game->Entities->SetMotion({});
	Game.Play(u"crowd");
	const FString X = u"x", Input = uR"({"kind":"move","dx":0.5,"dy":0})";
	TArray<int64> Handles;
	TArray<double> Newest, Smoothed, One;
	int64 Ticks = 0;
	const auto Play = [&]
	{
		const int64 Merged = Game->Client->GetStats().Frames;
		Game->Client->Poll();
		Game->Freelay->Poll();
		Game->Entities->GetHandles(Handles);
		Game->Entities->GetColumn(X, Newest);
		Game->Entities->GetSmoothedColumn(0, Smoothed);
		CHECK(Game->Entities->GetSmoothed(Handles[0], One) && Game->Entities->GetNumber(Handles[0], X) == Newest[0]);
		if (Game->Client->GetStats().Frames > Merged)
		{
			CHECK(Game->Realtime->WorldInput(Input) > 0);
			Ticks++;
		}
	};
	UNTIL(Smoothed.Num() == 401 && Ticks > 0 && Game->Client->GetStatus().Plane == ETickwirePlane::Active, Play());
	const size_t Before = harness::allocations;
	Ticks = 0;
	UNTIL(Ticks == 10, Play());
	CHECK(harness::allocations == Before);
}
