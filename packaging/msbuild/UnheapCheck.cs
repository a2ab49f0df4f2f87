using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.Build.Framework;

namespace Unheap.Build;

// Logs the findings of `unheap check`, also on builds that have nothing new to check.
public sealed class UnheapCheck : UnheapTask
{
    public string PathMap { get; set; } = "";
    public bool TreatWarningsAsErrors { get; set; }
    // MSBuild applies NoWarn and WarningsAsErrors to what a task logs, but leaves TreatWarningsAsErrors to the task.
    public string NeverErrors { get; set; } = "";

    public override bool Execute()
    {
        string report = Path.Combine(OutputFolder, "findings.txt");
        if (!Run("check", ["--format=msbuild", "--output=" + report], SettingsFiles(), [report])) return false;

        var neverErrors = new HashSet<string>(NeverErrors.Split(';', ',', ' ', '\t', '\r', '\n'), StringComparer.OrdinalIgnoreCase);
        foreach (Finding finding in Finding.Parse(File.ReadLines(report)))
        {
            string file = WithoutPathMap(finding.File);
            bool promoted = finding.Severity == "warning" && TreatWarningsAsErrors && !neverErrors.Contains(finding.Code);
            if (finding.Severity == "error" || promoted)
                Log.LogError(null, finding.Code, null, file, finding.Line, finding.Column, 0, 0, "{0}", finding.Message);
            else if (finding.Severity == "warning")
                Log.LogWarning(null, finding.Code, null, file, finding.Line, finding.Column, 0, 0, "{0}", finding.Message);
            else
                Log.LogMessage(null, finding.Code, null, file, finding.Line, finding.Column, 0, 0, MessageImportance.Normal, "{0}", finding.Message);
        }
        return !Log.HasLoggedErrors;
    }

    IEnumerable<string> SettingsFiles()
    {
        foreach (string start in new[] { Folder, "." })
        for (var folder = new DirectoryInfo(start); folder != null; folder = folder.Parent)
            yield return Path.Combine(folder.FullName, "unheap.toml");
    }

    // Deterministic builds put made-up folders such as /_/ into the PDB.
    string WithoutPathMap(string file)
    {
        var pair = PathMap.Split(',').Select(entry => entry.Split('='))
            .FirstOrDefault(parts => parts.Length == 2 && file.StartsWith(parts[1], StringComparison.Ordinal));
        return pair == null ? file : Path.Combine(pair[0], file.Substring(pair[1].Length).TrimStart('/', '\\'));
    }
}
