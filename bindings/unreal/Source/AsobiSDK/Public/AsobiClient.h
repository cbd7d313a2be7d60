#pragma once

#include "CoreMinimal.h"
#include "AsobiTypes.h"
#include "Dom/JsonObject.h"
#include "TickwireClientBase.h"
#include "AsobiClient.generated.h"

class UAsobiWebSocket;

DECLARE_DYNAMIC_DELEGATE_TwoParams(FOnAsobiResponse, bool, bSuccess, const FString&, ResponseBody);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiTokenRotated, const FString&, AccessToken);
DECLARE_DYNAMIC_MULTICAST_DELEGATE(FOnAsobiAuthExpired);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FOnAsobiSaveFailed, const FString&, Cause);

/** How a request ended. It is lent for the call. */
struct ASOBISDK_API FAsobiReply
{
	/** The type of the socket message that answered, if one did. */
	std::string_view Type;
	tickwire::Value Payload;
	std::string_view Raw;
	tickwire::Failure Failure;

	bool Succeeded() const { return !Failure; }
	FAsobiError Error() const;
	/** What the server sent, or else why it sent nothing. */
	FString Body() const;
};

using FAsobiReplyHandler = TFunction<void(const FAsobiReply&)>;

/** One player at one Asobi server: the tokens, and every request. */
UCLASS(BlueprintType)
class ASOBISDK_API UAsobiClient : public UTickwireClientBase, public FAsobiParsers
{
	GENERATED_BODY()

public:
	/** Read at the first request, and again at the first after SetBaseUrl or Shutdown. */
	UPROPERTY(BlueprintReadWrite, Category = "Asobi")
	FTickwireAsobiConfig Settings;

	/** The SaveGame slot of the refresh token. Give each local player another, or empty it to save nothing. */
	UPROPERTY(BlueprintReadWrite, Category = "Asobi")
	FString SessionSlot = TEXT("AsobiSession");

	/** There is a new access token, after a sign-in or a refresh. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi")
	FOnAsobiTokenRotated OnTokenRotated;

	/** The tokens no longer work: sign in again. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi")
	FOnAsobiAuthExpired OnAuthExpired;

	/** The session slot is damaged or cannot be written. A damaged one is kept until ClearTokens. */
	UPROPERTY(BlueprintAssignable, Category = "Asobi")
	FOnAsobiSaveFailed OnSaveFailed;

	/** Changing it ends the connection and the requests under way, as Shutdown does. */
	UFUNCTION(BlueprintCallable, Category = "Asobi")
	void SetBaseUrl(const FString& Url);

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FString GetBaseUrl() const { return BaseUrl; }

	UFUNCTION(BlueprintCallable, Category = "Asobi")
	void SetAuthToken(const FString& Token);

	UFUNCTION(BlueprintCallable, Category = "Asobi")
	void SetRefreshToken(const FString& Token);

	void SetPlayerId(const FString& Id);

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FString GetAuthToken() const { return AuthToken; }

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FString GetRefreshToken() const;

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FString GetPlayerId() const { return PlayerId; }

	/** Signs out on this device, and deletes the session slot. */
	UFUNCTION(BlueprintCallable, Category = "Asobi")
	void ClearTokens();

	/** Reads the session slot again. The first use of the client reads it anyway. */
	UFUNCTION(BlueprintCallable, Category = "Asobi")
	void LoadPersistedRefreshToken();

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FTickwireAsobiStatus GetStatus() const;

	UFUNCTION(BlueprintPure, Category = "Asobi")
	FTickwireStats GetStats() const;

	/** Chooses how much the library writes to LogTickwire. */
	UFUNCTION(BlueprintCallable, Category = "Asobi")
	bool SetLogLevel(ETickwireLog Level);

	/** Adds delay, loss and outages, for testing. All zeroes take them away. */
	UFUNCTION(BlueprintCallable, Category = "Asobi")
	bool SimulateLink(const FTickwireLinkConditions& Conditions);

	/** Starts any operation by its name. Handler runs once, in a later poll, however the request ends. */
	void Request(std::string_view Operation, const tickwire::Argument& Arguments, FAsobiReplyHandler Handler);
	/** Runs Handler for a request that was started on Native(), or refused. */
	void Await(const tickwire::Result<uint32_t>& Started, FAsobiReplyHandler Handler);
	/** The C++ client, which is made when it is first asked for. Do not poll it. */
	tickwire::Asobi& Native();
	/** The C++ client, which is false and empty until it has been made. */
	const tickwire::Asobi& Peek() const { return Asobi; }

	// Any route, by a path such as /api/v1/wallets.
	void Get(const FString& Path, const FOnAsobiResponse& Callback);
	void Post(const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback);
	void Put(const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback);
	void Delete(const FString& Path, const FOnAsobiResponse& Callback);

	/** Null if the text is not a JSON object. */
	static TSharedPtr<FJsonObject> ParseJson(const FString& JsonString);
	static FString ToJsonString(const TSharedPtr<FJsonObject>& JsonObject);

	/** Request, for an object that may not have been given its client. */
	static void RequestOn(UAsobiClient* Target, std::string_view Operation, const tickwire::Argument& Arguments, FAsobiReplyHandler Handler);

protected:
	virtual void Pump() override;
	virtual void Release() override;

private:
	friend class UAsobiWebSocket;

	void HandleEvent(const tickwire::Event& Event);
	void SendHttp(const char* Method, const FString& Path, const TSharedPtr<FJsonObject>& Body, const FOnAsobiResponse& Callback);
	void LoadOnce();
	void PushTokens();
	bool PullTokens();
	void SaveRefreshToken();
	void ReportSave(const TCHAR* Fault);

	tickwire::Asobi Asobi;
	TMap<uint32, FAsobiReplyHandler> Pending;
	/** The socket whose session this client carries. */
	TWeakObjectPtr<UAsobiWebSocket> Socket;
	FString BaseUrl = TEXT("http://localhost:8080");
	FString AuthToken;
	FString RefreshToken;
	FString PlayerId;
	bool bLoaded = false;
};
