using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>
/// Collects elements whose number is not known yet, in a buffer that its thread uses again: taken out while in use,
/// cleared on return, lost after an exception. A large one is kept only until the next collection.
/// </summary>
struct Gathered<T>
{
    const int FirstLength = 32, MaxKeptLength = 512;

    [ThreadStatic] static T[] spare;
    [ThreadStatic] static WeakReference largeSpare;

    T[] items;
    int count;

    [MethodImpl(NoInlining)]
    public static Gathered<T> Start()
    {
        T[] taken = spare ?? new T[FirstLength];
        spare = null;
        return new() { items = taken };
    }

    [MethodImpl(AggressiveInlining)]
    public void Add(T item)
    {
        if (count == items.Length) Grow();
        items[count++] = item;
    }

    [MethodImpl(NoInlining)]
    void Grow()
    {
        if (count >= MaxKeptLength && largeSpare?.Target is T[] larger && larger.Length > count) largeSpare.Target = null;
        else larger = new T[(int)Math.Min(2L * count, Math.Max(count + 1L, 0x7FFFFFC7))];
        Array.Copy(items, larger, count);
        Release();
        items = larger;
    }

    void Release()
    {
        Array.Clear(items, 0, count);
        if (items.Length <= MaxKeptLength) spare = items;
        else (largeSpare ??= new WeakReference(null)).Target = items;
    }

    [MethodImpl(NoInlining)]
    public T[] ToArray()
    {
        T[] result = count == 0 ? Enumerable.Empty<T>().ToArray() : new T[count];
        Array.Copy(items, result, count);
        Release();
        return result;
    }

    public readonly int Count => count;

    [MethodImpl(NoInlining)]
    public List<T> ToList() => MoveInto(new List<T>(count));

    public List<T> MoveInto(List<T> result)
    {
        for (int index = 0; index < count; index++) result.Add(items[index]);
        Release();
        return result;
    }
}
