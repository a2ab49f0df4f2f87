// Where a thread keeps its spare collections. A spare is off its shelf while it is in use.
//
// Mono shares the code of a generic class between reference types, and finds a thread-static field slowly in such code.
// So those fields are only used in methods that are inlined into the caller, which knows the exact type.
using System;
using System.Runtime.CompilerServices;
using System.Text;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

static class SpareLimits
{
    public const int BytesEach = 64 * 1024;
    public const int BytesPerShelf = 128 * 1024;
    public const int CountPerShelf = 64;
}

/// <summary>What is known of a spare's earlier uses.</summary>
struct SpareHistory
{
    public int Bytes;  // The most that its elements have taken.
    public int OversizedUses;  // In a row, the uses for which it was much too large.
}

struct Spare<T> where T : class
{
    public T Item;
    public object Comparer;
    public SpareHistory History;
}

/// <summary>Spares of one type. Each <typeparamref name="TUse"/> has a shelf of its own.</summary>
sealed class Shelf<T, TUse> where T : class
{
    // Most methods need one spare at a time. It is kept in `nearest`, or in `top` if it has a comparer or a history.
    [ThreadStatic] static T nearest;
    [ThreadStatic] static Shelf<T, TUse> current;

    Spare<T> top;
    Spare<T>[] others;
    int count, bytes;

    /// <summary>Null where there is none.</summary>
    [MethodImpl(AggressiveInlining)]
    public static T Take()
    {
        T item = nearest;
        if (item == null) return current is { count: > 0 } shelf ? shelf.Pop() : null;
        nearest = null;
        return item;
    }

    [MethodImpl(AggressiveInlining)]
    public static void Put(T item, int bytes)
    {
        if (nearest == null) nearest = item;
        else (current ??= new Shelf<T, TUse>()).Push(item, null, new() { Bytes = bytes });
    }

    /// <summary>A spare that has the same comparer, with its history; or null, with an empty one.</summary>
    [MethodImpl(AggressiveInlining)]
    public static T Take(object comparer, out SpareHistory history)
    {
        Shelf<T, TUse> shelf = current;
        if (shelf == null || ((shelf.top.Item == null || shelf.top.Comparer != comparer) && (shelf.count == 0 || !shelf.MoveToTop(comparer))))
        {
            history = default;
            return null;
        }
        T item = shelf.top.Item;
        shelf.top.Item = null;
        history = shelf.top.History;
        return item;
    }

    [MethodImpl(AggressiveInlining)]
    public static void Put(T item, object comparer, SpareHistory history)
    {
        Shelf<T, TUse> shelf = current ??= new Shelf<T, TUse>();
        if (shelf.top.Item != null)
        {
            shelf.Push(item, comparer, history);
            return;
        }
        shelf.top.Item = item;
        if (shelf.top.Comparer != comparer) shelf.top.Comparer = comparer;
        shelf.top.History = history;
    }

    [MethodImpl(NoInlining)]
    T Pop()
    {
        ref Spare<T> last = ref others[--count];
        T item = last.Item;
        last.Item = null;
        bytes -= last.History.Bytes;
        return item;
    }

    [MethodImpl(NoInlining)]
    void Push(T item, object comparer, SpareHistory history)
    {
        if (count == SpareLimits.CountPerShelf || bytes + history.Bytes > SpareLimits.BytesPerShelf) return;
        if (others == null || count == others.Length) Array.Resize(ref others, Math.Max(2, count * 2));
        ref Spare<T> last = ref others[count++];
        last.Item = item;
        last.Comparer = comparer;
        last.History = history;
        bytes += history.Bytes;
    }

    [MethodImpl(NoInlining)]
    bool MoveToTop(object comparer)
    {
        for (int at = count - 1; at >= 0; at--)
        {
            if (others[at].Comparer != comparer) continue;
            Spare<T> former = top;
            top = others[at];
            bytes -= top.History.Bytes;
            if (at != --count) others[at] = others[count];
            others[count].Item = null;
            if (former.Item != null) Push(former.Item, former.Comparer, former.History);
            return true;
        }
        return false;
    }
}

/// <summary>
/// Emptying a builder that has grown merges its chunks into a new array. That waits until the builder is taken again, so
/// that the call which grew it allocates no more than the original did.
/// </summary>
static class SpareBuilders<TUse>
{
    [MethodImpl(AggressiveInlining)]
    public static StringBuilder Take()
    {
        StringBuilder spare = Shelf<StringBuilder, TUse>.Take();
        if (spare != null) spare.Length = 0;
        return spare;
    }

    [MethodImpl(AggressiveInlining)]
    public static void Put(StringBuilder builder, int maxCapacity)
    {
        if (builder != null && builder.Capacity is var capacity && capacity <= maxCapacity)
            Shelf<StringBuilder, TUse>.Put(builder, capacity * sizeof(char));
    }
}
