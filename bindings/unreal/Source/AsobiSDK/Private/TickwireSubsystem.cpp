#include "TickwireSubsystem.h"

#include "Engine/World.h"

FString UTickwireSubsystem::GetTickwireVersion()
{
	return Tickwire::ToString(tickwire::version());
}

void UTickwireSubsystem::Initialize(FSubsystemCollectionBase& Collection)
{
	Super::Initialize(Collection);
	Client = NewObject<UAsobiClient>(this);
	Client->bAutoPoll = false;
	Auth = NewObject<UAsobiAuth>(this);
	Auth->Init(Client);
	Realtime = NewObject<UAsobiWebSocket>(this);
	Realtime->BindToClient(Client);
	Entities = Realtime->GetEntities();
	Freelay = NewObject<UFreelayClient>(this);
	Freelay->bAutoPoll = false;
	// Tickable objects and the core ticker run after the actors, which would then draw each position a frame late.
	FWorldDelegates::OnWorldTickStart.AddUObject(this, &UTickwireSubsystem::HandleWorldTickStart);
}

void UTickwireSubsystem::Deinitialize()
{
	FWorldDelegates::OnWorldTickStart.RemoveAll(this);
	Realtime->Disconnect();
	// No delegate runs from here on: its object belongs to a world that is being torn down.
	Client->Shutdown();
	Freelay->Shutdown();
	Super::Deinitialize();
}

void UTickwireSubsystem::HandleWorldTickStart(UWorld* World, ELevelTick, float)
{
	if (World == GetWorld())
	{
		Client->Poll();
		Freelay->Poll();
	}
}
