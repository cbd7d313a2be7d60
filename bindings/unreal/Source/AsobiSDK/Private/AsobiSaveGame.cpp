#include "AsobiSaveGame.h"

#include "Kismet/GameplayStatics.h"

UAsobiSaveGame* UAsobiSaveGame::Open(const FString& SlotName, int32 UserIndex)
{
	if (!UGameplayStatics::DoesSaveGameExist(SlotName, UserIndex))
	{
		return NewObject<UAsobiSaveGame>();
	}
	return Cast<UAsobiSaveGame>(UGameplayStatics::LoadGameFromSlot(SlotName, UserIndex));
}
