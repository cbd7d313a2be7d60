// tickwire.hpp, and conversions between its types and the engine's.

#pragma once

#include "CoreMinimal.h"

THIRD_PARTY_INCLUDES_START
#include "tickwire.hpp"
THIRD_PARTY_INCLUDES_END

class FJsonObject;
class FJsonValue;

ASOBISDK_API DECLARE_LOG_CATEGORY_EXTERN(LogTickwire, Log, All);

namespace Tickwire
{
	/** A string as UTF-8. As an argument of the functions below, it lives to the end of the statement. */
	class FUtf8
	{
	public:
		FUtf8(const FString& Text) : Converted(*Text, Text.Len()) {}

		std::string_view View() const
		{
			return std::string_view(reinterpret_cast<const char*>(Converted.Get()), static_cast<size_t>(Converted.Length()));
		}

	private:
		FTCHARToUTF8 Converted;
	};

	/** Whether to send an optional boolean, and what. */
	inline tickwire::Argument Optional(bool bSend, bool bValue) { return bSend ? tickwire::Argument(bValue) : tickwire::Argument(); }
	/** A number that is left out when it is zero. */
	inline tickwire::Argument Optional(int64 Number) { return Number != 0 ? tickwire::Argument(Number) : tickwire::Argument(); }
	/** A text that is left out when it is empty. */
	inline tickwire::Argument Optional(const FUtf8& Text) { return Text.View().empty() ? tickwire::Argument() : tickwire::Argument(Text.View()); }
	/** The value that JSON spells, which is left out when the text is empty. */
	inline tickwire::Argument Json(const FUtf8& Text) { return Text.View().empty() ? tickwire::Argument() : tickwire::Argument(tickwire::Json(Text.View())); }
	/** The same, with an empty object for an empty text. */
	inline tickwire::Argument JsonOrEmpty(const FUtf8& Text) { return tickwire::Json(Text.View().empty() ? "{}" : Text.View()); }
	inline std::string_view Utf8(const FUtf8& Text) { return Text.View(); }
	/** An array of texts, which is left out when it is empty. */
	ASOBISDK_API tickwire::Builder List(const TArray<FString>& Texts);

	ASOBISDK_API FString ToString(std::string_view Text);
	/** A path such as one in FPaths::ProjectSavedDir(), which only the engine can open, as the system knows it. */
	ASOBISDK_API FString ToSystemPath(const FString& Path);
	ASOBISDK_API FString ToJson(const tickwire::Value& Value);
	ASOBISDK_API TArray<uint8> ToBytes(std::string_view Bytes);
	/** A Blueprint's id for an entity, a channel or a connection. One that is out of range becomes 0, which is none. */
	inline uint32 ToId(int64 Id) { return Id == static_cast<uint32>(Id) ? static_cast<uint32>(Id) : 0; }

	// Each leaves its target as it is where the value is missing or of another kind.
	ASOBISDK_API void Read(const tickwire::Value& Value, FString& Out);
	ASOBISDK_API void Read(const tickwire::Value& Value, TSharedPtr<FJsonValue>& Out);
	inline void Read(const tickwire::Value& Value, bool& Out) { Out = Value.boolean(Out); }
	inline void Read(const tickwire::Value& Value, int64& Out) { Out = Value.integer(Out); }
	inline void Read(const tickwire::Value& Value, float& Out) { Out = static_cast<float>(Value.number(Out)); }
	inline void Read(const tickwire::Value& Value, int32& Out)
	{
		Out = static_cast<int32>(FMath::Clamp<int64>(Value.integer(Out), MIN_int32, MAX_int32));
	}
	template <class T>
	auto Read(const tickwire::Value& Value, T& Out) -> decltype(Out.ReadFrom(Value))
	{
		Out.ReadFrom(Value);
	}
	template <class T>
	void Read(const tickwire::Value& Value, TArray<T>& Out)
	{
		for (const tickwire::Value Item : Value.items())
		{
			Read(Item, Out.AddDefaulted_GetRef());
		}
	}

	/** A value as one of the types that Read takes. */
	template <class T>
	T As(const tickwire::Value& Value)
	{
		T Out{};
		Read(Value, Out);
		return Out;
	}

	/** Owns the texts and arrays that a C struct of settings points to. */
	class FStorage
	{
	public:
		template <class T>
		T* Make(size_t Count)
		{
			const std::shared_ptr<std::vector<T>> Block = std::make_shared<std::vector<T>>(Count);
			Blocks.push_back(Block);
			return Block->data();
		}

		tickwire_text Keep(const FString& Text)
		{
			const std::shared_ptr<std::string> Copy = std::make_shared<std::string>(Utf8(Text));
			Blocks.push_back(Copy);
			return tickwire::borrow(*Copy);
		}

	private:
		std::vector<std::shared_ptr<void>> Blocks;
	};
}
