// Stands in for the engine's Core module, with the engine's signatures and no more than the plugin uses.
// What the engine does not have is in the namespace StandIn, or has that word in its name. The headers:
//   CoreMinimal.h
//   HAL/FileManager.h
//   Misc/Base64.h
//   Misc/Paths.h
//   Modules/ModuleManager.h

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// As in the engine, these are not the int64_t and wchar_t of Linux.
using int64 = long long;
using TCHAR = char16_t;
using int32 = int;
using uint32 = unsigned int;
using uint8 = unsigned char;

#define TEXT(Literal) u##Literal
#define MIN_int32 INT32_MIN
#define MAX_int32 INT32_MAX
#define MAX_uint32 UINT32_MAX
#define ASOBISDK_API
#define THIRD_PARTY_INCLUDES_START
#define THIRD_PARTY_INCLUDES_END
#define IMPLEMENT_MODULE(Class, Name)
#define DECLARE_LOG_CATEGORY_EXTERN(Name, Default, Most) extern int Name
#define DEFINE_LOG_CATEGORY(Name) int Name
#define UE_LOG(Category, Verbosity, Format, Text) StandIn::Log.Add(Text)
// Names that the engine takes from every header that follows it.
#define check(Condition) @
#define ensure(Condition) @
#define verify(Condition) @

template <class T>
T&& MoveTemp(T& Value)
{
	static_assert(!std::is_const_v<T>);
	return std::move(Value);
}

template <class Signature>
using TFunction = std::function<Signature>;

struct FMath
{
	template <class T>
	static T Clamp(T Value, T Least, T Most) { return std::clamp(Value, Least, Most); }
};

template <class T>
class TGuardValue
{
public:
	TGuardValue(T& InTarget, const T& Value) : Target(InTarget), Before(std::exchange(InTarget, Value)) {}
	~TGuardValue() { Target = Before; }

private:
	T& Target;
	T Before;
};

template <class T>
class TOptional : std::optional<T>
{
public:
	void operator=(const T& Value) { this->emplace(Value); }
	bool IsSet() const { return this->has_value(); }
	const T& GetValue() const { return this->value(); }
	void Reset() { this->reset(); }
};

template <class T>
class TArray : std::vector<T>
{
	using Items = std::vector<T>;

public:
	using Items::begin, Items::end;

	TArray() = default;
	TArray(std::initializer_list<T> List) : Items(List) {}
	TArray(const T* First, int32 Count) : Items(First, First + Count) {}

	int32 Num() const { return static_cast<int32>(this->size()); }
	bool IsEmpty() const { return this->empty(); }
	T* GetData() { return this->data(); }
	const T* GetData() const { return this->data(); }
	const T& operator[](int32 Index) const { return this->at(static_cast<size_t>(Index)); }
	void Add(T Item) { this->push_back(std::move(Item)); }
	T& AddDefaulted_GetRef() { return this->emplace_back(); }
	void AddZeroed(int32 Count) { this->resize(this->size() + static_cast<size_t>(Count)); }
	void Reset(int32 Room = 0)
	{
		this->clear();
		this->reserve(static_cast<size_t>(Room));
	}
};

template <class K, class V>
class TMap
{
	struct FPair
	{
		K Key;
		V Value;
	};
	std::vector<FPair> Pairs;

public:
	auto begin() const { return Pairs.begin(); }
	auto end() const { return Pairs.end(); }
	void Reset() { Pairs.clear(); }
	const V* Find(const K& Key) const
	{
		const auto Found = std::find_if(begin(), end(), [&](const FPair& Pair) { return Pair.Key == Key; });
		return Found == end() ? nullptr : &Found->Value;
	}
	bool Remove(const K& Key) { return std::erase_if(Pairs, [&](const FPair& Pair) { return Pair.Key == Key; }) > 0; }
	void Add(const K& Key, V Value)
	{
		Remove(Key);
		Pairs.push_back({Key, std::move(Value)});
	}
	bool RemoveAndCopyValue(const K& Key, V& Out)
	{
		if (const V* Found = Find(Key))
		{
			Out = *Found;
		}
		return Remove(Key);
	}
};

template <class T>
struct TSharedRef
{
	T* operator->() const { return StandInPointer.get(); }
	std::shared_ptr<T> StandInPointer;
};

template <class T>
class TSharedPtr
{
public:
	TSharedPtr(std::nullptr_t = nullptr) {}
	template <class U>
	TSharedPtr(const TSharedRef<U>& Other) : Pointer(Other.StandInPointer) {}

	bool IsValid() const { return Pointer != nullptr; }
	T* operator->() const { return Pointer.get(); }
	TSharedRef<T> ToSharedRef() const { return {Pointer}; }

private:
	std::shared_ptr<T> Pointer;
};

template <class T, class... TArguments>
TSharedRef<T> MakeShared(TArguments&&... Arguments)
{
	return {std::make_shared<T>(std::forward<TArguments>(Arguments)...)};
}

class FString
{
public:
	FString(const TCHAR* Text = u"") : Units(Text) {}

	const TCHAR* operator*() const { return Units.c_str(); }
	int32 Len() const { return static_cast<int32>(Units.size()); }
	bool IsEmpty() const { return Units.empty(); }
	bool Equals(const FString& Other) const { return Units == Other.Units; }
	void AppendChars(const TCHAR* First, int32 Count) { Units.append(First, static_cast<size_t>(Count)); }
	friend FString operator+(FString Left, const FString& Right)
	{
		Left.Units += Right.Units;
		return Left;
	}

	// As in the engine, these ignore case.
	bool operator==(const FString& Other) const { return Folded() == Other.Folded(); }
	bool Contains(const FString& Part) const { return Folded().find(Part.Folded()) != Units.npos; }
	bool RemoveFromStart(const FString& Part) { return Folded().starts_with(Part.Folded()) && Cut(0, Part); }
	bool RemoveFromEnd(const FString& Part) { return Folded().ends_with(Part.Folded()) && Cut(Len() - Part.Len(), Part); }

private:
	bool Cut(int32 At, const FString& Part)
	{
		Units.erase(static_cast<size_t>(At), Part.Units.size());
		return true;
	}
	std::u16string Folded() const
	{
		std::u16string Lower = Units;
		for (TCHAR& Unit : Lower)
		{
			Unit = Unit >= u'A' && Unit <= u'Z' ? static_cast<TCHAR>(Unit | 32) : Unit;
		}
		return Lower;
	}

	std::u16string Units;
};

namespace StandIn
{
	inline TArray<FString> Log;
	/** What a relative path is relative to, with its last slash. */
	inline FString BaseDirectory;

	/** Converted text. As in the engine, a short one is kept in place. */
	template <class TUnit>
	class TConverted
	{
	public:
		TConverted(const TConverted&) = delete;
		const TUnit* Get() const { return Units; }
		int32 Length() const { return Count; }

	protected:
		explicit TConverted(int32 Most) : Heap(Most > 384 ? static_cast<size_t>(Most) : 0), Units(Heap.empty() ? Inline : Heap.data()) {}
		void Put(uint32 Unit) { Units[Count++] = static_cast<TUnit>(Unit); }

	private:
		TUnit Inline[384];
		std::vector<TUnit> Heap;
		TUnit* Units;
		int32 Count = 0;
	};
}

struct FTCHARToUTF8 : StandIn::TConverted<char>
{
	FTCHARToUTF8(const TCHAR* Text, int32 Len) : TConverted(Len * 3)
	{
		for (const TCHAR* End = Text + Len; Text < End;)
		{
			uint32 Point = *Text++;
			Point = Point >> 10 == 0x36 ? 0x10000 + ((Point & 0x3FF) << 10 | (*Text++ & 0x3FFu)) : Point;
			int32 Trailing = (Point > 0x7F) + (Point > 0x7FF) + (Point > 0xFFFF);
			Put((Trailing ? 0xFF80u >> Trailing : 0) | Point >> 6 * Trailing);
			while (Trailing--)
			{
				Put(0x80 | (Point >> 6 * Trailing & 0x3F));
			}
		}
	}
};

struct FUTF8ToTCHAR : StandIn::TConverted<TCHAR>
{
	FUTF8ToTCHAR(const char* Text, int32 Len) : TConverted(Len)
	{
		for (const char* End = Text + Len; Text < End;)
		{
			uint32 Point = static_cast<uint8>(*Text++);
			int32 Trailing = (Point >= 0xC0) + (Point >= 0xE0) + (Point >= 0xF0);
			for (Point &= Trailing ? 0x3Fu >> Trailing : 0x7F; Trailing--;)
			{
				Point = Point << 6 | (static_cast<uint8>(*Text++) & 0x3Fu);
			}
			if (Point > 0xFFFF)
			{
				Put(0xD800 | (Point - 0x10000) >> 10);
			}
			Put(Point > 0xFFFF ? 0xDC00 | (Point & 0x3FF) : Point);
		}
	}
};

struct FPaths
{
	static bool IsRelative(const FString& Path) { return **Path != u'/'; }
};

struct IFileManager
{
	static IFileManager Get() { return {}; }
	FString ConvertToAbsolutePathForExternalAppForWrite(const TCHAR* Path) { return StandIn::BaseDirectory + Path; }
};

struct FBase64
{
	static FString Encode(const uint8* Bytes, uint32 Count)
	{
		const TCHAR* const Digits = u"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
		const auto At = [&](uint32 Index) -> uint32 { return Index < Count ? Bytes[Index] : 0; };
		FString Text;
		for (uint32 Bit = 0; Bit < (Count + 2) / 3 * 24; Bit += 6)
		{
			const uint32 Digit = (At(Bit / 8) << 8 | At(Bit / 8 + 1)) >> (10 - Bit % 8) & 63;
			Text.AppendChars(Digits + (Bit < Count * 8 ? Digit : 64), 1);
		}
		return Text;
	}
};
