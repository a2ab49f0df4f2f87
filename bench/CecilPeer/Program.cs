// The least that a tool built on Mono.Cecil would do in unheap's place.
//   count ASSEMBLY...       counts box, newobj and newarr, on all cores, resolving nothing
//   copy ASSEMBLY OUTPUT    reads every method body, and writes the assembly again unchanged
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

if (args[0] == "count")
{
    Console.WriteLine(args.Skip(1).AsParallel().Sum(path =>
    {
        using var module = ModuleDefinition.ReadModule(path);
        return Instructions(module).Count(instruction => instruction.OpCode.Code is Code.Box or Code.Newobj or Code.Newarr);
    }));
}
else
{
    var resolver = new DefaultAssemblyResolver();
    resolver.AddSearchDirectory(Path.GetDirectoryName(args[1]));
    using var module = ModuleDefinition.ReadModule(args[1], new ReaderParameters { AssemblyResolver = resolver });
    Console.WriteLine(Instructions(module).Count());
    // Cecil refuses to write a precompiled image unless it is told that only the IL matters.
    module.Attributes = ModuleAttributes.ILOnly;
    module.Write(args[2]);
}

static IEnumerable<Instruction> Instructions(ModuleDefinition module) =>
    module.GetTypes().SelectMany(type => type.Methods).Where(method => method.HasBody).SelectMany(method => method.Body.Instructions);
