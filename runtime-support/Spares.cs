// Where a thread keeps its spare collections. A spare is empty, and is off its shelf while it is in use.
using System;
using System.Runtime.CompilerServices;

namespace Unheap.Generated;

static class SpareLimits
{
    public const int BytesEach = 64 * 1024;
    public const int BytesPerShelf = 128 * 1024;
    public const int CountPerShelf = 64;
}

struct Spare<T> where T : class
{
    public T Item;
    public object Comparer;
    public int Bytes;
    public int OversizedUses;
}

/// <summary>Spares of one type. Each <typeparamref name="TUse"/> has a shelf of its own.</summary>
sealed class Shelf<T, TUse> where T : class
{
    // Most methods need one spare at a time, and get it without a look at the shelf.
    [ThreadStatic] static T nearest;
    [ThreadStatic] static Shelf<T, TUse> current;

    Spare<T>[] spares = new Spare<T>[2];
    int count, bytes;

    /// <summary>Null where there is none.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Take()
    {
        T item = nearest;
        if (item == null) return TakeAny();
        nearest = null;
        return item;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Put(T item, int bytes)
    {
        if (nearest == null) nearest = item;
        else PutAnother(item, bytes);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T TakeAny()
    {
        Spare<T> spare = default;
        Take(ref spare);
        return spare.Item;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void PutAnother(T item, int bytes)
    {
        Spare<T> spare = new() { Item = item, Bytes = bytes };
        Put(ref spare);
    }

    /// <summary>Fills in a spare that has the same comparer, if there is one.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Take(ref Spare<T> wanted) => current?.Remove(ref wanted);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Put(ref Spare<T> spare) => (current ??= new Shelf<T, TUse>()).Add(ref spare);

    void Remove(ref Spare<T> wanted)
    {
        Spare<T>[] all = spares;
        for (int at = count - 1; at >= 0; at--)
        {
            if (all[at].Comparer != wanted.Comparer) continue;
            wanted = all[at];
            bytes -= wanted.Bytes;
            if (at != --count) all[at] = all[count];
            all[count].Item = null;
            return;
        }
    }

    void Add(ref Spare<T> spare)
    {
        if (count == SpareLimits.CountPerShelf || bytes + spare.Bytes > SpareLimits.BytesPerShelf) return;
        if (count == spares.Length) Array.Resize(ref spares, count * 2);
        spares[count++] = spare;
        bytes += spare.Bytes;
    }
}
