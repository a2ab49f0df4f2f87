using System.IO;
using System.Linq;
using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Unheap.Build;

// Optimizes assemblies together, and returns items that stand for the results but keep the originals' metadata.
public sealed class UnheapOptimize : UnheapTask
{
    public ITaskItem[] Symbols { get; set; } = [];
    public string Key { get; set; } = "";
    public bool OnlyCopy { get; set; }

    [Output] public ITaskItem[] NewAssemblies { get; private set; } = [];
    // One for each of Symbols: itself, unless it was rewritten.
    [Output] public ITaskItem[] NewSymbols { get; private set; } = [];

    public override bool Execute()
    {
        string[] options = Key == "" ? ["--output=" + OutputFolder] : ["--output=" + OutputFolder, "--key=" + Key];
        if (OnlyCopy || Assemblies.Length == 0) CopyWithFreshTimestamps();
        else if (!Run("optimize", options, [Key], Assemblies.Select(ResultFor))) return false;

        NewAssemblies = Assemblies.Select(Redirect).ToArray();
        NewSymbols = Symbols.Select(item => File.Exists(ResultFor(item)) ? Redirect(item) : item).ToArray();
        return true;
    }

    void CopyWithFreshTimestamps()
    {
        StartAfresh();
        var names = Assemblies.Select(item => item.GetMetadata("Filename")).ToList();
        foreach (ITaskItem item in Assemblies.Concat(Symbols.Where(item => names.Contains(item.GetMetadata("Filename")))))
        {
            if (File.Exists(PathOf(item))) File.WriteAllBytes(ResultFor(item), File.ReadAllBytes(PathOf(item)));
        }
    }

    string ResultFor(ITaskItem item) => Path.Combine(OutputFolder, Path.GetFileName(PathOf(item)));

    ITaskItem Redirect(ITaskItem item)
    {
        // An item's name is read as escaped text.
        var redirected = new TaskItem(ResultFor(item).Replace("%", "%25").Replace(";", "%3B"));
        item.CopyMetadataTo(redirected);
        return redirected;
    }
}
