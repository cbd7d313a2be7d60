// Stands in for the engine's objects, its garbage collector, and the delegates that hold objects weakly. The headers:
//   Containers/Ticker.h
//   UObject/GCObjectScopeGuard.h
//   UObject/Object.h
//   UObject/ObjectMacros.h
//   UObject/StrongObjectPtr.h

#pragma once

#include <cstring>
#include <map>

#include "Core.h"

#define UCLASS(...)
#define UENUM(...)
#define UFUNCTION(...)
#define UPROPERTY(...)
#define USTRUCT(...)
#define GENERATED_BODY()

class UObject;
class UWorld;

namespace StandIn
{
	struct FRecord
	{
		UObject* Object;
		size_t Size;
		const void* Class;
		int32 Roots = 0;
	};

	/** Each live object, by a number that is never reused. */
	inline std::map<uint32, FRecord> Objects;
	inline uint32 LastSerial = 0;
	template <class T>
	inline const char ClassOf = 0;
}

class UObject
{
public:
	virtual ~UObject() = default;
	virtual UWorld* GetWorld() const { return StandInOuter ? StandInOuter->GetWorld() : nullptr; }

	UObject* StandInOuter = nullptr;
	uint32 StandInSerial = 0;
};

template <class T>
T* NewObject(UObject* Outer = nullptr)
{
	T* Object = new (std::memset(::operator new(sizeof(T)), 0, sizeof(T))) T;
	Object->StandInOuter = Outer;
	Object->StandInSerial = ++StandIn::LastSerial;
	StandIn::Objects[Object->StandInSerial] = {Object, sizeof(T), &StandIn::ClassOf<T>};
	return Object;
}

/** It knows only an object's own class. */
template <class T>
T* Cast(UObject* Object)
{
	return Object && StandIn::Objects.at(Object->StandInSerial).Class == &StandIn::ClassOf<T> ? static_cast<T*>(Object) : nullptr;
}

namespace StandIn
{
	/** Destroys what no root leads to. For want of reflection, any pointer inside an object counts as a UPROPERTY. */
	inline void CollectGarbage()
	{
		std::map<const void*, uint32> Unreached;
		std::vector<uint32> Reached;
		for (const auto& [Serial, Record] : Objects)
		{
			Record.Roots > 0 ? Reached.push_back(Serial) : void(Unreached[Record.Object] = Serial);
		}
		for (size_t Next = 0; Next < Reached.size(); Next++)
		{
			const FRecord& Record = Objects.at(Reached[Next]);
			std::vector<const void*> Words(Record.Size / sizeof(void*));
			std::memcpy(Words.data(), static_cast<void*>(Record.Object), Record.Size);
			for (const void* Word : Words)
			{
				if (const auto Found = Unreached.extract(Word))
				{
					Reached.push_back(Found.mapped());
				}
			}
		}
		std::vector<UObject*> Garbage;
		for (const auto& Entry : Unreached)
		{
			Garbage.push_back(Objects.extract(Entry.second).mapped().Object);
		}
		for (UObject* Object : Garbage)
		{
			delete Object;
		}
	}
}

template <class T>
class TObjectPtr
{
public:
	TObjectPtr(T* InObject = nullptr) : Object(InObject) {}
	operator T*() const { return Object; }
	T* operator->() const { return Object; }

private:
	T* Object;
};

template <class T>
class TWeakObjectPtr
{
public:
	TWeakObjectPtr() = default;
	TWeakObjectPtr(T* Object) { *this = Object; }
	void operator=(T* Object) { Serial = Object ? Object->StandInSerial : 0; }

	bool IsValid() const { return StandIn::Objects.contains(Serial); }
	bool IsStale() const { return Serial != 0 && !IsValid(); }
	void Reset() { Serial = 0; }
	T* Get() const { return IsValid() ? static_cast<T*>(StandIn::Objects.at(Serial).Object) : nullptr; }
	T* operator->() const { return Get(); }

private:
	uint32 Serial = 0;
};

template <class T>
class TStrongObjectPtr
{
public:
	explicit TStrongObjectPtr(T* InObject) : Object(InObject) { StandIn::Objects.at(Object->StandInSerial).Roots++; }
	TStrongObjectPtr(const TStrongObjectPtr& Other) : TStrongObjectPtr(Other.Object) {}
	void operator=(const TStrongObjectPtr&) = delete;
	~TStrongObjectPtr() { StandIn::Objects.at(Object->StandInSerial).Roots--; }

	T* Get() const { return Object; }
	T* operator->() const { return Object; }

private:
	T* Object;
};

using FGCObjectScopeGuard = TStrongObjectPtr<const UObject>;

namespace StandIn
{
	template <class... TParameters>
	class TDelegate
	{
	public:
		bool IsBound() const { return Function && !Owner.IsStale(); }
		void ExecuteIfBound(TParameters... Arguments) const
		{
			if (IsBound())
			{
				Function(Arguments...);
			}
		}

		/** Takes only a method with exactly the delegate's parameters. */
		template <class T>
		void BindDynamic(T* Object, void (T::*Method)(TParameters...))
		{
			Owner = Object;
			Function = [Object, Method](TParameters... Arguments) { (Object->*Method)(Arguments...); };
		}

		TWeakObjectPtr<UObject> Owner;
		TFunction<void(TParameters...)> Function;
	};

	template <class... TParameters>
	class TMulticast
	{
	public:
		bool IsBound() const { return std::any_of(Bound.begin(), Bound.end(), [](const auto& One) { return One.IsBound(); }); }
		void Broadcast(TParameters... Arguments) const
		{
			// A copy, since a listener may change the list or destroy its owner.
			for (const auto& One : std::vector(Bound))
			{
				One.ExecuteIfBound(Arguments...);
			}
		}

		template <class T>
		void AddUObject(T* Object, void (T::*Method)(TParameters...)) { Bound.emplace_back().BindDynamic(Object, Method); }
		void RemoveAll(UObject* Object) { std::erase_if(Bound, [Object](const auto& One) { return One.Owner.Get() == Object; }); }
		void AddLambda(TFunction<void(TParameters...)> Function) { Bound.emplace_back().Function = Function; }

		template <class T>
		void AddDynamic(T* Object, void (T::*Method)(TParameters...)) { AddUObject(Object, Method); }
		template <class T>
		void RemoveDynamic(T* Object, void (T::*)(TParameters...)) { RemoveAll(Object); }

	private:
		std::vector<TDelegate<TParameters...>> Bound;
	};
}

#define DECLARE_DYNAMIC_DELEGATE_TwoParams(Name, A, NameA, B, NameB) struct Name : StandIn::TDelegate<A, B> {}
#define DECLARE_DYNAMIC_DELEGATE_ThreeParams(Name, A, NameA, B, NameB, C, NameC) struct Name : StandIn::TDelegate<A, B, C> {}
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE(Name) struct Name : StandIn::TMulticast<> {}
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(Name, A, NameA) struct Name : StandIn::TMulticast<A> {}
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(Name, A, NameA, B, NameB) struct Name : StandIn::TMulticast<A, B> {}
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(Name, A, NameA, B, NameB, C, NameC) struct Name : StandIn::TMulticast<A, B, C> {}
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_FourParams(Name, A, NameA, B, NameB, C, NameC, D, NameD) struct Name : StandIn::TMulticast<A, B, C, D> {}
#define DECLARE_MULTICAST_DELEGATE_OneParam(Name, A) using Name = StandIn::TMulticast<A>

struct FTickerDelegate
{
	template <class T>
	static FTickerDelegate CreateUObject(T* Object, bool (T::*Method)(float))
	{
		return {[Owner = TWeakObjectPtr<T>(Object), Method](float Seconds) { return Owner.IsValid() && (Owner.Get()->*Method)(Seconds); }};
	}

	TFunction<bool(float)> Function;
};

class FTSTicker
{
public:
	static FTSTicker& GetCoreTicker()
	{
		static FTSTicker Ticker;
		return Ticker;
	}

	void AddTicker(const FTickerDelegate& Delegate) { Delegates.push_back(Delegate); }
	/** Drops a delegate that gives false, or whose object is gone. */
	void Tick(float Seconds)
	{
		for (const FTickerDelegate& Delegate : std::exchange(Delegates, {}))
		{
			if (Delegate.Function(Seconds))
			{
				Delegates.push_back(Delegate);
			}
		}
	}

private:
	std::vector<FTickerDelegate> Delegates;
};
