#pragma once

#include "CoreMinimal.h"
#include "AsobiClient.h"
#include "Kismet/BlueprintAsyncActionBase.h"
#include "AsobiCallAction.generated.h"

/** A boolean that may be left out. */
UENUM(BlueprintType)
enum class EAsobiFlag : uint8
{
	Unset,
	No,
	Yes,
};

DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiCallComplete, const FString&, ResultJson, const FAsobiError&, Error);

/** The node for any operation. One of its two pins fires, once. UAsobiOperations has a typed node for each. */
UCLASS()
class ASOBISDK_API UAsobiCallAction : public UBlueprintAsyncActionBase
{
	GENERATED_BODY()

public:
	UPROPERTY(BlueprintAssignable)
	FOnAsobiCallComplete Success;

	UPROPERTY(BlueprintAssignable)
	FOnAsobiCallComplete Failure;

	UFUNCTION(BlueprintCallable, Category = "Asobi|Operations", meta = (BlueprintInternalUseOnly = "true"))
	static UAsobiCallAction* AsobiCall(UAsobiClient* Client, const FString& Operation, const FString& ArgumentsJson);

	virtual void Activate() override;

protected:
	static UAsobiCallAction* Prepare(UAsobiClient* Client, std::string_view Operation, const tickwire::Argument& Arguments);

private:
	TWeakObjectPtr<UAsobiClient> Target;
	std::string OperationToCall;
	tickwire::Builder ArgumentsToSend;
};
