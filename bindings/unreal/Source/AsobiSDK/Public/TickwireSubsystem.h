#pragma once

#include "CoreMinimal.h"
#include "AsobiAuth.h"
#include "AsobiEntities.h"
#include "AsobiWebSocket.h"
#include "Engine/EngineBaseTypes.h"
#include "FreelayClient.h"
#include "Subsystems/GameInstanceSubsystem.h"
#include "TickwireSubsystem.generated.h"

class UWorld;

/** A game instance's clients, joined up and polled each frame before any actor ticks. They outlive levels, and cost nothing until used. */
UCLASS()
class ASOBISDK_API UTickwireSubsystem : public UGameInstanceSubsystem
{
	GENERATED_BODY()

public:
	UPROPERTY(BlueprintReadOnly, Category = "Tickwire")
	TObjectPtr<UAsobiClient> Client;

	UPROPERTY(BlueprintReadOnly, Category = "Tickwire")
	TObjectPtr<UAsobiAuth> Auth;

	UPROPERTY(BlueprintReadOnly, Category = "Tickwire")
	TObjectPtr<UAsobiWebSocket> Realtime;

	UPROPERTY(BlueprintReadOnly, Category = "Tickwire")
	TObjectPtr<UAsobiEntities> Entities;

	UPROPERTY(BlueprintReadOnly, Category = "Tickwire")
	TObjectPtr<UFreelayClient> Freelay;

	UFUNCTION(BlueprintPure, Category = "Tickwire")
	static FString GetTickwireVersion();

	virtual void Initialize(FSubsystemCollectionBase& Collection) override;
	virtual void Deinitialize() override;

private:
	void HandleWorldTickStart(UWorld* World, ELevelTick TickType, float DeltaSeconds);
};
