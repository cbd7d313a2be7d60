// The Freelay client, through the sandbox's broker.

#include <fstream>

TEST(two_peers_meet_and_talk_in_private)
{
	const FGame Host, Guest;
	const auto Peers = Hear(Host->Freelay->OnPeerJoined), Left = Hear(Host->Freelay->OnPeerLeft);
	const auto Requests = Hear(Host->Freelay->OnConnectionRequested), Ready = Hear(Guest->Freelay->OnConnectionReady);
	const auto Messages = Hear(Host->Freelay->OnConnectionMessage);
	const auto Endings = Hear(Guest->Freelay->OnConnectionClosed);
	const int64 Lobby = Host.EnterLobby(u"unreal");
	Guest.EnterLobby(u"unreal");
	const FString HostId = Host->Freelay->GetPeerId(), GuestId = get<1>(Next(Peers));
	FTickwireChannelInfo Channel;
	CHECK(Host->Freelay->GetChannelInfo(Lobby, Channel) && Channel.Peers[0].PeerId == GuestId && Channel.Peers[0].PublicKey.Num() == 32);

	Guest->Freelay->ConnectPeer(HostId);
	CHECK(Host->Freelay->Reject(get<0>(Next(Requests))) && get<2>(Next(Endings)).Reason == ETickwireCloseReason::RejectedByPeer);
	const int64 Outgoing = Guest->Freelay->ConnectPeer(HostId), Incoming = get<0>(Next(Requests));
	CHECK(Host->Freelay->Accept(Incoming) && get<0>(Next(Ready)) == Outgoing);
	CHECK(Guest->Freelay->SendJson(Outgoing, uR"({"id":9007199254740993,"none":[]})") && Guest->Freelay->SendBytes(Outgoing, {0xFF, 0}));
	CHECK(get<1>(Next(Messages)).Json == uR"({"id":9007199254740993,"none":[]})" && get<1>(Next(Messages)).Bytes[0] == 0xFF);
	CHECK(Guest->Freelay->SendRelayJson(Outgoing, u"null") && get<1>(Next(Messages)).Json == u"null");
	FTickwireConnectionInfo Connection;
	CHECK(Host->Freelay->GetConnectionInfo(Host->Freelay->GetConnection(GuestId), Connection) && Connection.State == ETickwireSession::Ready);

	CHECK(Host->Freelay->MutePeer(GuestId) && Host->Freelay->SetPeerMeta(GuestId, u"[2]"));
	CHECK(Host->Freelay->IsPeerMuted(GuestId) && Host->Freelay->GetPeerMeta(GuestId) == u"[2]");
	CHECK(Host->Freelay->CloseConnection(Incoming) && get<2>(Next(Endings)).Reason == ETickwireCloseReason::ClosedByPeer);
	CHECK(!Guest->Freelay->SendText(Outgoing, u"late") && !Guest->Freelay->GetLastCause().IsEmpty());
	CHECK(Guest->Freelay->Close() && get<1>(Next(Left)) == GuestId && Host->Freelay->GetStats().Socket.BytesSent > 0);
}

TEST(a_connection_goes_direct_and_falls_back)
{
	const FGame Host, Guest;
	FTickwireFreelayConfig Config;
	Config.bAutoAcceptPeers = true;
	const auto Ready = Hear(Guest->Freelay->OnConnectionReady), Failures = Hear(Guest->Freelay->OnUpgradeFailed);
	const auto Transports = Hear(Guest->Freelay->OnTransportChanged);
	const auto Messages = Hear(Host->Freelay->OnConnectionMessage);
	Host.EnterLobby(u"unreal-direct", Config);
	Guest.EnterLobby(u"unreal-direct");
	const int64 Connection = Guest->Freelay->ConnectPeer(Host->Freelay->GetPeerId());
	Next(Ready);
	CHECK(!Guest->Freelay->SetRtcIceServers(Connection, {{u"http://127.0.0.1", FString(), FString()}}));
	CHECK(Guest->Freelay->GetLastCause().Contains(u"stun:") && Guest->Freelay->SetRtcIceServers(Connection, {}));
	CHECK(Guest->Freelay->UpgradeToRtc(Connection) && get<1>(Next(Transports)) == ETickwireTransport::Rtc);
	CHECK(Guest->Freelay->SendText(Connection, u"direct") && get<1>(Next(Messages)).Text == u"direct");
	FTickwireConnectionInfo Info;
	UNTIL(Guest->Freelay->GetConnectionInfo(Connection, Info) && Info.PeerKind == ETickwirePeerKind::Tickwire, Frame());
	CHECK(Guest->Freelay->SetRtcEnabled(Connection, false) && get<1>(Next(Transports)) == ETickwireTransport::Relay);

	const FGame Private;
	Config.bNoRtc = true;
	Private.EnterLobby(u"unreal-direct", Config);
	const int64 Relayed = Guest->Freelay->ConnectPeer(Private->Freelay->GetPeerId());
	CHECK(Guest->Freelay->UpgradeToRtc(Relayed) && get<0>(Next(Failures)) == Relayed);
}

TEST(raw_payloads_go_as_they_are)
{
	const FGame Speaker, Raw, Godot;
	FTickwireFreelayConfig Config;
	Config.bRawPayloads = true;
	const auto Heard = Hear(Raw->Freelay->OnChannelMessage);
	const auto Undecodable = Hear(Godot->Freelay->OnUndecodable);
	Raw.EnterLobby(u"unreal-raw", Config);
	Godot.EnterLobby(u"unreal-raw");
	CHECK(Speaker->Freelay->SendBytes(Speaker.EnterLobby(u"unreal-raw", Config), {1, 2, 3}));
	CHECK(get<1>(Next(Heard)).Bytes.Num() == 3 && get<1>(Next(Undecodable)).Bytes[2] == 3);
}

TEST(a_profile_is_kept_at_a_path_of_the_engine)
{
	StandIn::BaseDirectory = ToString(harness::folder + "/");
	const FGame First, Second;
	CHECK(First->Freelay->LoadOrCreateProfile(u"prófile", FString()));
	CHECK(Second->Freelay->LoadOrCreateProfile(StandIn::BaseDirectory + u"prófile", FString()));
	Second.EnterLobby(u"unreal-profile");
	CHECK(Second->Freelay->GetStatus().Me.PeerId == First->Freelay->GetPeerId());
	CHECK(!Second->Freelay->SetProfileSeed({}) && Second->Freelay->GetLastCause().Contains(u"before Open"));

	std::ofstream(harness::folder + "/damaged") << "junk";
	CHECK(!First->Freelay->LoadOrCreateProfile(u"damaged", FString()));
	CHECK(std::ifstream(harness::folder + "/damaged").get() == 'j');
	CHECK(!First->Freelay->Open({}) && !First->Freelay->GetLastCause().IsEmpty());
}
