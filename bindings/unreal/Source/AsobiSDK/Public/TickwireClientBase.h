#pragma once

#include "CoreMinimal.h"
#include "TickwireTypes.h"
#include "UObject/Object.h"
#include "TickwireClientBase.generated.h"

DECLARE_DYNAMIC_MULTICAST_DELEGATE_FourParams(FOnTickwireNotice, ETickwireEventKind, Kind, int64, Count, const FString&, Text, int64, Connection);
DECLARE_MULTICAST_DELEGATE_OneParam(FOnTickwireEvent, const tickwire::Event&);

/** What the Asobi and Freelay clients share. Use one on the game thread: its delegates run there, inside Poll. */
UCLASS(Abstract, BlueprintType)
class ASOBISDK_API UTickwireClientBase : public UObject
{
	GENERATED_BODY()

public:
	/** Polls each frame, from the first use on. The subsystem turns this off for the clients that it polls. */
	UPROPERTY(BlueprintReadWrite, Category = "Tickwire")
	bool bAutoPoll = true;

	/** Something was dropped, refused, held back or malformed, or a recording or replay ended. Connection is 0 unless it concerns one. */
	UPROPERTY(BlueprintAssignable, Category = "Tickwire")
	FOnTickwireNotice OnNotice;

	/** Every event as the library gave it, lent for the call. One stands for all updated entities: see Peek().changes(). */
	FOnTickwireEvent OnEvent;

	/** Runs the delegates for what has happened since the last poll. Inside a delegate it does nothing. */
	UFUNCTION(BlueprintCallable, Category = "Tickwire")
	void Poll();

	/** Signs off now instead of when the object is collected. Entities go with no OnEntityRemoved. It is safe inside a delegate. */
	UFUNCTION(BlueprintCallable, Category = "Tickwire")
	void Shutdown();

	/** Why the last call that failed did so. */
	UFUNCTION(BlueprintPure, Category = "Tickwire")
	FString GetLastCause() const { return LastCause; }

	/** Whether a call worked. If not, its cause is kept and logged. */
	bool Succeeded(const tickwire::Status& Outcome) const;
	/** Runs something in the next poll. */
	void Defer(TFunction<void()> Action);

protected:
	virtual void Pump() {}
	virtual void Release() {}

	void StartPolling();
	bool IsPolling() const { return bPolling; }
	/** Handles the events that are alike for both protocols. */
	void HandleShared(const tickwire::Event& Event);

	/** Goes through one batch, which outlives a shutdown inside a delegate. */
	template <class TNative, class THandler>
	void Dispatch(TNative& Source, THandler Handler)
	{
		if (!Source)
		{
			return;
		}
		const auto* const Polled = Source.handle();
		const tickwire::Batch Batch = Source.poll();
		Succeeded(Batch.status());
		for (const tickwire::Event Event : Batch)
		{
			Handler(Event);
			if (Source.handle() != Polled)
			{
				return;
			}
			HandleShared(Event);
		}
	}

private:
	bool HandleTicker(float DeltaSeconds);

	TArray<TFunction<void()>> Deferred;
	mutable FString LastCause;
	bool bHasTicker = false;
	bool bPolling = false;
};
