// Stands in for UnrealBuildTool. It takes the third-party module's folder and a platform, runs both modules' rules,
// and prints the compiler's flags that they ask for.

using System;
using System.Collections.Generic;

namespace UnrealBuildTool
{
	public class BuildException : Exception
	{
		public BuildException(string Format, params object[] Arguments) : base(string.Format(Format, Arguments)) {}
	}

	public class ReadOnlyTargetRules
	{
		public object Platform;
	}

	public class ModuleRules
	{
		public enum ModuleType { CPlusPlus, External }
		public enum PCHUsageMode { Default, UseExplicitOrSharedPCHs }

		public static string ModuleDirectory { get; private set; }
		public ModuleType Type;
		public PCHUsageMode PCHUsage;
		public readonly List<string> PublicAdditionalLibraries = new List<string>();
		public readonly List<string> PublicDependencyModuleNames = new List<string>();
		public readonly List<string> PublicFrameworks = new List<string>();
		public readonly List<string> PublicSystemIncludePaths = new List<string>();
		public readonly List<string> PublicSystemLibraries = new List<string>();

		public ModuleRules(ReadOnlyTargetRules Target) {}

		static void Main(string[] Arguments)
		{
			ModuleDirectory = Arguments[0];
			ReadOnlyTargetRules Target = new ReadOnlyTargetRules { Platform = Arguments[1] };
			if (new AsobiSDK(Target).PublicDependencyModuleNames.Contains(nameof(TickwireLibrary)))
			{
				ModuleRules Rules = new TickwireLibrary(Target);
				Rules.PublicSystemIncludePaths.ForEach(Folder => Console.WriteLine("-iquote" + Folder));
				Rules.PublicAdditionalLibraries.ForEach(Console.WriteLine);
				Rules.PublicSystemLibraries.ForEach(Name => Console.WriteLine("-l" + Name));
			}
		}
	}
}
