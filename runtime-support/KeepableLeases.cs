// A keepable lease holds a collection that some paths keep, and that until then is only added to.
//
// `HandOver` precedes such a use, and `Substitute` then gives each reference the collection to keep: one that nothing
// tells from a new one. A used spare is copied element by element, so that the copy grows as the original did. Either
// way the shelf loses a spare, so a method that mostly keeps its collection mostly gets a new one, and copies nothing.
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

struct KeepableLease<T> where T : class
{
    // Copying more than this would cost more than a spare saves.
    public const int MaxCount = 256;

    public T Item, Former, Kept;
    bool isUsed;

    [MethodImpl(AggressiveInlining)]
    public T Take()
    {
        T spare = Shelf<T, T[]>.Take();
        isUsed = spare != null;
        return spare;
    }

    /// <summary>Ends the lease, and tells whether <see cref="Kept"/> must become a copy of <see cref="Former"/>.</summary>
    [MethodImpl(AggressiveInlining)]
    public bool HandOver()
    {
        Kept = Former = Item;
        Item = null;
        return isUsed && Former != null;
    }

    public object Substitute(object reference) => reference == Former ? Kept : reference;
}

unsafe struct KeepableListLease<T>
{
    KeepableLease<List<T>> lease;

    [MethodImpl(AggressiveInlining)]
    public List<T> New() => lease.Item = lease.Take() ?? new List<T>();

    [MethodImpl(AggressiveInlining)]
    public void HandOver()
    {
        if (lease.HandOver()) lease.Kept = Copy(lease.Former);
    }

    static List<T> Copy(List<T> spare)
    {
        var copy = new List<T>();
        foreach (T element in spare) copy.Add(element);
        return copy;
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)lease.Substitute(reference);

    [MethodImpl(AggressiveInlining)]
    public void End()
    {
        List<T> list = lease.Item;
        lease.Item = null;
        if (list == null || list.Count > KeepableLease<object>.MaxCount || list.Count > SpareLimits.BytesEach / sizeof(T)) return;
        list.Clear();
        Shelf<List<T>, List<T>[]>.Put(list, list.Capacity * sizeof(T));
    }
}

unsafe struct KeepableSetLease<T>
{
    KeepableLease<HashSet<T>> lease;

    public HashSet<T> New() => lease.Item = lease.Take() ?? new HashSet<T>();

    public void HandOver()
    {
        if (!lease.HandOver()) return;
        lease.Kept = new HashSet<T>();
        foreach (T element in lease.Former) lease.Kept.Add(element);
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)lease.Substitute(reference);

    public void End()
    {
        HashSet<T> set = lease.Item;
        lease.Item = null;
        if (set == null || set.Count > KeepableLease<object>.MaxCount || set.Count > SpareLimits.BytesEach / sizeof(T)) return;
        int bytes = set.Count * (sizeof(T) + TableLease<object>.BytesBesideEntry);
        set.Clear();
        Shelf<HashSet<T>, HashSet<T>[]>.Put(set, bytes);
    }
}

unsafe struct KeepableDictionaryLease<TKey, TValue>
{
    KeepableLease<Dictionary<TKey, TValue>> lease;

    public Dictionary<TKey, TValue> New() => lease.Item = lease.Take() ?? new Dictionary<TKey, TValue>();

    public void HandOver()
    {
        if (!lease.HandOver()) return;
        lease.Kept = new Dictionary<TKey, TValue>();
        foreach (var pair in lease.Former) lease.Kept.Add(pair.Key, pair.Value);
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)lease.Substitute(reference);

    public void End()
    {
        Dictionary<TKey, TValue> table = lease.Item;
        lease.Item = null;
        if (table == null || table.Count > KeepableLease<object>.MaxCount) return;
        long bytes = (long)table.Count * (sizeof(TKey) + sizeof(TValue) + TableLease<object>.BytesBesideEntry);
        if (bytes > SpareLimits.BytesEach) return;
        table.Clear();
        Shelf<Dictionary<TKey, TValue>, Dictionary<TKey, TValue>[]>.Put(table, (int)bytes);
    }
}
