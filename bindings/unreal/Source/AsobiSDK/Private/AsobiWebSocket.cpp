// The socket's session and requests. What arrives is in AsobiWebSocketEvents.cpp.

#include "AsobiWebSocket.h"

#include "AsobiEntities.h"

namespace
{
	/** What a server's http://host and its socket's ws://host/ws have in common. */
	FString ServerOf(FString Url)
	{
		Url.RemoveFromEnd(TEXT("/"));
		Url.RemoveFromEnd(TEXT("/ws"));
		if (!Url.RemoveFromStart(TEXT("http")))
		{
			Url.RemoveFromStart(TEXT("ws"));
		}
		return Url;
	}
}

void UAsobiWebSocket::BindToClient(UAsobiClient* InClient)
{
	if (BoundClient)
	{
		BoundClient->OnTokenRotated.RemoveDynamic(this, &UAsobiWebSocket::Reauthenticate);
	}
	BoundClient = InClient;
	if (BoundClient)
	{
		BoundClient->OnTokenRotated.AddDynamic(this, &UAsobiWebSocket::Reauthenticate);
	}
}

void UAsobiWebSocket::Connect(const FString& Url)
{
	Disconnect();
	if (Session)
	{
		Session->Socket.Reset();
	}
	const bool bShared = BoundClient && !BoundClient->Socket.IsValid()
		&& (Url.IsEmpty() || ServerOf(Url) == ServerOf(BoundClient->GetBaseUrl()));
	Session = bShared ? BoundClient : OwnClient;
	if (!bShared)
	{
		UAsobiClient* Own = Carrier();
		Own->SetBaseUrl(BoundClient && Url.IsEmpty() ? BoundClient->GetBaseUrl() : Url);
		Own->Settings = BoundClient ? BoundClient->Settings : FTickwireAsobiConfig();
		// The file is the bound client's.
		Own->Settings.RecordPath = FString();
		Own->PlayerId = BoundClient ? BoundClient->GetPlayerId() : FString();
		Own->SetAuthToken(BoundClient ? BoundClient->GetAuthToken() : FString());
	}
	Session->Socket = this;
	GetEntities()->Session = Session;
	bWanted = true;
	if (!StartSession(true))
	{
		// With the official SDK a game authenticates in OnConnected, while the library opens no socket without a token.
		bAwaitingToken = true;
		Session->Defer([Self = TWeakObjectPtr<UAsobiWebSocket>(this)]
		{
			if (Self.IsValid() && Self->bAwaitingToken)
			{
				Self->Announce();
			}
		});
	}
}

bool UAsobiWebSocket::StartSession(bool bMayAwaitToken)
{
	tickwire::Asobi& Asobi = Session->Native();
	bStartedSincePoll = true;
	Switches.Reset();
	ApplySwitches();
	Entities->ApplyMotion();
	if (Asobi && !Session->Settings.ReplayPath.IsEmpty())
	{
		return true;
	}
	const tickwire::Result<uint32_t> Started = Asobi.connect();
	if (bMayAwaitToken && Started.code() == TICKWIRE_ERROR_INVALID_STATE)
	{
		return false;
	}
	Session->Await(Started, [Self = TWeakObjectPtr<UAsobiWebSocket>(this)](const FAsobiReply& Reply)
	{
		if (Self.IsValid() && Self->bWanted && Reply.Failure)
		{
			Self->OnError.Broadcast(Reply.Error().Message);
		}
	});
	return true;
}

void UAsobiWebSocket::ApplySwitches()
{
	if (!bWanted || !Session->Peek())
	{
		return;
	}
	const auto Apply = [this](tickwire_switch Switch, bool bOn)
	{
		const bool* Told = Switches.Find(Switch);
		if (!Told || *Told != bOn)
		{
			Switches.Add(Switch, bOn);
			Session->Native().set(Switch, bOn);
		}
	};
	Apply(TICKWIRE_SWITCH_BINARY_WIRE, bRequestBinaryWire);
	Apply(TICKWIRE_SWITCH_DATAGRAM, bRequestDatagram);
	Apply(TICKWIRE_SWITCH_UDP_INPUT, bUdpInput);
	Apply(TICKWIRE_SWITCH_RAW_TICKS, OnWorldTick.IsBound() || OnWorldTickPayload.IsBound() || OnWorldTickBinary.IsBound() || OnMessage.IsBound());
}

void UAsobiWebSocket::Authenticate(const FString& Token)
{
	if (!bWanted)
	{
		Carrier()->Succeeded(tickwire::Status(TICKWIRE_ERROR_INVALID_STATE, "Authenticate needs Connect first"));
		return;
	}
	Reauthenticate(Token);
	StartAwaitedSession();
}

void UAsobiWebSocket::Reauthenticate(const FString& NewToken)
{
	if (bWanted && !NewToken.IsEmpty())
	{
		if (BoundClient && BoundClient->GetAuthToken().Equals(NewToken) && !BoundClient->GetPlayerId().IsEmpty())
		{
			// By the id, the library tells a new token from a new player.
			Session->PlayerId = BoundClient->GetPlayerId();
		}
		Session->SetAuthToken(NewToken);
		StartAwaitedSession();
	}
}

void UAsobiWebSocket::StartAwaitedSession()
{
	if (bAwaitingToken)
	{
		bAwaitingToken = false;
		StartSession(false);
	}
}

void UAsobiWebSocket::Disconnect()
{
	if (bAwaitingToken)
	{
		HandleEnd(FString());
	}
	else if (bWanted)
	{
		Session->Native().disconnect();
	}
	bWanted = bAnnounced = false;
}

bool UAsobiWebSocket::IsConnected() const
{
	return bAnnounced && Session->Peek().status().connection != TICKWIRE_CONNECTION_RECONNECTING;
}

UAsobiClient* UAsobiWebSocket::GetClient() const
{
	return Session;
}

UAsobiEntities* UAsobiWebSocket::GetEntities()
{
	if (!Entities)
	{
		Entities = NewObject<UAsobiEntities>(this);
	}
	return Entities;
}

UAsobiClient* UAsobiWebSocket::Carrier()
{
	if (!Session)
	{
		OwnClient = NewObject<UAsobiClient>(this);
		OwnClient->SessionSlot = FString();
		Session = OwnClient;
	}
	return Session;
}

void UAsobiWebSocket::Send(std::string_view Operation, const tickwire::Argument& Arguments)
{
	Carrier()->Request(Operation, Arguments, [Self = TWeakObjectPtr<UAsobiWebSocket>(this)](const FAsobiReply& Reply)
	{
		if (Self.IsValid() && !Reply.Type.empty())
		{
			Self->HandleMessage(Reply.Type, Reply.Payload, Reply.Raw);
		}
		else if (Self.IsValid() && Reply.Failure)
		{
			Self->OnError.Broadcast(Reply.Error().Message);
		}
	});
}

void UAsobiWebSocket::Rpc(const FString& Method, const TSharedPtr<FJsonObject>& Params, FAsobiRpcCallback Callback)
{
	RpcJson(Method, UAsobiClient::ToJsonString(Params), MoveTemp(Callback));
}

void UAsobiWebSocket::RpcJson(const FString& Method, const FString& ParamsJson, FAsobiRpcCallback Callback)
{
	const auto Handler = [Callback](const FAsobiReply& Reply)
	{
		const FAsobiError Cause = Reply.Error();
		FAsobiRpcError Error;
		Error.Code = Cause.Kind == ETickwireError::InvalidState ? FString(TEXT("not_connected")) : Cause.Reason;
		Error.Message = Cause.Message;
		Error.DetailsJson = Cause.DetailsJson.IsEmpty() ? FString(TEXT("{}")) : Cause.DetailsJson;
		if (Callback)
		{
			Callback(Reply.Failure ? FString() : Reply.Body(), Reply.Failure ? &Error : nullptr);
		}
	};
	Carrier()->Request("rpc.call", {{"method", Tickwire::Utf8(Method)}, {"params", Tickwire::Json(ParamsJson)}}, Handler);
}

int64 UAsobiWebSocket::WorldInput(const FString& DataJson)
{
	return WorldInputWithSeq(DataJson, -1);
}

int64 UAsobiWebSocket::WorldInputWithSeq(const FString& DataJson, int64 Seq)
{
	const tickwire::Result<uint64_t> Sent = Carrier()->Native().send_world_input(Tickwire::JsonOrEmpty(DataJson), Seq);
	return Session->Succeeded(Sent) ? static_cast<int64>(*Sent) : -1;
}

bool UAsobiWebSocket::SendMatchInput(const FString& DataJson)
{
	UAsobiClient* Target = Carrier();
	return Target->Succeeded(Target->Native().send_match_input(Tickwire::JsonOrEmpty(DataJson)));
}

void UAsobiWebSocket::WorldResync(int64, int64)
{
	// The next poll turns raw ticks on again, and they start with keyframes.
	if (bWanted)
	{
		Session->Native().set(TICKWIRE_SWITCH_RAW_TICKS, false);
		Switches.Add(TICKWIRE_SWITCH_RAW_TICKS, false);
	}
}
