#include "TickwireNative.h"

#include "Dom/JsonObject.h"
#include "Dom/JsonValue.h"
#include "HAL/FileManager.h"
#include "Misc/Paths.h"
#include "Modules/ModuleManager.h"

IMPLEMENT_MODULE(FDefaultModuleImpl, AsobiSDK)

DEFINE_LOG_CATEGORY(LogTickwire);

tickwire::Builder Tickwire::List(const TArray<FString>& Texts)
{
	tickwire::Builder Array;
	if (!Texts.IsEmpty())
	{
		Array.begin_array();
	}
	for (const FString& Text : Texts)
	{
		Array.add(Utf8(Text));
	}
	return Array;
}

FString Tickwire::ToString(std::string_view Text)
{
	FString Out;
	if (!Text.empty())
	{
		const FUTF8ToTCHAR Converted(Text.data(), static_cast<int32>(Text.size()));
		Out.AppendChars(Converted.Get(), Converted.Length());
	}
	return Out;
}

FString Tickwire::ToSystemPath(const FString& Path)
{
	const bool bEngineOnly = !Path.IsEmpty() && FPaths::IsRelative(Path);
	return bEngineOnly ? IFileManager::Get().ConvertToAbsolutePathForExternalAppForWrite(*Path) : Path;
}

FString Tickwire::ToJson(const tickwire::Value& Value)
{
	return ToString(Value.json());
}

TArray<uint8> Tickwire::ToBytes(std::string_view Bytes)
{
	return TArray<uint8>(reinterpret_cast<const uint8*>(Bytes.data()), static_cast<int32>(Bytes.size()));
}

void Tickwire::Read(const tickwire::Value& Value, FString& Out)
{
	if (Value.kind() == TICKWIRE_KIND_TEXT)
	{
		Out = ToString(Value.text());
	}
	else if (Value.is_number())
	{
		// Some routes give a time as a number, and others as a text.
		Out = ToJson(Value);
	}
}

void Tickwire::Read(const tickwire::Value& Value, TSharedPtr<FJsonValue>& Out)
{
	if (Value.kind() == TICKWIRE_KIND_OBJECT)
	{
		const TSharedPtr<FJsonObject> Object = MakeShared<FJsonObject>();
		for (const tickwire::Entry Entry : Value.entries())
		{
			Object->SetField(As<FString>(Entry.key), As<TSharedPtr<FJsonValue>>(Entry.value));
		}
		Out = MakeShared<FJsonValueObject>(Object);
	}
	else if (Value.kind() == TICKWIRE_KIND_ARRAY)
	{
		Out = MakeShared<FJsonValueArray>(As<TArray<TSharedPtr<FJsonValue>>>(Value));
	}
	else if (Value.kind() == TICKWIRE_KIND_TEXT)
	{
		Out = MakeShared<FJsonValueString>(As<FString>(Value));
	}
	else if (Value.kind() == TICKWIRE_KIND_BOOL)
	{
		Out = MakeShared<FJsonValueBoolean>(Value.boolean());
	}
	else if (Value.kind() == TICKWIRE_KIND_INT)
	{
		// As digits, since a double would round a 64-bit id.
		Out = MakeShared<FJsonValueNumberString>(ToJson(Value));
	}
	else if (Value.kind() == TICKWIRE_KIND_FLOAT)
	{
		Out = MakeShared<FJsonValueNumber>(Value.number());
	}
	else if (Value.exists())
	{
		Out = MakeShared<FJsonValueNull>();
	}
}
