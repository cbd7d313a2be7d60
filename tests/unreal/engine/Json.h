// Stands in for the engine's Json module. Each value holds its own text, and only quotes are escaped. The headers:
//   Dom/JsonObject.h
//   Dom/JsonValue.h
//   Policies/CondensedJsonPrintPolicy.h
//   Serialization/JsonSerializer.h
//   Serialization/JsonWriter.h

#pragma once

#include <cstdio>

#include "Core.h"

class FJsonObject;

class FJsonValue
{
public:
	const TSharedPtr<FJsonObject>& AsObject() const { return Object; }

	FString StandInText;

protected:
	TSharedPtr<FJsonObject> Object;
};

struct FJsonValueNull : FJsonValue
{
	FJsonValueNull() { StandInText = u"null"; }
};

struct FJsonValueBoolean : FJsonValue
{
	FJsonValueBoolean(bool bValue) { StandInText = bValue ? u"true" : u"false"; }
};

struct FJsonValueNumber : FJsonValue
{
	FJsonValueNumber(double Number)
	{
		char Digits[32];
		const FUTF8ToTCHAR Converted(Digits, std::snprintf(Digits, sizeof Digits, "%.17g", Number));
		StandInText.AppendChars(Converted.Get(), Converted.Length());
	}
};

struct FJsonValueNumberString : FJsonValue
{
	FJsonValueNumberString(const FString& Digits) { StandInText = Digits; }
};

struct FJsonValueString : FJsonValue
{
	FJsonValueString(const FString& Text)
	{
		for (const TCHAR& Unit : std::u16string_view(*Text))
		{
			StandInText.AppendChars(u"\\", Unit == u'"');
			StandInText.AppendChars(&Unit, 1);
		}
		StandInText = u"\"" + StandInText + u"\"";
	}
};

struct FJsonValueArray : FJsonValue
{
	FJsonValueArray(const TArray<TSharedPtr<FJsonValue>>& Items)
	{
		for (const TSharedPtr<FJsonValue>& Item : Items)
		{
			StandInText = StandInText + (StandInText.IsEmpty() ? u"" : u",") + Item->StandInText;
		}
		StandInText = u"[" + StandInText + u"]";
	}
};

class FJsonObject
{
public:
	void SetField(const FString& Key, const TSharedPtr<FJsonValue>& Value)
	{
		Members = Members + (Members.IsEmpty() ? u"" : u",") + FJsonValueString(Key).StandInText + u":" + Value->StandInText;
	}

	FString StandInText() const { return u"{" + Members + u"}"; }

private:
	FString Members;
};

struct FJsonValueObject : FJsonValue
{
	FJsonValueObject(const TSharedPtr<FJsonObject>& InObject)
	{
		Object = InObject;
		StandInText = Object->StandInText();
	}
};

template <class TUnit>
struct TCondensedJsonPrintPolicy;

template <class TUnit, class TPolicy>
struct TJsonWriterFactory
{
	static FString* Create(FString* Out) { return Out; }
};

struct FJsonSerializer
{
	static void Serialize(const TSharedRef<FJsonObject>& Object, FString* Writer) { *Writer = Object->StandInText(); }
};
