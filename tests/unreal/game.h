// What the Unreal tests share: a game instance, frames, and ways to hear delegates.

#pragma once

#include <tuple>

#include "../cpp/harness.hpp"

#include "Containers/Ticker.h"
#include "Engine/GameInstance.h"
#include "TickwireSubsystem.h"

using std::get;
using Tickwire::ToString;

inline std::vector<UWorld*> Worlds;

/** One frame of the engine. */
inline void Frame()
{
	for (UWorld* World : Worlds)
	{
		FWorldDelegates::OnWorldTickStart.Broadcast(World, LEVELTICK_All, 0.016f);
	}
	FTSTicker::GetCoreTicker().Tick(0.016f);
}

template <class T>
TStrongObjectPtr<T> Rooted() { return TStrongObjectPtr<T>(NewObject<T>()); }

/** The arguments of each broadcast from now on. */
template <class... TParameters>
auto Hear(StandIn::TMulticast<TParameters...>& Delegate)
{
	const auto Heard = std::make_shared<std::vector<std::tuple<std::decay_t<TParameters>...>>>();
	Delegate.AddLambda([Heard](TParameters... Arguments) { Heard->emplace_back(Arguments...); });
	return Heard;
}

/** Runs frames until something has been heard, and takes the oldest. */
template <class T>
T Next(const std::shared_ptr<std::vector<T>>& Heard)
{
	UNTIL(!Heard->empty(), Frame());
	const T Oldest = Heard->front();
	Heard->erase(Heard->begin());
	return Oldest;
}

template <class... TParameters>
auto Hear(StandIn::TDelegate<TParameters...>& Callback)
{
	StandIn::TMulticast<TParameters...> Relay;
	const auto Heard = Hear(Relay);
	Callback.Function = [Relay](TParameters... Arguments) { Relay.Broadcast(Arguments...); };
	return Heard;
}

/** Makes a call that ends in a delegate, and gives what that delegate is given in a later frame. */
template <class TObject, class... TParameters, class... TArguments>
auto Call(TObject* Object, void (TObject::*Method)(TParameters...), const TArguments&... Arguments)
{
	std::decay_t<std::tuple_element_t<sizeof...(TArguments), std::tuple<TParameters...>>> Callback;
	const auto Heard = Hear(Callback);
	(Object->*Method)(Arguments..., Callback);
	CHECK(Heard->empty());
	return Next(Heard);
}

/** Changes the sandbox. */
inline void Sandbox(const std::string& Json)
{
	tickwire::Asobi Control(harness::server);
	const auto Reply = Control.wait(*Control.http_request("POST", "/sandbox/set", {}, tickwire::Json(Json)));
	CHECK(Reply && !Reply->failure());
}

/** A game instance with its subsystem. */
struct FGame
{
	FGame()
	{
		FSubsystemCollectionBase Collection;
		Instance->StandInSubsystem = Net;
		Net->Initialize(Collection);
		Net->Client->SetBaseUrl(ToString(harness::server));
		Net->Client->Settings.RequestTimeoutMs = 60000;
		Worlds.push_back(Instance->GetWorld());
	}
	~FGame()
	{
		std::erase(Worlds, Instance->GetWorld());
		Net->Deinitialize();
	}

	UTickwireSubsystem* operator->() const { return Net; }

	/** One of the REST classes, on this game's client. */
	template <class T>
	T* Make() const
	{
		T* Made = NewObject<T>();
		Made->Init(Net->Client);
		return Made;
	}

	/** As a new guest. */
	void SignIn() const
	{
		const FAsobiDeviceCredentials Creds = AsobiDevice::Generate();
		CHECK(get<0>(Call<UAsobiAuth>(Net->Auth, &UAsobiAuth::Guest, Creds.DeviceId, Creds.DeviceSecret)));
	}

	void Connect() const
	{
		SignIn();
		Net->Realtime->Connect(FString());
		UNTIL(Net->Realtime->IsConnected(), Frame());
	}

	/** In a new world, with its own entity in view. */
	void Play(const FString& Mode) const
	{
		Connect();
		Net->Realtime->WorldCreate(Mode);
		UNTIL(Me() != 0, Frame());
	}

	int64 Me() const { return Net->Entities->FindEntity(Net->Client->GetPlayerId()); }
	double X() const { return Net->Entities->GetNumber(Me(), u"x"); }

	/** Has the server send this player a message. */
	void Push(const std::string& Type, const std::string& Payload) const
	{
		const std::string Player(Tickwire::Utf8(Net->Client->GetPlayerId()));
		Sandbox(R"({"push":{"player":")" + Player + R"(","message":{"type":")" + Type + R"(","payload":)" + Payload + "}}}");
	}

	/** Enters the lobby of a Freelay game, and gives the channel. */
	int64 EnterLobby(const FString& AppId, FTickwireFreelayConfig Config = {}) const
	{
		Config.AppId = AppId;
		Config.RtcLocalAddress = u"127.0.0.1";
		Config.BrokerUrls = {ToString(harness::broker)};
		const auto Joined = Hear(Net->Freelay->OnChannelJoined);
		CHECK(Net->Freelay->Open(Config));
		const int64 Lobby = Net->Freelay->Join(u"lobby");
		CHECK(get<0>(Next(Joined)) == Lobby);
		return Lobby;
	}

	const TStrongObjectPtr<UGameInstance> Instance = Rooted<UGameInstance>();
	UTickwireSubsystem* const Net = NewObject<UTickwireSubsystem>(Instance.Get());
};

inline bool Logged(const FString& Part)
{
	return std::any_of(StandIn::Log.begin(), StandIn::Log.end(), [&](const FString& Line) { return Line.Contains(Part); });
}
