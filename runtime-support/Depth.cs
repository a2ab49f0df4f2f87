using System;
using System.Runtime.CompilerServices;
using System.Threading;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>
/// Counts the stack that the rewritten bodies of recursive methods take on one thread. While any thread is past the
/// limit, those methods run as they were written, so a recursion loses only that much of its stack, however deep it goes.
/// </summary>
static class Depth
{
    // A twenty-fifth of the smallest stack that a platform gives a thread by default.
    const int Limit = 10 * 1024;

    [ThreadStatic] static int used;

    [MethodImpl(AggressiveInlining)]
    public static void Enter(int bytes)
    {
        if (Crosses(used += bytes, bytes)) Interlocked.Increment(ref DeepThreads.Count);
    }

    [MethodImpl(AggressiveInlining)]
    public static void Leave(int bytes)
    {
        if (Crosses((used -= bytes) + bytes, bytes)) Interlocked.Decrement(ref DeepThreads.Count);
    }

    [MethodImpl(AggressiveInlining)]
    static bool Crosses(int total, int bytes) => total > Limit && total - bytes <= Limit;
}

/// <summary>
/// What the original method tests. Reading a thread's own counter would be a call, for which the JIT saves more registers,
/// and that would make each frame of the recursion larger.
/// </summary>
static class DeepThreads
{
    public static int Count;
}
