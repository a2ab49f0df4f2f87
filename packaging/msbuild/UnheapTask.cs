using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Unheap.Build;

// Runs one unheap command, unless nothing that it reads has changed since it last ran.
public abstract class UnheapTask : Task
{
    [Required] public string Executable { get; set; } = "";
    [Required] public string Folder { get; set; } = "";
    public ITaskItem[] Assemblies { get; set; } = [];
    public ITaskItem[] References { get; set; } = [];
    public string[] Options { get; set; } = [];

    protected string OutputFolder => Path.Combine(Folder, "out");
    string StampFile => Path.Combine(Folder, "inputs.txt");

    protected static string PathOf(ITaskItem item) => item.GetMetadata("FullPath");

    // Returns whether the command has left an answer in OutputFolder, now or earlier.
    protected bool Run(string command, IEnumerable<string> options, IEnumerable<string> otherInputs, IEnumerable<string> outputs)
    {
        var assemblies = Assemblies.Select(PathOf).ToList();
        var references = References.Select(PathOf).Distinct().ToList();
        List<string> arguments = [command, .. assemblies, .. references.Select(path => "--reference=" + path), .. options, .. Options];

        // An option's value may name a file, such as a key or a baseline.
        IEnumerable<string> inputs = [Executable, .. assemblies, .. references, .. otherInputs, .. Options.Select(ValueOf)];
        string stamp = string.Join("\n", arguments.Concat(inputs.Where(File.Exists).Select(Describe)));
        if (File.Exists(StampFile) && File.ReadAllText(StampFile) == stamp && outputs.All(File.Exists))
        {
            Log.LogMessage(MessageImportance.Normal, "unheap {0} is up to date.", command);
            return true;
        }

        StartAfresh();
        var result = UnheapProcess.Run(Executable, arguments);
        Log.LogMessage(MessageImportance.Normal, "{0}", result.Output);
        if (!result.HasAnswer)
        {
            Log.LogError(null, "UH9001", null, null, 0, 0, 0, 0, "{0}", result.Failure);
            return false;
        }
        Log.LogMessage(MessageImportance.Normal, "{0}", result.Notes);
        File.WriteAllText(StampFile, stamp);
        return true;
    }

    protected void StartAfresh()
    {
        if (Directory.Exists(Folder)) Directory.Delete(Folder, recursive: true);
        Directory.CreateDirectory(OutputFolder);
    }

    static string ValueOf(string option) => option.Substring(option.IndexOf('=') + 1);

    static string Describe(string path)
    {
        var file = new FileInfo(path);
        return FormattableString.Invariant($"{file.FullName} {file.Length} {file.LastWriteTimeUtc.Ticks}");
    }
}
