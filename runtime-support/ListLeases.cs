// Leases of lists; SequenceLeases.cs tells what their methods are for.
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

static class LeasedLists
{
    /// <summary>Clearing a list of plain values leaves them in its storage.</summary>
    public static void SetCount<T>(List<T> list, int count)
    {
        int filled = list.Count;
        CollectionsMarshal.SetCount(list, count);
        if (count > filled) CollectionsMarshal.AsSpan(list).Slice(filled).Clear();
    }

    /// <summary>Zeroes all of the storage. False where that would take much longer than filling the list did.</summary>
    public static bool Wipe<T>(List<T> list)
    {
        const int NegligibleCount = 256, OversizeFactor = 8;
        int capacity = list.Capacity;
        if (capacity > NegligibleCount && capacity / OversizeFactor > list.Count) return false;
        for (list.Clear(); list.Count < capacity;) list.Add(default);
        return true;
    }
}

// How a list is emptied. Each way has a shelf of its own.
struct Cleared { }
struct Wiped { }

unsafe struct ListLease<T, TWay>
{
    List<T> item;

    [MethodImpl(AggressiveInlining)]
    public List<T> New() => item = Shelf<List<T>, TWay>.Take() ?? new List<T>();

    [MethodImpl(AggressiveInlining)]
    public List<T> New(int capacity)
    {
        if ((uint)capacity > SpareLimits.BytesEach / sizeof(T)) return new List<T>(capacity);
        List<T> spare = Shelf<List<T>, TWay>.Take();
        return item = spare != null && spare.Capacity >= capacity ? spare : new List<T>(capacity);
    }

    /// <summary>For a source that cannot show a spare's storage to the program.</summary>
    [MethodImpl(AggressiveInlining)]
    public List<T> Copy(IEnumerable<T> source)
    {
        List<T> spare = source == null ? null : Shelf<List<T>, TWay>.Take();
        if (spare == null) return item = new List<T>(source);
        spare.AddRange(source);
        return item = spare;
    }

    [MethodImpl(AggressiveInlining)]
    public List<T> New(IEnumerable<T> source) => IsStock(source) || source is not ICollection<T> ? Copy(source) : new List<T>(source);

    // A query makes its list in its own way.
    [MethodImpl(AggressiveInlining)]
    public List<T> ToList(IEnumerable<T> source) => IsStock(source) ? Copy(source) : source.ToList();

    [MethodImpl(AggressiveInlining)]
    static bool IsStock(IEnumerable<T> source) =>
        source != null && (source.GetType() == typeof(List<T>) || source is T[] || source.GetType() == typeof(HashSet<T>));

    public List<T> Collect(ref Gathered<T> elements) => elements.MoveInto(New(elements.Count));

    public void Forget(object used) => item = item == used ? null : item;

    [MethodImpl(AggressiveInlining)]
    public void End()
    {
        List<T> list = item;
        item = null;
        if (list != null) Put(list);
    }

    [MethodImpl(AggressiveInlining)]
    public static void Put(List<T> list)
    {
        if (list.Capacity > SpareLimits.BytesEach / sizeof(T)) return;
        if (typeof(TWay) == typeof(Wiped) && !LeasedLists.Wipe(list)) return;
        list.Clear();
        Shelf<List<T>, TWay>.Put(list, list.Capacity * sizeof(T));
    }
}

/// <summary>For lists that are put into another collection, and so are in use together.</summary>
struct InnerListsLease<T>
{
    List<List<T>> taken;

    public List<T> New()
    {
        taken ??= Shelf<List<List<T>>, List<T>>.Take() ?? new List<List<T>>();
        if (taken.Count == SpareLimits.CountPerShelf) return new List<T>();
        List<T> list = default(ListLease<T, Cleared>).New();
        taken.Add(list);
        return list;
    }

    public List<T> New(int capacity) => (uint)capacity > SpareLimits.CountPerShelf ? new List<T>(capacity) : New();

    public void End()
    {
        if (taken == null) return;
        // In this order they are taken again as they were this time, so each is as large as it will likely need to be.
        ListLease<T, Cleared>.Put(taken[0]);
        for (int at = taken.Count - 1; at > 0; at--) ListLease<T, Cleared>.Put(taken[at]);
        taken.Clear();
        Shelf<List<List<T>>, List<T>>.Put(taken, taken.Capacity * sizeof(long));
        taken = null;
    }
}
