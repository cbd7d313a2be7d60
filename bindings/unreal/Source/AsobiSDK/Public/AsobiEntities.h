#pragma once

#include "CoreMinimal.h"
#include "AsobiClient.h"
#include "AsobiEntities.generated.h"

/** The server's word on the player's own entity. */
USTRUCT(BlueprintType)
struct ASOBISDK_API FAsobiReconcile
{
	GENERATED_BODY()

	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	int64 Handle = 0;

	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	int64 Tick = 0;

	/** The last input that the state includes. */
	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	int64 Seq = 0;

	/** The fields that are numbers. */
	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	TMap<FString, double> Numbers;

	/** All the fields. */
	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	FString StateJson;

	/** The inputs since, oldest first. */
	UPROPERTY(BlueprintReadOnly, Category = "Asobi|Entities")
	TArray<FString> InputsJson;
};

DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiEntityAdded, int64, Handle, const FString&, Id);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(FOnAsobiEntityUpdated, int64, Handle, const FString&, Id, const TArray<FString>&, Changed);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnAsobiEntityRemoved, int64, Handle, const FString&, Id);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiTick, int64, Tick);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiReconcile, const FAsobiReconcile&, State);

/** Every entity in view, as of the last poll. A handle is never reused, and 0 is none. Reuse the arrays that you pass. */
UCLASS(BlueprintType)
class ASOBISDK_API UAsobiEntities : public UObject
{
	GENERATED_BODY()

public:
	UPROPERTY(BlueprintAssignable, Category = "Asobi|Entities")
	FOnAsobiEntityAdded OnEntityAdded;

	/** Once a poll for each entity that changed. Reading columns each frame costs less. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|Entities")
	FOnAsobiEntityUpdated OnEntityUpdated;

	UPROPERTY(BlueprintAssignable, Category = "Asobi|Entities")
	FOnAsobiEntityRemoved OnEntityRemoved;

	/** Frames were merged, the newest with this tick. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|Entities")
	FOnAsobiTick OnTick;

	/** While predicting: run your step on this state for each input, then call SetPredicted with bCorrected. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi|Entities")
	FOnAsobiReconcile OnReconcile;

	/** Every handle, in the order of the columns. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	void GetHandles(TArray<int64>& Handles) const;

	/** One field of every entity, with NaN for an entity that has no number there. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	void GetColumn(const FString& Field, TArray<double>& Values) const;

	/** The handle of the entity with this server id, or 0. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	int64 FindEntity(const FString& Id) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	FString GetEntityId(int64 Handle) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	TArray<FString> GetFieldNames(int64 Handle) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	ETickwireKind GetFieldKind(int64 Handle, const FString& Field) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	double GetNumber(int64 Handle, const FString& Field) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	int64 GetInteger(int64 Handle, const FString& Field) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	bool GetBoolean(int64 Handle, const FString& Field) const;

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	FString GetText(int64 Handle, const FString& Field) const;

	/** A field of any kind. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	FString GetJson(int64 Handle, const FString& Field) const;

	/** Turns smoothing and prediction on, or changes them. The defaults smooth x and y. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|Entities")
	bool SetMotion(const FTickwireMotionConfig& Config);

	UFUNCTION(BlueprintCallable, Category = "Asobi|Entities")
	void StopMotion();

	/** Where to draw one entity: a number for each smoothed field. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	bool GetSmoothed(int64 Handle, TArray<double>& Values) const;

	/** One smoothed field of every entity, in the order of GetHandles. */
	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	void GetSmoothedColumn(int32 FieldIndex, TArray<double>& Values) const;

	/** Takes your prediction of the player's own entity: a number for each smoothed field. */
	UFUNCTION(BlueprintCallable, Category = "Asobi|Entities")
	bool SetPredicted(const TArray<double>& Values, bool bCorrected);

	UFUNCTION(BlueprintPure, Category = "Asobi|Entities")
	FTickwireClock GetClock() const;

private:
	friend class UAsobiWebSocket;

	bool ApplyMotion();
	void HandleEvent(const tickwire::Event& Event);
	void BroadcastUpdates();
	const tickwire::Asobi& View() const;
	tickwire::Value FieldOf(int64 Handle, const FString& Field) const;

	/** Null until the socket connects. */
	UPROPERTY()
	TObjectPtr<UAsobiClient> Session;

	TOptional<FTickwireMotionConfig> Motion;
};
