#pragma once

#include "CoreMinimal.h"
#include "AsobiClient.h"
#include "AsobiCore/Wire.h"
#include "AsobiWebSocket.generated.h"

class UAsobiEntities;

/** Error is null if the call succeeded. */
using FAsobiRpcCallback = TFunction<void(const FString& ResultJson, const FAsobiRpcError* Error)>;

DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiWsConnected);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWsDisconnected, const FString&, Reason);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiWsMessage, const FString&, Type, const FString&, Payload);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWsError, const FString&, Error);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiWsAuthExpired);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiReconnecting, int32, Attempt, const FAsobiError&, Cause);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiReconnected);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiRejoinFailed, const FAsobiError&, Cause);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(FOnAsobiPlaneChanged, ETickwirePlane, State, ETickwirePlaneReason, Reason, const FString&, Explanation);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiInputCarrierChanged, bool, bUdp, const FString&, Reason);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiMatchState, const FString&, StateJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiMatchJoined, const FString&, InfoJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiMatchMatched, const FString&, InfoJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiMatchLeft);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiMatchEvent, const FString&, Event, const FString&, PayloadJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiMatchmakerQueued, const FString&, TicketId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiMatchmakerRemoved);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiChatReceived, const FString&, ChannelId, const FString&, MessageJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiChatJoined, const FString&, ChannelId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiChatLeft, const FString&, ChannelId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiNotificationReceived, const FString&, NotifJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiPresenceUpdated, const FString&, Status);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiVoteCastOk);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiVoteVetoOk);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldJoined, const FAsobiWorldInfo&, Info);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiWorldLeft);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldList, const TArray<FAsobiWorldInfo>&, Worlds);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiWorldTick, int64, Tick, const FString&, UpdatesJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldTickPayload, const FString&, PayloadJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldAck, const FAsobiWorldAck&, Ack);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldTerrain, const FAsobiWorldTerrainChunk&, Chunk);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiWorldEvent, const FString&, Event, const FString&, PayloadJson);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiDmMessage, const FAsobiDirectMessage&, Message);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiDmSent, const FString&, ChannelId);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiGameError, const FAsobiGameError&, Error);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiGameMessage, const FAsobiGameMessage&, Message);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiModuleEvent, const FAsobiModuleEvent&, Event);
DECLARE_MULTICAST_DELEGATE_OneParam(FOnAsobiWorldTickBinary, const asobi::core::WireFrame&);

/** The realtime session, which reconnects and rejoins by itself. The reply to a request comes as its delegate. */
UCLASS(BlueprintType)
class ASOBISDK_API UAsobiWebSocket : public UObject
{
	GENERATED_BODY()

public:
	/** Asks for binary ticks, from the next connection on. */
	UPROPERTY(BlueprintReadWrite, Category = "Asobi|WebSocket")
	bool bRequestBinaryWire = false;

	/** Asks for positions over UDP, and so for binary ticks too. */
	UPROPERTY(BlueprintReadWrite, Category = "Asobi|WebSocket")
	bool bRequestDatagram = false;

	/** Sends world input over UDP while the plane is active. */
	UPROPERTY(BlueprintReadWrite, Category = "Asobi|WebSocket")
	bool bUdpInput = false;

	/** "json" or "binary", once the server has accepted the session. */
	UPROPERTY(BlueprintReadOnly, Category = "Asobi|WebSocket")
	FString GrantedWire = TEXT("json");

	/** Uses this client's tokens and settings. Call it before Connect. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void BindToClient(UAsobiClient* InClient);

	/** Takes the socket's address. Where a client is bound, empty means its server. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void Connect(const FString& Url);

	/** Gives the session its access token. A bound socket needs none. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void Authenticate(const FString& Token);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void Reauthenticate(const FString& NewToken);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void Disconnect();

	UFUNCTION(BlueprintPure, Category = "Asobi|WebSocket")
	bool IsConnected() const;

	/** The client that carries the session, for its status and statistics. Null before Connect. */
	UFUNCTION(BlueprintPure, Category = "Asobi|WebSocket")
	UAsobiClient* GetClient() const;

	/** The merged world, with smoothing and prediction. */
	UFUNCTION(BlueprintPure, Category = "Asobi|WebSocket")
	UAsobiEntities* GetEntities();

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void SendHeartbeat();

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void MatchFindOrCreate(const FString& Mode);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void JoinMatch(const FString& MatchId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void LeaveMatch();

	/** False if it was refused, with the cause in the log. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	bool SendMatchInput(const FString& DataJson);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void MatchmakerAdd(const FString& Mode, const FString& PropertiesJson, const TArray<FString>& Party);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void MatchmakerRemove(const FString& TicketId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void ChatJoin(const FString& ChannelId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void ChatLeave(const FString& ChannelId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void ChatSend(const FString& ChannelId, const FString& Content);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void DmSend(const FString& RecipientId, const FString& Content);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void UpdatePresence(const FString& Status);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void CastVote(const FString& VoteId, const FString& OptionId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void UseVeto(const FString& VoteId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldList(const FString& Mode);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldCreate(const FString& Mode);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldFindOrCreate(const FString& Mode);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldJoin(const FString& WorldId);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldLeave();

	/** Sends a JSON object now, and gives its seq. -1 if it was refused, with the cause in the log. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	int64 WorldInput(const FString& DataJson);

	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	int64 WorldInputWithSeq(const FString& DataJson, int64 Seq);

	/** Gives the tick delegates a keyframe of every zone. The library mends gaps by itself. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|WebSocket")
	void WorldResync(int64 ZoneX, int64 ZoneY);

	/** Callback runs once, in a later poll. Params may be null. */
	void Rpc(const FString& Method, const TSharedPtr<FJsonObject>& Params, FAsobiRpcCallback Callback);
	void RpcJson(const FString& Method, const FString& ParamsJson, FAsobiRpcCallback Callback);

	/** The session is up, or, where there is no token yet, Authenticate is awaited. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWsConnected OnConnected;

	/** The connection has ended for good. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWsDisconnected OnDisconnected;

	/** Every message but the answer to an RPC, ahead of its own delegate. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWsMessage OnMessage;

	/** A connect or a request failed, or the server sent an error. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWsError OnError;

	/** The token no longer works: sign in again. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWsAuthExpired OnAuthExpired;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiReconnecting OnReconnecting;

	/** The connection is back, and so is the player, where the server allowed it. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiReconnected OnReconnected;

	/** The server did not take the player back into the world or match. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiRejoinFailed OnRejoinFailed;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiPlaneChanged OnPlaneChanged;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiInputCarrierChanged OnInputCarrierChanged;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchState OnMatchState;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchJoined OnMatchJoined;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchMatched OnMatchMatched;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchLeft OnMatchLeft;

	/** "matched", and any match.* message that has no delegate of its own, by the rest of its type. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchEvent OnMatchEvent;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchmakerQueued OnMatchmakerQueued;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiMatchmakerRemoved OnMatchmakerRemoved;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiChatReceived OnChatReceived;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiChatJoined OnChatJoined;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiChatLeft OnChatLeft;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiNotificationReceived OnNotificationReceived;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiPresenceUpdated OnPresenceUpdated;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiVoteCastOk OnVoteCastOk;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiVoteVetoOk OnVoteVetoOk;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldJoined OnWorldJoined;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldLeft OnWorldLeft;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldList OnWorldList;

	/** Each frame as text. GetEntities gives the merged world at far less cost. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldTick OnWorldTick;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldTickPayload OnWorldTickPayload;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldAck OnWorldAck;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldTerrain OnWorldTerrain;

	/** Any other world.* message, by the rest of its type. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiWorldEvent OnWorldEvent;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiDmMessage OnDmMessage;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiDmSent OnDmSent;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiGameError OnGameError;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiGameMessage OnGameMessage;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|WebSocket")
	FOnAsobiModuleEvent OnModuleEvent;

	/** While this is bound, binary frames come here instead of to the text delegates. */
	FOnAsobiWorldTickBinary OnWorldTickBinary;

private:
	friend class UAsobiClient;

	bool StartSession(bool bMayAwaitToken);
	void StartAwaitedSession();
	void ApplySwitches();
	void Send(std::string_view Operation, const tickwire::Argument& Arguments);
	UAsobiClient* Carrier();
	void HandleEvent(const tickwire::Event& Event);
	void HandleEnd(const FString& Reason);
	void HandleMessage(std::string_view Type, const tickwire::Value& Payload, std::string_view Raw);
	void HandleRawTick(const tickwire::Event& Event);
	void Announce();

	UPROPERTY()
	TObjectPtr<UAsobiClient> BoundClient;

	/** For a session that no bound client can carry. */
	UPROPERTY()
	TObjectPtr<UAsobiClient> OwnClient;

	UPROPERTY()
	TObjectPtr<UAsobiClient> Session;

	UPROPERTY()
	TObjectPtr<UAsobiEntities> Entities;

	/** What the library was last told for each tickwire_switch. */
	TMap<uint32, bool> Switches;
	bool bWanted = false;
	bool bAwaitingToken = false;
	bool bAnnounced = false;
	bool bStartedSincePoll = false;
};
