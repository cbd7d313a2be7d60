#include "AsobiClient.h"

#include "AsobiSaveGame.h"
#include "AsobiWebSocket.h"
#include "Kismet/GameplayStatics.h"
#include "Policies/CondensedJsonPrintPolicy.h"
#include "Serialization/JsonSerializer.h"
#include "Serialization/JsonWriter.h"

FAsobiError FAsobiReply::Error() const
{
	FAsobiError Out;
	if (Failure)
	{
		Out.StatusCode = static_cast<int32>(Failure.status());
		Out.Reason = Tickwire::ToString(Failure.code().empty() ? Tickwire::NameOf(Failure.error()) : Failure.code());
		Out.Message = Tickwire::ToString(Failure.message());
		Out.DetailsJson = Tickwire::ToJson(Failure.details());
		Out.Kind = static_cast<ETickwireError>(Failure.error());
	}
	return Out;
}

FString FAsobiReply::Body() const
{
	return Tickwire::ToString(Raw.empty() ? Failure.message() : Raw);
}

void UAsobiClient::SetBaseUrl(const FString& Url)
{
	if (!BaseUrl.Equals(Url))
	{
		Release();
		BaseUrl = Url;
	}
}

tickwire::Asobi& UAsobiClient::Native()
{
	if (!Asobi)
	{
		LoadOnce();
		Tickwire::FStorage Storage;
		Asobi = tickwire::Asobi(Tickwire::Utf8(BaseUrl), Tickwire::ToNative(Settings, Storage));
		if (Asobi)
		{
			// A game that reads columns then pays for no event for each entity.
			Asobi.group_updates(true);
		}
		PushTokens();
		StartPolling();
	}
	return Asobi;
}

void UAsobiClient::Release()
{
	if (!Asobi)
	{
		return;
	}
	if (!IsPolling())
	{
		// A refresh since the last poll has spent the saved token.
		Asobi.poll();
	}
	PullTokens();
	Asobi.reset();
	const TMap<uint32, FAsobiReplyHandler> Unanswered = MoveTemp(Pending);
	for (const auto& Entry : Unanswered)
	{
		Await(tickwire::Status(TICKWIRE_ERROR_DISCONNECTED, "the client was shut down"), Entry.Value);
	}
	if (UAsobiWebSocket* Carried = Socket.Get())
	{
		Carried->HandleEnd(TEXT("the client was shut down"));
	}
}

void UAsobiClient::Pump()
{
	if (UAsobiWebSocket* Carried = Socket.Get())
	{
		Carried->bStartedSincePoll = false;
		Carried->ApplySwitches();
	}
	else if (Socket.IsStale())
	{
		Socket.Reset();
		Asobi.disconnect();
	}
	Dispatch(Asobi, [this](const tickwire::Event& Event) { HandleEvent(Event); });
}

void UAsobiClient::HandleEvent(const tickwire::Event& Event)
{
	FAsobiReplyHandler Handler;
	if (Event.kind() == TICKWIRE_EVENT_RESULT && Pending.RemoveAndCopyValue(Event.id(), Handler) && Handler)
	{
		Handler({Event.name(), Event.payload(), Event.raw(), Event.failure()});
	}
	else if (Event.kind() == TICKWIRE_EVENT_TOKENS)
	{
		if (PullTokens() && !AuthToken.IsEmpty())
		{
			OnTokenRotated.Broadcast(AuthToken);
		}
	}
	else if (Event.kind() == TICKWIRE_EVENT_SIGN_IN_REQUIRED)
	{
		PullTokens();
		OnAuthExpired.Broadcast();
	}
	if (UAsobiWebSocket* Carried = Socket.Get())
	{
		Carried->HandleEvent(Event);
	}
}

void UAsobiClient::Request(std::string_view Operation, const tickwire::Argument& Arguments, FAsobiReplyHandler Handler)
{
	Await(Native().call(Operation, Arguments), MoveTemp(Handler));
}

void UAsobiClient::RequestOn(UAsobiClient* Target, std::string_view Operation, const tickwire::Argument& Arguments, FAsobiReplyHandler Handler)
{
	if (Target)
	{
		Target->Request(Operation, Arguments, MoveTemp(Handler));
		return;
	}
	const tickwire::Status Refusal(TICKWIRE_ERROR_INVALID_STATE, "there is no client: call Init with one, or pass one to the node");
	UE_LOG(LogTickwire, Error, TEXT("%s"), *Tickwire::ToString(Refusal.message()));
	Handler({{}, {}, {}, tickwire::Failure(Refusal)});
}

void UAsobiClient::Await(const tickwire::Result<uint32_t>& Started, FAsobiReplyHandler Handler)
{
	if (Succeeded(Started))
	{
		Pending.Add(*Started, MoveTemp(Handler));
	}
	else if (Handler)
	{
		Defer([Code = Started.code(), Cause = Tickwire::ToString(Started.message()), Handler]
		{
			Handler({{}, {}, {}, tickwire::Failure(tickwire::Status(Code, Tickwire::Utf8(Cause)))});
		});
	}
}

void UAsobiClient::SetAuthToken(const FString& Token)
{
	if (!AuthToken.Equals(Token))
	{
		AuthToken = Token;
		PushTokens();
	}
}

void UAsobiClient::SetRefreshToken(const FString& Token)
{
	if (!GetRefreshToken().Equals(Token))
	{
		RefreshToken = Token;
		PushTokens();
		SaveRefreshToken();
	}
}

void UAsobiClient::SetPlayerId(const FString& Id)
{
	PlayerId = Id;
	PushTokens();
}

FString UAsobiClient::GetRefreshToken() const
{
	// The constructor is too early: it also runs for the class default object, and before SessionSlot is set.
	const_cast<UAsobiClient*>(this)->LoadOnce();
	return RefreshToken;
}

void UAsobiClient::ClearTokens()
{
	AuthToken = RefreshToken = PlayerId = FString();
	bLoaded = true;
	PushTokens();
	if (!SessionSlot.IsEmpty())
	{
		UGameplayStatics::DeleteGameInSlot(SessionSlot, 0);
	}
}

void UAsobiClient::LoadOnce()
{
	if (!bLoaded)
	{
		LoadPersistedRefreshToken();
	}
}

void UAsobiClient::LoadPersistedRefreshToken()
{
	bLoaded = true;
	if (SessionSlot.IsEmpty())
	{
		return;
	}
	const UAsobiSaveGame* Saved = UAsobiSaveGame::Open(SessionSlot, 0);
	if (!Saved)
	{
		ReportSave(TEXT(" is damaged: restore it, or call ClearTokens"));
	}
	else if (!Saved->RefreshToken.IsEmpty() && !Saved->RefreshToken.Equals(RefreshToken))
	{
		RefreshToken = Saved->RefreshToken;
		PushTokens();
	}
}

void UAsobiClient::SaveRefreshToken()
{
	if (SessionSlot.IsEmpty())
	{
		return;
	}
	UAsobiSaveGame* Saved = UAsobiSaveGame::Open(SessionSlot, 0);
	if (!Saved)
	{
		ReportSave(TEXT(" is damaged, so the new token was not saved: call ClearTokens"));
		return;
	}
	Saved->RefreshToken = RefreshToken;
	if (!UGameplayStatics::SaveGameToSlot(Saved, SessionSlot, 0))
	{
		ReportSave(TEXT(" cannot be written, so the player must sign in again after exit"));
	}
}

void UAsobiClient::ReportSave(const TCHAR* Fault)
{
	const FString Cause = TEXT("the SaveGame slot ") + SessionSlot + Fault;
	UE_LOG(LogTickwire, Error, TEXT("%s"), *Cause);
	Defer([this, Cause] { OnSaveFailed.Broadcast(Cause); });
}

void UAsobiClient::PushTokens()
{
	// A replay has the tokens of its recording.
	if (Asobi && Settings.ReplayPath.IsEmpty())
	{
		Succeeded(Asobi.set_tokens({Tickwire::Utf8(AuthToken), Tickwire::Utf8(RefreshToken), Tickwire::Utf8(PlayerId)}));
	}
}

bool UAsobiClient::PullTokens()
{
	const tickwire::Tokens Tokens = Asobi.tokens();
	const FString Access = Tickwire::ToString(Tokens.access);
	const FString Refresh = Tickwire::ToString(Tokens.refresh);
	const bool bRotated = !AuthToken.Equals(Access);
	AuthToken = Access;
	PlayerId = Tickwire::ToString(Tokens.player_id);
	if (!RefreshToken.Equals(Refresh) && Settings.ReplayPath.IsEmpty())
	{
		RefreshToken = Refresh;
		SaveRefreshToken();
	}
	return bRotated;
}

FTickwireAsobiStatus UAsobiClient::GetStatus() const
{
	return Tickwire::FromNative(Asobi.status());
}

FTickwireStats UAsobiClient::GetStats() const
{
	return Tickwire::FromNative(Asobi.stats());
}

bool UAsobiClient::SetLogLevel(ETickwireLog Level)
{
	return Succeeded(Native().set_log_level(static_cast<tickwire_log>(Level)));
}

bool UAsobiClient::SimulateLink(const FTickwireLinkConditions& Conditions)
{
	Tickwire::FStorage Storage;
	return Succeeded(Native().simulate_link(Tickwire::ToNative(Conditions, Storage)));
}

void UAsobiClient::SendHttp(const char* Method, const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback)
{
	Await(Native().http_request(Method, Tickwire::Utf8(Path), {}, Tickwire::Json(ToJsonString(Body))),
		[Callback](const FAsobiReply& Reply) { Callback.ExecuteIfBound(Reply.Succeeded(), Reply.Body()); });
}

void UAsobiClient::Get(const FString& Path, const FOnAsobiResponse& Callback)
{
	SendHttp("GET", Path, nullptr, Callback);
}

void UAsobiClient::Post(const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback)
{
	SendHttp("POST", Path, Body, Callback);
}

void UAsobiClient::Put(const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback)
{
	SendHttp("PUT", Path, Body, Callback);
}

void UAsobiClient::Delete(const FString& Path, const FOnAsobiResponse& Callback)
{
	SendHttp("DELETE", Path, nullptr, Callback);
}

TSharedPtr<FJsonObject> UAsobiClient::ParseJson(const FString& JsonString)
{
	const tickwire::Builder Parsed(Tickwire::Json(JsonString));
	if (Parsed.value().kind() != TICKWIRE_KIND_OBJECT)
	{
		return nullptr;
	}
	return Tickwire::As<TSharedPtr<FJsonValue>>(Parsed.value())->AsObject();
}

FString UAsobiClient::ToJsonString(const TSharedPtr<FJsonObject>& JsonObject)
{
	FString Text;
	if (JsonObject.IsValid())
	{
		FJsonSerializer::Serialize(JsonObject.ToSharedRef(), TJsonWriterFactory<TCHAR, TCondensedJsonPrintPolicy<TCHAR>>::Create(&Text));
	}
	return Text;
}
