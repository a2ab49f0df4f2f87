// Runner BEFORE.dll AFTER.dll SIZE FILTER
//
// Times the cases of two builds in one process, in alternating batches, and prints for each case its name, the
// nanoseconds and then the bytes of one call before and after, separated by tabs.
//
// A case is a public static method `long Name(int size)` of a public class, whose `Class.Name` matches the regular
// expression FILTER. If the class has a public `void Prepare(int size)`, that is called first, to make the case's data.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using System.Threading;

static class Runner
{
    const long BatchNanoseconds = 1_000_000, WarmUpNanoseconds = 20_000_000;
    const int Rounds = 5, RoundsWhenSlower = 20, WarmUpStages = 6, CallsPerStage = 60;

    static int Main(string[] words)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        int size = int.Parse(words[2]);
        var before = Load(words[0], size, words[3]);
        var after = Load(words[1], size, words[3]);
        foreach (string name in before.Keys)
        {
            if (before[name](size) == after[name](size)) continue;
            Console.Error.WriteLine($"{name} gives another result after optimize, at size {size}");
            return 1;
        }
        ReachLastTier([.. before.Values, .. after.Values], size);
        foreach (string name in before.Keys)
        {
            var (old, now) = Compare(before[name], after[name], size);
            Console.WriteLine($"{name}\t{old:F2}\t{now:F2}\t{Bytes(before[name], size)}\t{Bytes(after[name], size)}");
        }
        return 0;
    }

    static SortedDictionary<string, Func<int, long>> Load(string path, int size, string filter)
    {
        var cases = new SortedDictionary<string, Func<int, long>>(StringComparer.Ordinal);
        foreach (Type type in Assembly.LoadFrom(path).GetExportedTypes())
        {
            int known = cases.Count;
            foreach (MethodInfo method in type.GetMethods(BindingFlags.Public | BindingFlags.Static))
            {
                string name = type.Name + "." + method.Name;
                if (method.ReturnType == typeof(long) && Regex.IsMatch(name, filter))
                    cases.Add(name, (Func<int, long>)Delegate.CreateDelegate(typeof(Func<int, long>), method));
            }
            if (cases.Count > known) type.GetMethod("Prepare")?.Invoke(null, [size]);
        }
        return cases;
    }

    // .NET compiles each tier on a background thread, so each stage ends with a wait until that thread is idle.
    static void ReachLastTier(Func<int, long>[] cases, int size)
    {
#if NET
        for (int stage = 0; stage < WarmUpStages; stage++)
        {
            foreach (var run in cases)
            {
                long start = ThreadNanoseconds();
                for (int call = 0; call < CallsPerStage && (call < 16 || ThreadNanoseconds() - start < WarmUpNanoseconds); call++) run(size);
            }
            for (long seen = -1; seen != System.Runtime.JitInfo.GetCompiledMethodCount(); Thread.Sleep(150))
                seen = System.Runtime.JitInfo.GetCompiledMethodCount();
        }
#endif
    }

    // Other work only ever adds time, so the fastest batch counts. A case that seems slower gets more batches.
    static (double, double) Compare(Func<int, long> before, Func<int, long> after, int size)
    {
        int callsBefore = CallsPerBatch(before, size), callsAfter = CallsPerBatch(after, size);
        double old = double.MaxValue, now = double.MaxValue;
        for (int round = 0; round < (now > 1.1 * old ? RoundsWhenSlower : Rounds); round++)
        {
            old = Math.Min(old, (double)Time(before, size, callsBefore) / callsBefore);
            now = Math.Min(now, (double)Time(after, size, callsAfter) / callsAfter);
        }
        return (old, now);
    }

    static int CallsPerBatch(Func<int, long> run, int size)
    {
        int calls = 1;
        while (Time(run, size, calls) < BatchNanoseconds) calls *= 2;
        return calls;
    }

    // Compiled once and without a profile, so that the JIT cannot favour one of the builds by inlining it here.
    [System.Runtime.CompilerServices.MethodImpl(AggressiveOptimization)]
    static long Time(Func<int, long> run, int size, int calls)
    {
        long start = ThreadNanoseconds();
        for (int call = 0; call < calls; call++) run(size);
        return ThreadNanoseconds() - start;
    }

    const short AggressiveOptimization = 512;

    static long Bytes(Func<int, long> run, int size)
    {
        long least = long.MaxValue;
        for (int call = 0; call < 3; call++)
        {
            long start = GC.GetAllocatedBytesForCurrentThread();
            run(size);
            least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - start);
        }
        return least;
    }

    struct TimeSpec { public long Seconds, Nanoseconds; }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out TimeSpec time);

    static long ThreadNanoseconds()
    {
        const int ThreadCpuClock = 3;
        clock_gettime(ThreadCpuClock, out TimeSpec time);
        return time.Seconds * 1_000_000_000 + time.Nanoseconds;
    }
}
