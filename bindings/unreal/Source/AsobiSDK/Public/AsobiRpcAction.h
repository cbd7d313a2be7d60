#pragma once

#include "CoreMinimal.h"
#include "AsobiWebSocket.h"
#include "Kismet/BlueprintAsyncActionBase.h"
#include "AsobiRpcAction.generated.h"

DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiRpcComplete, const FString&, ResultJson, const FAsobiRpcError&, Error);

/** The node for an RPC over the socket. One of its two pins fires, once. */
UCLASS()
class ASOBISDK_API UAsobiRpcAction : public UBlueprintAsyncActionBase
{
	GENERATED_BODY()

public:
	UPROPERTY(BlueprintAssignable)
	FOnAsobiRpcComplete Success;

	UPROPERTY(BlueprintAssignable)
	FOnAsobiRpcComplete Failure;

	UFUNCTION(BlueprintCallable, Category = "Asobi|RPC", meta = (BlueprintInternalUseOnly = "true", DisplayName = "Asobi RPC"))
	static UAsobiRpcAction* AsobiRpc(UAsobiWebSocket* Realtime, const FString& Method, const FString& ParamsJson);

	virtual void Activate() override;

private:
	TWeakObjectPtr<UAsobiWebSocket> Socket;
	FString MethodToCall;
	FString ParamsToSend;
};
