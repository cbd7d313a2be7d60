// The async nodes. Each is held by the handler of its request, and holds its client only weakly.

#include "AsobiCallAction.h"
#include "AsobiRpcAction.h"
#include "UObject/StrongObjectPtr.h"

UAsobiCallAction* UAsobiCallAction::AsobiCall(UAsobiClient* Client, const FString& Operation, const FString& ArgumentsJson)
{
	return Prepare(Client, Tickwire::Utf8(Operation), Tickwire::Json(ArgumentsJson));
}

UAsobiCallAction* UAsobiCallAction::Prepare(UAsobiClient* Client, std::string_view Operation, const tickwire::Argument& Arguments)
{
	UAsobiCallAction* Action = NewObject<UAsobiCallAction>();
	Action->Target = Client;
	Action->OperationToCall = Operation;
	Action->ArgumentsToSend.add(Arguments);
	return Action;
}

void UAsobiCallAction::Activate()
{
	UAsobiClient::RequestOn(Target.Get(), OperationToCall, ArgumentsToSend, [Self = TStrongObjectPtr<UAsobiCallAction>(this)](const FAsobiReply& Reply)
	{
		(Reply.Succeeded() ? Self->Success : Self->Failure).Broadcast(Tickwire::ToString(Reply.Raw), Reply.Error());
		Self->SetReadyToDestroy();
	});
}

UAsobiRpcAction* UAsobiRpcAction::AsobiRpc(UAsobiWebSocket* Realtime, const FString& Method, const FString& ParamsJson)
{
	UAsobiRpcAction* Action = NewObject<UAsobiRpcAction>();
	Action->Socket = Realtime;
	Action->MethodToCall = Method;
	Action->ParamsToSend = ParamsJson;
	return Action;
}

void UAsobiRpcAction::Activate()
{
	const auto Finish = [Self = TStrongObjectPtr<UAsobiRpcAction>(this)](const FString& ResultJson, const FAsobiRpcError* Error)
	{
		(Error ? Self->Failure : Self->Success).Broadcast(ResultJson, Error ? *Error : FAsobiRpcError());
		Self->SetReadyToDestroy();
	};
	if (UAsobiWebSocket* Realtime = Socket.Get())
	{
		Realtime->RpcJson(MethodToCall, ParamsToSend, Finish);
		return;
	}
	FAsobiRpcError Missing;
	Missing.Code = TEXT("not_connected");
	Missing.Message = TEXT("the node was given no socket");
	Missing.DetailsJson = TEXT("{}");
	Finish(FString(), &Missing);
}
