#include "TickwireClientBase.h"

#include "Containers/Ticker.h"
#include "UObject/GCObjectScopeGuard.h"

void UTickwireClientBase::Poll()
{
	if (bPolling)
	{
		return;
	}
	// A delegate may drop the last reference and collect garbage.
	const FGCObjectScopeGuard KeepAlive(this);
	const TGuardValue<bool> Polling(bPolling, true);
	const TArray<TFunction<void()>> Due = MoveTemp(Deferred);
	for (const TFunction<void()>& Action : Due)
	{
		Action();
	}
	Pump();
}

void UTickwireClientBase::Shutdown()
{
	Release();
}

bool UTickwireClientBase::Succeeded(const tickwire::Status& Outcome) const
{
	if (Outcome)
	{
		return true;
	}
	// A call in the game's tick may fail alike on every frame.
	const FString Cause = Tickwire::ToString(Outcome.message());
	if (Cause != LastCause)
	{
		LastCause = Cause;
		UE_LOG(LogTickwire, Warning, TEXT("%s"), *Cause);
	}
	return false;
}

void UTickwireClientBase::Defer(TFunction<void()> Action)
{
	Deferred.Add(MoveTemp(Action));
	StartPolling();
}

void UTickwireClientBase::StartPolling()
{
	if (bAutoPoll && !bHasTicker)
	{
		// The ticker holds this object weakly, and drops the delegate once it is gone.
		FTSTicker::GetCoreTicker().AddTicker(FTickerDelegate::CreateUObject(this, &UTickwireClientBase::HandleTicker));
		bHasTicker = true;
	}
}

bool UTickwireClientBase::HandleTicker(float)
{
	if (bAutoPoll)
	{
		Poll();
	}
	return true;
}

void UTickwireClientBase::HandleShared(const tickwire::Event& Event)
{
	switch (Event.kind())
	{
	case TICKWIRE_EVENT_LOG:
		if (Event.state() <= TICKWIRE_LOG_WARN)
		{
			UE_LOG(LogTickwire, Warning, TEXT("%s"), *Tickwire::ToString(Event.text()));
		}
		else
		{
			UE_LOG(LogTickwire, Log, TEXT("%s"), *Tickwire::ToString(Event.text()));
		}
		break;
	case TICKWIRE_EVENT_MESSAGES_DROPPED:
	case TICKWIRE_EVENT_INPUTS_REFUSED:
	case TICKWIRE_EVENT_MALFORMED:
	case TICKWIRE_EVENT_RECORDING_FAILED:
	case TICKWIRE_EVENT_REPLAY_ENDED:
	case TICKWIRE_EVENT_RELIABLE_DROPPED:
	case TICKWIRE_EVENT_UNRELIABLE_DROPPED:
	case TICKWIRE_EVENT_OUTBOUND_THROTTLED:
		OnNotice.Broadcast(static_cast<ETickwireEventKind>(Event.kind()), static_cast<int64>(Event.number()),
			Tickwire::ToString(Event.failure() ? Event.failure().message() : Event.text()), Event.id());
		break;
	default:
		break;
	}
	OnEvent.Broadcast(Event);
}
