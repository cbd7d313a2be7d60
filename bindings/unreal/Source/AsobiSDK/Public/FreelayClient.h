#pragma once

#include "CoreMinimal.h"
#include "TickwireClientBase.h"
#include "FreelayClient.generated.h"

/** What a peer sent. In C++, OnEvent gives the value itself. */
USTRUCT(BlueprintType)
struct ASOBISDK_API FFreelayMessage
{
	GENERATED_BODY()

	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	FString PeerId;

	/** The message, if it is a text. */
	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	FString Text;

	/** The message, unless it holds what JSON cannot: bytes, NaN or infinity. */
	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	FString Json;

	/** The message if it is bytes, and otherwise its encoding as a Godot Variant. */
	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	TArray<uint8> Bytes;
};

/** Why a client, channel or connection ended. */
USTRUCT(BlueprintType)
struct ASOBISDK_API FFreelayEnding
{
	GENERATED_BODY()

	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	ETickwireCloseReason Reason = ETickwireCloseReason::None;

	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	FString Explanation;

	/** The peer's own number, if it closed or rejected a connection. */
	UPROPERTY(BlueprintReadOnly, Category = "Freelay")
	int32 PeerReason = 0;
};

DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnFreelayOpened);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayBrokerLost, const FString&, Cause);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayConnectionFailed, const FString&, Cause);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnFreelayReconnected);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayClosed, const FFreelayEnding&, Ending);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnFreelayDuplicateIdentity);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayChannelJoined, int64, Channel);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayChannelLeft, int64, Channel, const FFreelayEnding&, Ending);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayPeerJoined, int64, Channel, const FString&, PeerId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayPeerLeft, int64, Channel, const FString&, PeerId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayChannelMessage, int64, Channel, const FFreelayMessage&, Message);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayConnectionRequested, int64, Connection, const FString&, PeerId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayConnectionReady, int64, Connection, const FString&, PeerId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayConnectionMessage, int64, Connection, const FFreelayMessage&, Message);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayConnectionInterrupted, int64, Connection);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnFreelayConnectionResumed, int64, Connection);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(FOnFreelayConnectionClosed, int64, Connection, const FString&, PeerId, const FFreelayEnding&, Ending);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(FOnFreelayTransportChanged, int64, Connection, ETickwireTransport, Transport, const FString&, Explanation);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnFreelayUpgradeFailed, int64, Connection, const FString&, Cause);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(FOnFreelayUndecodable, int64, From, const FFreelayMessage&, Message, const FString&, Cause);

/** A player in a serverless game. A call that fails gives false or 0, and GetLastCause says why. */
UCLASS(BlueprintType)
class ASOBISDK_API UFreelayClient : public UTickwireClientBase
{
	GENERATED_BODY()

public:
	/** Takes the identity in a file, or saves a new one where there is no file. A damaged file is left alone. It blocks while it hashes a password. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool LoadOrCreateProfile(const FString& Path, const FString& Password);

	/** Takes the identity that 32 secret bytes stand for. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SetProfileSeed(const TArray<uint8>& Seed);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SaveProfile(const FString& Path, const FString& Password);

	/** Empty until there is a profile. */
	UFUNCTION(BlueprintPure, Category = "Freelay")
	FString GetPeerId() const;

	/** Starts connecting, with a new identity if none was given. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool Open(const FTickwireFreelayConfig& Config);

	/** Sends what is queued and signs off, which ends in OnClosed. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool Close();

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	int64 Join(const FString& ChannelName);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool Leave(int64 Channel);

	UFUNCTION(BlueprintPure, Category = "Freelay")
	bool GetChannelInfo(int64 Channel, FTickwireChannelInfo& Info) const;

	/** Asks for a private session, which ends in OnConnectionReady or OnConnectionClosed. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	int64 ConnectPeer(const FString& PeerId);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool Accept(int64 Connection);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool Reject(int64 Connection);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool CloseConnection(int64 Connection);

	UFUNCTION(BlueprintPure, Category = "Freelay")
	int64 GetConnection(const FString& PeerId) const;

	UFUNCTION(BlueprintPure, Category = "Freelay")
	bool GetConnectionInfo(int64 Connection, FTickwireConnectionInfo& Info) const;

	/** Asks for a direct WebRTC link, which ends in OnTransportChanged or OnUpgradeFailed. One end's call is enough. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool UpgradeToRtc(int64 Connection);

	/** Allows or forbids WebRTC on one connection, whatever bNoRtc says. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SetRtcEnabled(int64 Connection, bool bEnabled);

	/** Names the STUN and TURN servers for a connection's next attempts. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SetRtcIceServers(int64 Connection, const TArray<FTickwireIceServer>& Servers);

	/** Sends to a channel or a ready connection. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SendText(int64 To, const FString& Text, bool bReliable = true);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SendJson(int64 To, const FString& Json, bool bReliable = true);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SendBytes(int64 To, const TArray<uint8>& Bytes, bool bReliable = true);

	/** Sends reliably, through the broker even if the connection is direct. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SendRelayJson(int64 Connection, const FString& Json);

	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool MutePeer(const FString& PeerId, bool bMuted = true);

	UFUNCTION(BlueprintPure, Category = "Freelay")
	bool IsPeerMuted(const FString& PeerId) const;

	/** Keeps a value of your own for a peer, or with an empty text forgets it. It is never sent. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SetPeerMeta(const FString& PeerId, const FString& Json);

	UFUNCTION(BlueprintPure, Category = "Freelay")
	FString GetPeerMeta(const FString& PeerId) const;

	UFUNCTION(BlueprintPure, Category = "Freelay")
	FTickwireFreelayStatus GetStatus() const;

	UFUNCTION(BlueprintPure, Category = "Freelay")
	FTickwireStats GetStats() const;

	/** Call it after Open. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SetLogLevel(ETickwireLog Level);

	/** Adds delay, loss and outages, for testing. Call it after Open. */
	UFUNCTION(BlueprintCallable, Category = "Freelay")
	bool SimulateLink(const FTickwireLinkConditions& Conditions);

	/** The C++ client, which is false before Open. Do not poll it. */
	tickwire::Freelay& Native() { return Freelay; }

	/** The first connection to a broker is ready. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayOpened OnOpened;

	/** The client is trying again. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayBrokerLost OnBrokerLost;

	/** An attempt to reach a broker failed. The client goes on trying. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionFailed OnConnectionFailed;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayReconnected OnReconnected;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayClosed OnClosed;

	/** Another client is online with this one's profile. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayDuplicateIdentity OnDuplicateIdentity;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayChannelJoined OnChannelJoined;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayChannelLeft OnChannelLeft;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayPeerJoined OnPeerJoined;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayPeerLeft OnPeerLeft;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayChannelMessage OnChannelMessage;

	/** Accept or reject it, unless bAutoAcceptPeers has. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionRequested OnConnectionRequested;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionReady OnConnectionReady;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionMessage OnConnectionMessage;

	/** One end is without its broker, and there is no direct link. Reliable messages wait. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionInterrupted OnConnectionInterrupted;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionResumed OnConnectionResumed;

	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayConnectionClosed OnConnectionClosed;

	/** The connection went direct, or fell back to the relay. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayTransportChanged OnTransportChanged;

	/** The connection carries on by the relay. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayUpgradeFailed OnUpgradeFailed;

	/** Usually the two ends disagree about bRawPayloads. */
	UPROPERTY(BlueprintAssignable, Category = "Freelay")
	FOnFreelayUndecodable OnUndecodable;

protected:
	virtual void Pump() override;
	virtual void Release() override;

private:
	bool Adopt(const tickwire::Profile& Made);
	void HandleEvent(const tickwire::Event& Event);

	tickwire::Freelay Freelay;
	tickwire::Profile Profile;
	bool bOpen = false;
};
