#include "AsobiDevice.h"

#include "AsobiSaveGame.h"
#include "Kismet/GameplayStatics.h"
#include "Misc/Base64.h"
#include "TickwireNative.h"

namespace
{
	class FAsobiSlotStore final : public IAsobiDeviceStore
	{
	public:
		explicit FAsobiSlotStore(const FAsobiDeviceOptions& InOptions) : Options(InOptions) {}

		virtual bool Load(FAsobiDeviceCredentials& OutCreds) override
		{
			if (const UAsobiSaveGame* Saved = UAsobiSaveGame::Open(Options.SlotName, Options.UserIndex))
			{
				OutCreds = {Saved->DeviceId, Saved->DeviceSecret};
			}
			return UGameplayStatics::DoesSaveGameExist(Options.SlotName, Options.UserIndex);
		}

		virtual bool Save(const FAsobiDeviceCredentials& Creds) override
		{
			UAsobiSaveGame* Saved = NewObject<UAsobiSaveGame>();
			Saved->DeviceId = Creds.DeviceId;
			Saved->DeviceSecret = Creds.DeviceSecret;
			return UGameplayStatics::SaveGameToSlot(Saved, Options.SlotName, Options.UserIndex);
		}

		virtual void Clear() override { UGameplayStatics::DeleteGameInSlot(Options.SlotName, Options.UserIndex); }

	private:
		const FAsobiDeviceOptions& Options;
	};

	TSharedPtr<IAsobiDeviceStore> StoreOf(const FAsobiDeviceOptions& Options)
	{
		if (Options.Store.IsValid())
		{
			return Options.Store;
		}
		return MakeShared<FAsobiSlotStore>(Options);
	}

	FString EncodeRandom(const FAsobiDeviceOptions& Options, int32 Count)
	{
		const TArray<uint8> Bytes = Options.RandomBytes(Count);
		return Bytes.Num() < Count ? FString() : FBase64::Encode(Bytes.GetData(), static_cast<uint32>(Count));
	}

	bool IsWhole(const FAsobiDeviceCredentials& Creds)
	{
		return !Creds.DeviceId.IsEmpty() && !Creds.DeviceSecret.IsEmpty();
	}
}

FAsobiDeviceCredentials AsobiDevice::Generate(const FAsobiDeviceOptions& Options)
{
	FAsobiDeviceCredentials Creds;
	if (Options.RandomBytes)
	{
		Creds.DeviceSecret = EncodeRandom(Options, 32);
		Creds.DeviceId = EncodeRandom(Options, 16);
	}
	else if (const tickwire::Result<tickwire_device> Device = tickwire::generate_device())
	{
		Creds = {Tickwire::ToString(Device->id), Tickwire::ToString(Device->secret)};
	}
	if (!Options.DeviceId.IsEmpty())
	{
		Creds.DeviceId = Options.DeviceId;
	}
	return IsWhole(Creds) ? Creds : FAsobiDeviceCredentials();
}

FAsobiDeviceCredentials AsobiDevice::LoadOrCreate(const FAsobiDeviceOptions& Options, FString* OutCause)
{
	const auto Refuse = [&](const TCHAR* Fault)
	{
		const FString Cause = (Options.Store.IsValid() ? FString(TEXT("the device store")) : TEXT("the SaveGame slot ") + Options.SlotName) + Fault;
		UE_LOG(LogTickwire, Error, TEXT("%s"), *Cause);
		if (OutCause)
		{
			*OutCause = Cause;
		}
		return FAsobiDeviceCredentials();
	};
	const TSharedPtr<IAsobiDeviceStore> Store = StoreOf(Options);
	FAsobiDeviceCredentials Creds;
	if (Store->Load(Creds))
	{
		return IsWhole(Creds) ? Creds : Refuse(TEXT(" is damaged: restore it, or call AsobiDevice::Clear to start as a new guest"));
	}
	Creds = Generate(Options);
	if (!IsWhole(Creds))
	{
		return Refuse(TEXT(" is empty, and there were too few random bytes for a new guest"));
	}
	return Store->Save(Creds) ? Creds : Refuse(TEXT(" cannot be written, so a new guest would be lost at exit"));
}

void AsobiDevice::Clear(const FAsobiDeviceOptions& Options)
{
	StoreOf(Options)->Clear();
}
