// Stands in for the engine's Engine module: a world, its game instance, actors and saved games. The headers:
//   Engine/EngineBaseTypes.h
//   Engine/GameInstance.h
//   Engine/World.h
//   GameFramework/Actor.h
//   GameFramework/SaveGame.h
//   Kismet/BlueprintAsyncActionBase.h
//   Kismet/GameplayStatics.h
//   Subsystems/GameInstanceSubsystem.h

#pragma once

#include "CoreUObject.h"

enum ELevelTick { LEVELTICK_All };

struct FWorldDelegates
{
	static inline StandIn::TMulticast<UWorld*, ELevelTick, float> OnWorldTickStart;
};

class UWorld : public UObject {};

struct FSubsystemCollectionBase {};

class UGameInstanceSubsystem : public UObject
{
public:
	using Super = UGameInstanceSubsystem;

	virtual void Initialize(FSubsystemCollectionBase&) {}
	virtual void Deinitialize() {}
};

class UGameInstance : public UObject
{
public:
	virtual UWorld* GetWorld() const override { return StandInWorld; }
	template <class T>
	T* GetSubsystem() const { return Cast<T>(StandInSubsystem); }

	UWorld* StandInWorld = NewObject<UWorld>();
	UGameInstanceSubsystem* StandInSubsystem = nullptr;
};

struct FVector
{
	FVector(double InX, double InY, double InZ) : X(InX), Y(InY), Z(InZ) {}
	double X, Y, Z;
};

class AActor : public UObject
{
public:
	using Super = AActor;

	virtual void BeginPlay() {}
	virtual void Tick(float) {}
	UGameInstance* GetGameInstance() const { return Cast<UGameInstance>(StandInOuter); }
	FVector GetActorLocation() const { return Location; }
	void SetActorLocation(const FVector& NewLocation) { Location = NewLocation; }

	struct
	{
		bool bCanEverTick = false;
	} PrimaryActorTick;

private:
	FVector Location{0, 0, 0};
};

class UBlueprintAsyncActionBase : public UObject
{
public:
	virtual void Activate() {}
	virtual void SetReadyToDestroy() {}
};

class USaveGame : public UObject {};

namespace StandIn
{
	/** What each slot loads as, by its name and user. A damaged one loads as null. */
	inline std::map<std::pair<std::u16string, int32>, TFunction<USaveGame*()>> Slots;
	inline bool bDiskFull = false;
}

struct UGameplayStatics
{
	static bool DoesSaveGameExist(const FString& Slot, int32 User) { return StandIn::Slots.contains({*Slot, User}); }
	static bool DeleteGameInSlot(const FString& Slot, int32 User) { return StandIn::Slots.erase({*Slot, User}) > 0; }
	static USaveGame* LoadGameFromSlot(const FString& Slot, int32 User)
	{
		return DoesSaveGameExist(Slot, User) ? StandIn::Slots.at({*Slot, User})() : nullptr;
	}
	template <class T>
	static bool SaveGameToSlot(T* Object, const FString& Slot, int32 User)
	{
		if (!StandIn::bDiskFull)
		{
			StandIn::Slots[{*Slot, User}] = [Saved = *Object]
			{
				T* Loaded = NewObject<T>();
				const uint32 Serial = Loaded->StandInSerial;
				*Loaded = Saved;
				Loaded->StandInSerial = Serial;
				return Loaded;
			};
		}
		return !StandIn::bDiskFull;
	}
};
