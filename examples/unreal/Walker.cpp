#include "Walker.h"

#include "Engine/GameInstance.h"

void AWalker::BeginPlay()
{
	Super::BeginPlay();
	Net = GetGameInstance()->GetSubsystem<UTickwireSubsystem>();
	Net->Client->SetBaseUrl(Server);

	FOnAsobiAuthResponse SignedIn;
	SignedIn.BindDynamic(this, &AWalker::HandleSignIn);
	Net->Auth->GuestDevice(SignedIn);
}

void AWalker::HandleSignIn(bool bSuccess, const FAsobiAuthTokens&, const FAsobiError& Error)
{
	if (!bSuccess)
	{
		UE_LOG(LogTickwire, Error, TEXT("%s"), *Error.Message);
		return;
	}
	// No call blocks. The join waits for the connection.
	Net->Realtime->bRequestDatagram = true;
	Net->Realtime->Connect(FString());
	Net->Realtime->WorldFindOrCreate(TEXT("arena"));
	Net->Entities->SetMotion(FTickwireMotionConfig());
}

void AWalker::Tick(float DeltaSeconds)
{
	Super::Tick(DeltaSeconds);
	// In this game, a player's entity has the player's id.
	const int64 Me = Net->Entities->FindEntity(Net->Client->GetPlayerId());
	if (!Net->Entities->GetSmoothed(Me, Position))
	{
		return;
	}
	SetActorLocation(FVector(Position[0], Position[1], 0));

	// The server takes 60 messages a second, so input has a rate of its own.
	SinceInput += DeltaSeconds;
	if (SinceInput >= 0.05f)
	{
		SinceInput = 0;
		Net->Realtime->WorldInput(TEXT("{\"kind\":\"move\",\"dx\":1,\"dy\":0}"));
	}
}
