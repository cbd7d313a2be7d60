#include "AsobiEntities.h"

#include "UObject/GCObjectScopeGuard.h"

namespace
{
	template <class TFrom, class TTo>
	void Refill(TArray<TTo>& Target, tickwire::Span<TFrom> Items)
	{
		Target.Reset(static_cast<int32>(Items.size()));
		for (const TFrom Item : Items)
		{
			Target.Add(Item);
		}
	}

	FAsobiReconcile ToReconcile(const tickwire::Event& Event)
	{
		FAsobiReconcile State;
		State.Handle = Event.id();
		State.Tick = static_cast<int64>(Event.tick());
		State.Seq = static_cast<int64>(Event.number());
		tickwire::Builder Whole;
		for (const tickwire::Field Field : Event.fields())
		{
			Whole.set(Field.name, Field.value);
			if (Field.value.is_number())
			{
				State.Numbers.Add(Tickwire::ToString(Field.name), Field.value.number());
			}
		}
		State.StateJson = Tickwire::ToJson(Whole.value());
		for (const tickwire::Value Input : Event.payload().items())
		{
			State.InputsJson.Add(Tickwire::ToJson(Input));
		}
		return State;
	}
}

void UAsobiEntities::HandleEvent(const tickwire::Event& Event)
{
	// Nothing is converted for a delegate that nobody has bound.
	if (Event.kind() == TICKWIRE_EVENT_ENTITY_UPDATED && OnEntityUpdated.IsBound())
	{
		BroadcastUpdates();
	}
	else if (Event.kind() == TICKWIRE_EVENT_ENTITY_ADDED && OnEntityAdded.IsBound())
	{
		OnEntityAdded.Broadcast(Event.id(), Tickwire::ToString(Event.name()));
	}
	else if (Event.kind() == TICKWIRE_EVENT_ENTITY_REMOVED && OnEntityRemoved.IsBound())
	{
		OnEntityRemoved.Broadcast(Event.id(), Tickwire::ToString(Event.name()));
	}
	else if (Event.kind() == TICKWIRE_EVENT_RECONCILE && OnReconcile.IsBound())
	{
		OnReconcile.Broadcast(ToReconcile(Event));
	}
	else if (Event.kind() == TICKWIRE_EVENT_TICK)
	{
		OnTick.Broadcast(static_cast<int64>(Event.tick()));
	}
}

void UAsobiEntities::BroadcastUpdates()
{
	const FGCObjectScopeGuard KeepAlive(this);
	const tickwire::Span<tickwire_change> Changes = View().changes();
	const tickwire::Span<tickwire_update> Updates = View().updates();
	TArray<FString> Names;
	// A listener may shut the client down, which leaves it with no changes.
	for (size_t Index = 0; Index < Updates.size() && View().changes().data() == Changes.data(); Index++)
	{
		const tickwire_update Update = Updates[Index];
		if (Index == 0 || Update.list != Updates[Index - 1].list)
		{
			Names.Reset();
			for (uint32 Change = 0; Change < Update.change_count; Change++)
			{
				Names.Add(Tickwire::ToString(View().field_name(Changes[Update.first_change + Change].name)));
			}
		}
		OnEntityUpdated.Broadcast(Update.entity, GetEntityId(Update.entity), Names);
	}
}

const tickwire::Asobi& UAsobiEntities::View() const
{
	static const tickwire::Asobi Nobody{};
	return Session ? Session->Peek() : Nobody;
}

tickwire::Value UAsobiEntities::FieldOf(int64 Handle, const FString& Field) const
{
	return View().field(Tickwire::ToId(Handle), Tickwire::Utf8(Field));
}

void UAsobiEntities::GetHandles(TArray<int64>& Handles) const
{
	Refill(Handles, View().handles());
}

void UAsobiEntities::GetColumn(const FString& Field, TArray<double>& Values) const
{
	Refill(Values, View().column(Tickwire::Utf8(Field)));
}

int64 UAsobiEntities::FindEntity(const FString& Id) const
{
	return View().find_entity(Tickwire::Utf8(Id)).handle();
}

FString UAsobiEntities::GetEntityId(int64 Handle) const
{
	return Tickwire::ToString(View().entity(Tickwire::ToId(Handle)).id());
}

TArray<FString> UAsobiEntities::GetFieldNames(int64 Handle) const
{
	TArray<FString> Names;
	for (const tickwire::Field Field : View().entity(Tickwire::ToId(Handle)).fields())
	{
		Names.Add(Tickwire::ToString(Field.name));
	}
	return Names;
}

ETickwireKind UAsobiEntities::GetFieldKind(int64 Handle, const FString& Field) const
{
	return static_cast<ETickwireKind>(FieldOf(Handle, Field).kind());
}

double UAsobiEntities::GetNumber(int64 Handle, const FString& Field) const
{
	return FieldOf(Handle, Field).number();
}

int64 UAsobiEntities::GetInteger(int64 Handle, const FString& Field) const
{
	return FieldOf(Handle, Field).integer();
}

bool UAsobiEntities::GetBoolean(int64 Handle, const FString& Field) const
{
	return FieldOf(Handle, Field).boolean();
}

FString UAsobiEntities::GetText(int64 Handle, const FString& Field) const
{
	return Tickwire::As<FString>(FieldOf(Handle, Field));
}

FString UAsobiEntities::GetJson(int64 Handle, const FString& Field) const
{
	return Tickwire::ToJson(FieldOf(Handle, Field));
}

bool UAsobiEntities::SetMotion(const FTickwireMotionConfig& Config)
{
	Motion = Config;
	return ApplyMotion();
}

void UAsobiEntities::StopMotion()
{
	Motion.Reset();
	ApplyMotion();
}

bool UAsobiEntities::ApplyMotion()
{
	if (!View())
	{
		// The socket applies it when it connects.
		return true;
	}
	Tickwire::FStorage Storage;
	tickwire::Asobi& Asobi = Session->Native();
	return Session->Succeeded(Motion.IsSet() ? Asobi.set_motion(Tickwire::ToNative(Motion.GetValue(), Storage)) : Asobi.stop_motion());
}

bool UAsobiEntities::GetSmoothed(int64 Handle, TArray<double>& Values) const
{
	const size_t Count = View().smoothed().field_count();
	Values.Reset();
	Values.AddZeroed(static_cast<int32>(Count));
	return static_cast<bool>(View().smoothed_entity(Tickwire::ToId(Handle), Values.GetData(), Count));
}

void UAsobiEntities::GetSmoothedColumn(int32 FieldIndex, TArray<double>& Values) const
{
	Refill(Values, View().smoothed().column(static_cast<size_t>(FieldIndex)));
}

bool UAsobiEntities::SetPredicted(const TArray<double>& Values, bool bCorrected)
{
	const tickwire::Span<double> Predicted(Values.GetData(), static_cast<size_t>(Values.Num()));
	return Session && Session->Succeeded(Session->Native().set_predicted(Predicted, bCorrected));
}

FTickwireClock UAsobiEntities::GetClock() const
{
	return Tickwire::FromNative(View().clock());
}
