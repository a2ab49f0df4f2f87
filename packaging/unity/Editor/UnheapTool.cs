using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using UnityEditor;
using UnityEditor.Compilation;
using UnityEngine;

namespace Unheap
{
    // The executable that this package carries for the editor's platform.
    static class UnheapTool
    {
        const string WarnedKey = "Unheap.Warned";

        // The user's own code, as opposed to that of packages.
        public static bool IsUserCode(Assembly assembly) =>
            (assembly.flags & AssemblyFlags.EditorAssembly) == 0 &&
            assembly.sourceFiles.Any(file => file.StartsWith("Assets/", StringComparison.Ordinal));

        // Null, after one warning in each editor session, where there is none for this platform.
        public static UnheapProcess Run(IEnumerable<string> arguments, IEnumerable<string> references)
        {
            string executable = Path.GetFullPath($"Packages/com.unheap.unity/Tools~/{Host}/bin/unheap");
            if (!File.Exists(executable))
            {
                if (!SessionState.GetBool(WarnedKey, false))
                    Debug.LogWarning($"unheap has no executable for {Host}, so nothing is checked or optimized.");
                SessionState.SetBool(WarnedKey, true);
                return null;
            }
            // Unpacking a package may drop the permission.
            if (!RuntimeInformation.IsOSPlatform(OSPlatform.Windows)) UnheapProcess.Start("chmod", $"+x \"{executable}\"");
            var found = references.Distinct().Where(File.Exists);
            return UnheapProcess.Run(executable, arguments.Concat(found.Select(path => "--reference=" + path)));
        }

        static string Host
        {
            get
            {
                string system = Application.platform switch
                {
                    RuntimePlatform.WindowsEditor => "win",
                    RuntimePlatform.OSXEditor => "osx",
                    _ => "linux",
                };
                return $"{system}-{RuntimeInformation.OSArchitecture.ToString().ToLowerInvariant()}";
            }
        }
    }
}
