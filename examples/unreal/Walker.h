// Signs in as a guest, joins a world and walks east. Give a Blueprint child of it a mesh as its root, and place that.

#pragma once

#include "CoreMinimal.h"
#include "GameFramework/Actor.h"
#include "TickwireSubsystem.h"
#include "Walker.generated.h"

UCLASS()
class AWalker : public AActor
{
	GENERATED_BODY()

public:
	AWalker() { PrimaryActorTick.bCanEverTick = true; }

	virtual void BeginPlay() override;
	virtual void Tick(float DeltaSeconds) override;

	UPROPERTY(EditAnywhere, Category = "Walker")
	FString Server = TEXT("http://localhost:8084");

private:
	UFUNCTION()
	void HandleSignIn(bool bSuccess, const FAsobiAuthTokens& Tokens, const FAsobiError& Error);

	UPROPERTY()
	TObjectPtr<UTickwireSubsystem> Net;

	TArray<double> Position;
	float SinceInput = 0;
};
