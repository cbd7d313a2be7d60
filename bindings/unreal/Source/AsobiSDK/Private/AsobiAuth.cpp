// The calls of UAsobiAuth that are more than one operation. The others are in AsobiRest.cpp.

#include "AsobiAuth.h"

#include "AsobiAnswers.h"

void UAsobiAuth::Refresh(const FString& RefreshToken, const FOnAsobiAuthResponse& Callback)
{
	if (Client && !RefreshToken.IsEmpty() && !RefreshToken.Equals(Client->GetRefreshToken()))
	{
		// It may be another player's.
		Client->SetAuthToken(FString());
		Client->SetPlayerId(FString());
		Client->SetRefreshToken(RefreshToken);
	}
	UAsobiClient::RequestOn(Client, "auth.refresh", {}, Answer(Callback));
}

void UAsobiAuth::GuestDevice(const FOnAsobiAuthResponse& Callback)
{
	GuestDeviceWithOptions(FAsobiDeviceOptions(), Callback);
}

void UAsobiAuth::GuestDeviceWithOptions(const FAsobiDeviceOptions& Options, const FOnAsobiAuthResponse& Callback)
{
	FString Cause;
	const FAsobiDeviceCredentials Creds = AsobiDevice::LoadOrCreate(Options, &Cause);
	if (Client && !Cause.IsEmpty())
	{
		Client->Await(tickwire::Status(TICKWIRE_ERROR_SYSTEM, Tickwire::Utf8(Cause)), Answer(Callback));
		return;
	}
	Guest(Creds.DeviceId, Creds.DeviceSecret, Callback);
}
