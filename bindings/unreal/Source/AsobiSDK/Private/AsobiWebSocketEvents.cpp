// From the library's events to the socket's delegates.

#include "AsobiWebSocket.h"

#include "AsobiEntities.h"
#include "UObject/GCObjectScopeGuard.h"

namespace
{
	asobi::core::WireValue ToWireValue(const tickwire::Value& Value)
	{
		switch (Value.kind())
		{
		case TICKWIRE_KIND_FLOAT: return Tickwire::As<float>(Value);
		case TICKWIRE_KIND_INT: return Tickwire::As<int32>(Value);
		case TICKWIRE_KIND_BOOL: return Value.boolean();
		case TICKWIRE_KIND_TEXT: return std::string(Value.text());
		default: return std::monostate();
		}
	}

	asobi::core::WireFrame ToWireFrame(const tickwire::Value& Payload)
	{
		using namespace asobi::core;
		WireFrame Frame;
		Frame.Kind = Payload["frame_seq"].exists() ? WireKind::Sequenced : WireKind::Ungated;
		Frame.ZoneX = Tickwire::As<int32>(Payload["zone"].at(0));
		Frame.ZoneY = Tickwire::As<int32>(Payload["zone"].at(1));
		Frame.FrameSeq = Payload["frame_seq"].integer();
		Frame.Kf = Payload["kf"].boolean();
		Frame.Tick = Payload["tick"].integer();
		for (const tickwire::Value Update : Payload["updates"].items())
		{
			WireRecord& Record = Frame.Records.emplace_back();
			const std::string_view Op = Update["op"].text();
			Record.Op = Op == "a" ? WireOp::Add : Op == "r" ? WireOp::Remove : WireOp::Update;
			Record.Id = Update["id"].text();
			for (const tickwire::Entry Field : Update.entries())
			{
				if (Field.key.text() != "op" && Field.key.text() != "id")
				{
					Record.Fields.emplace(Field.key.text(), ToWireValue(Field.value));
				}
			}
		}
		return Frame;
	}
}

void UAsobiWebSocket::Announce()
{
	if (bWanted && !bAnnounced)
	{
		bAnnounced = true;
		OnConnected.Broadcast();
	}
}

void UAsobiWebSocket::HandleEnd(const FString& Reason)
{
	if (bWanted)
	{
		Session->Defer([Self = TWeakObjectPtr<UAsobiWebSocket>(this), Reason]
		{
			if (Self.IsValid())
			{
				Self->OnDisconnected.Broadcast(Reason);
			}
		});
	}
	bWanted = bAwaitingToken = bAnnounced = false;
}

void UAsobiWebSocket::HandleEvent(const tickwire::Event& Event)
{
	const auto Cause = [&Event] { return FAsobiReply{{}, {}, {}, Event.failure()}.Error(); };
	switch (Event.kind())
	{
	case TICKWIRE_EVENT_CONNECTED:
	{
		const FGCObjectScopeGuard KeepAlive(this);
		GrantedWire = Session->Peek().status().binary_wire ? TEXT("binary") : TEXT("json");
		Announce();
		HandleMessage(Event.name(), Event.payload(), Event.raw());
		break;
	}
	case TICKWIRE_EVENT_MESSAGE:
		HandleMessage(Event.name(), Event.payload(), Event.raw());
		break;
	case TICKWIRE_EVENT_RAW_TICK:
		HandleRawTick(Event);
		break;
	case TICKWIRE_EVENT_ACK:
	{
		const FGCObjectScopeGuard KeepAlive(this);
		FAsobiWorldAck Ack;
		Ack.Tick = static_cast<int64>(Event.tick());
		Ack.Seq = static_cast<int64>(Event.number());
		if (OnMessage.IsBound())
		{
			OnMessage.Broadcast(TEXT("world.ack"), Tickwire::ToJson(tickwire::Builder().set("tick", Ack.Tick).set("seq", Ack.Seq).value()));
		}
		OnWorldAck.Broadcast(Ack);
		break;
	}
	case TICKWIRE_EVENT_SIGN_IN_REQUIRED:
		OnAuthExpired.Broadcast();
		break;
	case TICKWIRE_EVENT_RECONNECTING:
		OnReconnecting.Broadcast(static_cast<int32>(Event.number()), Cause());
		break;
	case TICKWIRE_EVENT_RECONNECTED:
		GrantedWire = Session->Peek().status().binary_wire ? TEXT("binary") : TEXT("json");
		OnReconnected.Broadcast();
		break;
	case TICKWIRE_EVENT_REJOIN_FAILED:
		OnRejoinFailed.Broadcast(Cause());
		break;
	case TICKWIRE_EVENT_DISCONNECTED:
		// The game may have connected again since, even in a delegate of this batch.
		if (!bStartedSincePoll && !bAwaitingToken && Session->Peek().status().connection == TICKWIRE_CONNECTION_DISCONNECTED)
		{
			bWanted = bAnnounced = false;
		}
		OnDisconnected.Broadcast(Cause().Message);
		break;
	case TICKWIRE_EVENT_PLANE:
		OnPlaneChanged.Broadcast(static_cast<ETickwirePlane>(Event.state()), static_cast<ETickwirePlaneReason>(Event.reason()), Tickwire::ToString(Event.text()));
		break;
	case TICKWIRE_EVENT_INPUT_CARRIER:
		OnInputCarrierChanged.Broadcast(Event.state() != 0, Tickwire::ToString(Event.text()));
		break;
	default:
		Entities->HandleEvent(Event);
		break;
	}
}

void UAsobiWebSocket::HandleRawTick(const tickwire::Event& Event)
{
	const bool bCameAsText = Event.raw().substr(0, 1) == "{";
	const bool bWantsText = OnWorldTick.IsBound() || OnWorldTickPayload.IsBound();
	if (OnWorldTickBinary.IsBound() && !(bCameAsText && bWantsText))
	{
		OnWorldTickBinary.Broadcast(ToWireFrame(Event.payload()));
	}
	else if (bCameAsText)
	{
		HandleMessage(Event.name(), Event.payload(), Event.raw());
	}
	else if (bWantsText)
	{
		HandleMessage(Event.name(), Event.payload(), Event.payload().json());
	}
}

void UAsobiWebSocket::HandleMessage(std::string_view Type, const tickwire::Value& Payload, std::string_view Raw)
{
	using Tickwire::As;
	using Tickwire::ToString;
	const FGCObjectScopeGuard KeepAlive(this);
	const auto Member = [&Payload](std::string_view Key) { return As<FString>(Payload[Key]); };
	if (OnMessage.IsBound())
	{
		OnMessage.Broadcast(ToString(Type), ToString(Raw));
	}

	// The first two come many times a second, so they are converted only for a listener.
	if (Type == "match.state")
	{
		OnMatchState.Broadcast(OnMatchState.IsBound() ? ToString(Raw) : FString());
	}
	else if (Type == "world.tick")
	{
		OnWorldTick.Broadcast(Payload["tick"].integer(), OnWorldTick.IsBound() ? Tickwire::ToJson(Payload["updates"]) : FString());
		OnWorldTickPayload.Broadcast(OnWorldTickPayload.IsBound() ? ToString(Raw) : FString());
	}
	else if (Type == "match.matched")
	{
		OnMatchMatched.Broadcast(ToString(Raw));
		OnMatchEvent.Broadcast(TEXT("matched"), ToString(Raw));
	}
	else if (Type == "error") { OnError.Broadcast(ToString(Raw)); }
	else if (Type == "match.joined") { OnMatchJoined.Broadcast(ToString(Raw)); }
	else if (Type == "match.left") { OnMatchLeft.Broadcast(); }
	else if (Type == "matchmaker.queued") { OnMatchmakerQueued.Broadcast(Member("ticket_id")); }
	else if (Type == "matchmaker.removed") { OnMatchmakerRemoved.Broadcast(); }
	else if (Type == "chat.message") { OnChatReceived.Broadcast(Member("channel_id"), ToString(Raw)); }
	else if (Type == "chat.joined") { OnChatJoined.Broadcast(Member("channel_id")); }
	else if (Type == "chat.left") { OnChatLeft.Broadcast(Member("channel_id")); }
	else if (Type == "notification.new") { OnNotificationReceived.Broadcast(ToString(Raw)); }
	else if (Type == "presence.updated") { OnPresenceUpdated.Broadcast(Member("status")); }
	else if (Type == "vote.cast_ok") { OnVoteCastOk.Broadcast(); }
	else if (Type == "vote.veto_ok") { OnVoteVetoOk.Broadcast(); }
	else if (Type == "world.joined") { OnWorldJoined.Broadcast(As<FAsobiWorldInfo>(Payload)); }
	else if (Type == "world.left") { OnWorldLeft.Broadcast(); }
	else if (Type == "world.list") { OnWorldList.Broadcast(As<TArray<FAsobiWorldInfo>>(Payload["worlds"])); }
	else if (Type == "world.terrain") { OnWorldTerrain.Broadcast(As<FAsobiWorldTerrainChunk>(Payload)); }
	else if (Type == "dm.message") { OnDmMessage.Broadcast(As<FAsobiDirectMessage>(Payload)); }
	else if (Type == "dm.sent") { OnDmSent.Broadcast(Member("channel_id")); }
	else if (Type == "module.message") { OnGameMessage.Broadcast(As<FAsobiGameMessage>(Payload)); }
	else if (Type == "module.error") { OnGameError.Broadcast(As<FAsobiGameError>(Payload)); }
	else if (Type == "module.event") { OnModuleEvent.Broadcast(As<FAsobiModuleEvent>(Payload)); }
	else if (Type.substr(0, 6) == "match.") { OnMatchEvent.Broadcast(ToString(Type.substr(6)), ToString(Raw)); }
	else if (Type.substr(0, 6) == "world.") { OnWorldEvent.Broadcast(ToString(Type.substr(6)), ToString(Raw)); }
}
