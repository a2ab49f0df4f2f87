using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>
/// Counts the stack that the rewritten bodies of recursive methods take on one thread. Past the limit those methods run
/// as they were written, so a recursion loses only that much of its stack, however deep it goes.
/// </summary>
static class Depth
{
    // A sixteenth of the smallest stack that a platform gives a thread by default.
    const int Limit = 16 * 1024;

    [ThreadStatic] static int used;

    [MethodImpl(AggressiveInlining)]
    public static bool HasRoom() => used < Limit;

    [MethodImpl(AggressiveInlining)]
    public static void Charge(int bytes) => used += bytes;
}
