#include "FreelayClient.h"

namespace
{
	FFreelayMessage ToMessage(const tickwire::Event& Event)
	{
		const tickwire::Value Payload = Event.payload();
		FFreelayMessage Message;
		Message.PeerId = Tickwire::ToString(Event.name());
		Message.Text = Payload.kind() == TICKWIRE_KIND_TEXT ? Tickwire::ToString(Payload.text()) : FString();
		Message.Json = Tickwire::ToJson(Payload);
		Message.Bytes = Tickwire::ToBytes(Payload.kind() == TICKWIRE_KIND_BYTES ? Payload.text() : Event.raw());
		return Message;
	}

	FFreelayEnding ToEnding(const tickwire::Event& Event)
	{
		FFreelayEnding Ending;
		Ending.Reason = static_cast<ETickwireCloseReason>(Event.reason());
		Ending.Explanation = Tickwire::ToString(Event.text());
		Ending.PeerReason = static_cast<int32>(Event.number());
		return Ending;
	}
}

bool UFreelayClient::Adopt(const tickwire::Profile& Made)
{
	if (bOpen)
	{
		return Succeeded(tickwire::Status(TICKWIRE_ERROR_INVALID_STATE, "choose a profile before Open, or after OnClosed"));
	}
	if (!Succeeded(Made.status()))
	{
		return false;
	}
	Profile = Made;
	return true;
}

bool UFreelayClient::LoadOrCreateProfile(const FString& Path, const FString& Password)
{
	tickwire::Profile Made = tickwire::Profile::load_from(Tickwire::Utf8(Tickwire::ToSystemPath(Path)), Tickwire::Utf8(Password));
	if (!bOpen && Made.status().code() == TICKWIRE_ERROR_NOT_FOUND)
	{
		Made = tickwire::Profile::generate();
		if (Made)
		{
			Made.save(Tickwire::Utf8(Tickwire::ToSystemPath(Path)), Tickwire::Utf8(Password));
		}
	}
	return Adopt(Made);
}

bool UFreelayClient::SetProfileSeed(const TArray<uint8>& Seed)
{
	return Adopt(tickwire::Profile::from_seed({Seed.GetData(), static_cast<size_t>(Seed.Num())}));
}

bool UFreelayClient::SaveProfile(const FString& Path, const FString& Password)
{
	return Succeeded(Profile.save(Tickwire::Utf8(Tickwire::ToSystemPath(Path)), Tickwire::Utf8(Password)));
}

FString UFreelayClient::GetPeerId() const
{
	return Tickwire::FromNative(Profile.peer()).PeerId;
}

bool UFreelayClient::Open(const FTickwireFreelayConfig& Config)
{
	if (bOpen)
	{
		return Succeeded(tickwire::Status(TICKWIRE_ERROR_INVALID_STATE, "the client is open: call Close, and wait for OnClosed"));
	}
	if (!Profile && !Adopt(tickwire::Profile::generate()))
	{
		return false;
	}
	Tickwire::FStorage Storage;
	tickwire_freelay_config Converted = Tickwire::ToNative(Config, Storage);
	Converted.profile = Profile.handle();
	Freelay = tickwire::Freelay(Converted);
	bOpen = Succeeded(Freelay.open());
	StartPolling();
	return bOpen;
}

bool UFreelayClient::Close()
{
	return Succeeded(Freelay.close());
}

void UFreelayClient::Release()
{
	Freelay.reset();
	bOpen = false;
}

void UFreelayClient::Pump()
{
	Dispatch(Freelay, [this](const tickwire::Event& Event) { HandleEvent(Event); });
}

void UFreelayClient::HandleEvent(const tickwire::Event& Event)
{
	using Tickwire::ToString;
	const int64 Id = Event.id();
	switch (Event.kind())
	{
	case TICKWIRE_EVENT_OPENED: return OnOpened.Broadcast();
	case TICKWIRE_EVENT_BROKER_LOST: return OnBrokerLost.Broadcast(ToString(Event.text()));
	case TICKWIRE_EVENT_CONNECTION_FAILED: return OnConnectionFailed.Broadcast(ToString(Event.text()));
	case TICKWIRE_EVENT_RECONNECTED: return OnReconnected.Broadcast();
	case TICKWIRE_EVENT_CLOSED:
		bOpen = false;
		return OnClosed.Broadcast(ToEnding(Event));
	case TICKWIRE_EVENT_DUPLICATE_IDENTITY: return OnDuplicateIdentity.Broadcast();
	case TICKWIRE_EVENT_CHANNEL_JOINED: return OnChannelJoined.Broadcast(Id);
	case TICKWIRE_EVENT_CHANNEL_LEFT: return OnChannelLeft.Broadcast(Id, ToEnding(Event));
	case TICKWIRE_EVENT_PEER_JOINED: return OnPeerJoined.Broadcast(Id, ToString(Event.name()));
	case TICKWIRE_EVENT_PEER_LEFT: return OnPeerLeft.Broadcast(Id, ToString(Event.name()));
	case TICKWIRE_EVENT_CHANNEL_MESSAGE:
		return OnChannelMessage.Broadcast(Id, OnChannelMessage.IsBound() ? ToMessage(Event) : FFreelayMessage());
	case TICKWIRE_EVENT_CONNECTION_REQUESTED: return OnConnectionRequested.Broadcast(Id, ToString(Event.name()));
	case TICKWIRE_EVENT_CONNECTION_READY: return OnConnectionReady.Broadcast(Id, ToString(Event.name()));
	case TICKWIRE_EVENT_CONNECTION_MESSAGE:
		return OnConnectionMessage.Broadcast(Id, OnConnectionMessage.IsBound() ? ToMessage(Event) : FFreelayMessage());
	case TICKWIRE_EVENT_CONNECTION_INTERRUPTED: return OnConnectionInterrupted.Broadcast(Id);
	case TICKWIRE_EVENT_CONNECTION_RESUMED: return OnConnectionResumed.Broadcast(Id);
	case TICKWIRE_EVENT_CONNECTION_CLOSED: return OnConnectionClosed.Broadcast(Id, ToString(Event.name()), ToEnding(Event));
	case TICKWIRE_EVENT_TRANSPORT_CHANGED:
		return OnTransportChanged.Broadcast(Id, static_cast<ETickwireTransport>(Event.state()), ToString(Event.text()));
	case TICKWIRE_EVENT_UPGRADE_FAILED: return OnUpgradeFailed.Broadcast(Id, ToString(Event.text()));
	case TICKWIRE_EVENT_UNDECODABLE: return OnUndecodable.Broadcast(Id, ToMessage(Event), ToString(Event.text()));
	default: return;
	}
}

int64 UFreelayClient::Join(const FString& ChannelName)
{
	const tickwire::Result<uint32_t> Channel = Freelay.join(Tickwire::Utf8(ChannelName));
	return Succeeded(Channel) ? *Channel : 0;
}

bool UFreelayClient::Leave(int64 Channel)
{
	return Succeeded(Freelay.leave(Tickwire::ToId(Channel)));
}

bool UFreelayClient::GetChannelInfo(int64 Channel, FTickwireChannelInfo& Info) const
{
	const auto Found = Freelay.channel_info(Tickwire::ToId(Channel));
	Info = Tickwire::FromNative(*Found);
	return Succeeded(Found);
}

int64 UFreelayClient::ConnectPeer(const FString& PeerId)
{
	const tickwire::Result<uint32_t> Connection = Freelay.connect_peer(Tickwire::Utf8(PeerId));
	return Succeeded(Connection) ? *Connection : 0;
}

bool UFreelayClient::Accept(int64 Connection)
{
	return Succeeded(Freelay.accept(Tickwire::ToId(Connection)));
}

bool UFreelayClient::Reject(int64 Connection)
{
	return Succeeded(Freelay.reject(Tickwire::ToId(Connection)));
}

bool UFreelayClient::CloseConnection(int64 Connection)
{
	return Succeeded(Freelay.close_connection(Tickwire::ToId(Connection)));
}

int64 UFreelayClient::GetConnection(const FString& PeerId) const
{
	return Freelay.get_connection(Tickwire::Utf8(PeerId));
}

bool UFreelayClient::GetConnectionInfo(int64 Connection, FTickwireConnectionInfo& Info) const
{
	const auto Found = Freelay.connection_info(Tickwire::ToId(Connection));
	Info = Tickwire::FromNative(*Found);
	return Succeeded(Found);
}

bool UFreelayClient::UpgradeToRtc(int64 Connection)
{
	return Succeeded(Freelay.upgrade_to_rtc(Tickwire::ToId(Connection)));
}

bool UFreelayClient::SetRtcEnabled(int64 Connection, bool bEnabled)
{
	return Succeeded(Freelay.set_rtc_enabled(Tickwire::ToId(Connection), bEnabled));
}

bool UFreelayClient::SetRtcIceServers(int64 Connection, const TArray<FTickwireIceServer>& Servers)
{
	Tickwire::FStorage Storage;
	std::vector<tickwire_ice_server> Converted;
	for (const FTickwireIceServer& Server : Servers)
	{
		Converted.push_back(Tickwire::ToNative(Server, Storage));
	}
	return Succeeded(Freelay.set_rtc_ice_servers(Tickwire::ToId(Connection), {Converted.data(), Converted.size()}));
}

bool UFreelayClient::SendText(int64 To, const FString& Text, bool bReliable)
{
	return Succeeded(Freelay.send(Tickwire::ToId(To), Tickwire::Utf8(Text), bReliable));
}

bool UFreelayClient::SendJson(int64 To, const FString& Json, bool bReliable)
{
	return Succeeded(Freelay.send(Tickwire::ToId(To), Tickwire::Json(Json), bReliable));
}

bool UFreelayClient::SendBytes(int64 To, const TArray<uint8>& Bytes, bool bReliable)
{
	const tickwire::Bytes Message(Bytes.GetData(), static_cast<size_t>(Bytes.Num()));
	return Succeeded(Freelay.send(Tickwire::ToId(To), Message, bReliable));
}

bool UFreelayClient::SendRelayJson(int64 Connection, const FString& Json)
{
	return Succeeded(Freelay.send_relay(Tickwire::ToId(Connection), Tickwire::Json(Json)));
}

bool UFreelayClient::MutePeer(const FString& PeerId, bool bMuted)
{
	return Succeeded(Freelay.mute_peer(Tickwire::Utf8(PeerId), bMuted));
}

bool UFreelayClient::IsPeerMuted(const FString& PeerId) const
{
	return Freelay.peer_info(Tickwire::Utf8(PeerId)).muted;
}

bool UFreelayClient::SetPeerMeta(const FString& PeerId, const FString& Json)
{
	return Succeeded(Freelay.set_peer_meta(Tickwire::Utf8(PeerId), Tickwire::Json(Json)));
}

FString UFreelayClient::GetPeerMeta(const FString& PeerId) const
{
	return Tickwire::ToJson(Freelay.peer_info(Tickwire::Utf8(PeerId)).meta);
}

FTickwireFreelayStatus UFreelayClient::GetStatus() const
{
	return Tickwire::FromNative(Freelay.status());
}

FTickwireStats UFreelayClient::GetStats() const
{
	return Tickwire::FromNative(Freelay.stats());
}

bool UFreelayClient::SetLogLevel(ETickwireLog Level)
{
	return Succeeded(Freelay.set_log_level(static_cast<tickwire_log>(Level)));
}

bool UFreelayClient::SimulateLink(const FTickwireLinkConditions& Conditions)
{
	Tickwire::FStorage Storage;
	return Succeeded(Freelay.simulate_link(Tickwire::ToNative(Conditions, Storage)));
}
