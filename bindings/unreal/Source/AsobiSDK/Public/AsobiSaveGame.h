#pragma once

#include "CoreMinimal.h"
#include "GameFramework/SaveGame.h"
#include "AsobiSaveGame.generated.h"

/** What the session slot and the guest slot hold. Existing saves name this class and these properties. */
UCLASS()
class ASOBISDK_API UAsobiSaveGame : public USaveGame
{
	GENERATED_BODY()

public:
	UPROPERTY()
	FString RefreshToken;

	UPROPERTY()
	FString DeviceId;

	UPROPERTY()
	FString DeviceSecret;

	/** The slot's save, a blank one if the slot is free, or null if what is there cannot be read. */
	static UAsobiSaveGame* Open(const FString& SlotName, int32 UserIndex);
};
