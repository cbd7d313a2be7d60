using UnrealBuildTool;

// The module has the official SDK's name because Blueprints and saved games refer to classes as /Script/AsobiSDK.Name.
public class AsobiSDK : ModuleRules
{
	public AsobiSDK(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine", "Json", "TickwireLibrary" });
	}
}
