// A guest's credentials, which are the only way back into its account.

#pragma once

#include "CoreMinimal.h"

struct FAsobiDeviceCredentials
{
	FString DeviceId;
	FString DeviceSecret;
};

/** Keeps the credentials somewhere other than a SaveGame slot. */
class ASOBISDK_API IAsobiDeviceStore
{
public:
	virtual ~IAsobiDeviceStore() = default;

	/** False means that nothing is saved. For a damaged save, give true and leave a part empty. */
	virtual bool Load(FAsobiDeviceCredentials& OutCreds) = 0;
	virtual bool Save(const FAsobiDeviceCredentials& Creds) = 0;
	virtual void Clear() = 0;
};

struct FAsobiDeviceOptions
{
	/** Replaces the system's random source. */
	TFunction<TArray<uint8>(int32 NumBytes)> RandomBytes;
	/** Replaces the SaveGame slot. */
	TSharedPtr<IAsobiDeviceStore> Store;
	/** The id of a new guest, instead of a random one. */
	FString DeviceId;
	FString SlotName = TEXT("AsobiGuestDevice");
	int32 UserIndex = 0;
};

namespace AsobiDevice
{
	/** A new pair, which is not saved. It is empty if there were no random bytes. */
	ASOBISDK_API FAsobiDeviceCredentials Generate(const FAsobiDeviceOptions& Options = FAsobiDeviceOptions());

	/**
	 * The saved pair, or a new one once that has been saved. If the save is damaged or cannot be written, the pair is
	 * empty, the cause is logged and put in OutCause, and the save stays as it is.
	 */
	ASOBISDK_API FAsobiDeviceCredentials LoadOrCreate(const FAsobiDeviceOptions& Options = FAsobiDeviceOptions(), FString* OutCause = nullptr);

	/** Forgets the guest on this device. */
	ASOBISDK_API void Clear(const FAsobiDeviceOptions& Options = FAsobiDeviceOptions());
}
