// Leases of hash tables; SequenceLeases.cs tells what their methods are for.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>What the leases of sets and dictionaries share.</summary>
struct TableLease<T> where T : class
{
    // Clearing takes time in proportion to the capacity, so a table that is much too large again and again is dropped.
    const int NegligibleBytes = 4096, OversizeFactor = 8, MaxOversizedUses = 8;
    public const int BytesBesideEntry = 12;

    // Answers look-ups in the place of a spare that is still empty, because a new table would not hash the key.
    public static T WithoutStorage;

    public Spare<T> Spare;
    public int Size;
    // The comparer lives for ever, and it cannot matter that a spare consults it while empty.
    public bool TrustsComparer;

    /// <summary>Looks for a spare. False where a table with this comparer must not be kept.</summary>
    [MethodImpl(AggressiveInlining)]
    public bool Begin(object comparer, int capacity)
    {
        Spare = default;
        if ((uint)capacity > SpareLimits.BytesEach / BytesBesideEntry) return false;
        if (comparer != null && !TrustsComparer && !IsStockComparer(comparer)) return false;
        Size = capacity;
        Spare.Comparer = comparer;
        Shelf<T, object>.Take(ref Spare);
        return true;
    }

    public readonly bool WasNeverFilled(T asked) => Size == 0 && asked == Spare.Item && asked != null;

    static bool IsStockComparer(object comparer) =>
        comparer == StringComparer.Ordinal || comparer == StringComparer.OrdinalIgnoreCase ||
        comparer == StringComparer.InvariantCulture || comparer == StringComparer.InvariantCultureIgnoreCase;

    [MethodImpl(AggressiveInlining)]
    public bool IsWorthKeeping(int entryBytes)
    {
        long needed = (long)Size * (entryBytes + BytesBesideEntry);
        if (needed > SpareLimits.BytesEach) return false;
        Spare.Bytes = Math.Max(Spare.Bytes, (int)needed);
        bool isOversized = Spare.Bytes > NegligibleBytes && Spare.Bytes > needed * OversizeFactor;
        Spare.OversizedUses = isOversized ? Spare.OversizedUses + 1 : 0;
        return Spare.OversizedUses <= MaxOversizedUses;
    }
}

unsafe struct SetLease<T>
{
    TableLease<HashSet<T>> table;

    [MethodImpl(AggressiveInlining)]
    public HashSet<T> New() => New((IEqualityComparer<T>)null);

    [MethodImpl(AggressiveInlining)]
    public HashSet<T> New(IEqualityComparer<T> comparer) =>
        table.Begin(comparer, 0) ? table.Spare.Item ??= new HashSet<T>(comparer) : new HashSet<T>(comparer);

    public HashSet<T> New(int capacity) => New(capacity, null);

    public HashSet<T> New(int capacity, IEqualityComparer<T> comparer) =>
        table.Begin(comparer, capacity) ? table.Spare.Item ??= new HashSet<T>(capacity, comparer) : new HashSet<T>(capacity, comparer);

    public HashSet<T> New(IEnumerable<T> source) => New(source, null);

    // The copy of another set takes over its free slots, which decide where later elements go.
    public HashSet<T> New(IEnumerable<T> source, IEqualityComparer<T> comparer)
    {
        if (!LeasedSources.IsReadSingly(source, out IList<T> indexed) && indexed == null) return new HashSet<T>(source, comparer);
        if (!table.Begin(comparer, indexed?.Count ?? 0)) return new HashSet<T>(source, comparer);
        HashSet<T> set = table.Spare.Item;
        if (set == null) return table.Spare.Item = new HashSet<T>(source, comparer);
        if (source is T[] array) foreach (T element in array) set.Add(element);
        else if (indexed is List<T> list) foreach (T element in list) set.Add(element);
        else foreach (T element in source) set.Add(element);
        return set;
    }

    [MethodImpl(AggressiveInlining)]
    public HashSet<T> ForLookUp(HashSet<T> asked) =>
        table.WasNeverFilled(asked) && asked.Count == 0 ? TableLease<HashSet<T>>.WithoutStorage ??= new() : asked;

    public void TrustComparer() => table.TrustsComparer = true;
    public void Forget(object used) => table.Spare.Item = table.Spare.Item == used ? null : table.Spare.Item;
    public void Measure() => table.Size = Math.Max(table.Size, table.Spare.Item?.Count ?? 0);
    public void MeasureCapacity() => table.Size = table.Spare.Item?.EnsureCapacity(0) ?? 0;

    [MethodImpl(AggressiveInlining)]
    public void End()
    {
        if (table.Spare.Item == null) return;
        Measure();
        if (table.IsWorthKeeping(sizeof(T)))
        {
            table.Spare.Item.Clear();
            Shelf<HashSet<T>, object>.Put(ref table.Spare);
        }
        table.Spare.Item = null;
    }
}

unsafe struct DictionaryLease<TKey, TValue>
{
    // Beyond this, the constructor is faster by far, for it need not hash.
    const int MaxCopiedSingly = 64;

    TableLease<Dictionary<TKey, TValue>> table;

    [MethodImpl(AggressiveInlining)]
    public Dictionary<TKey, TValue> New() => New(0, null);

    [MethodImpl(AggressiveInlining)]
    public Dictionary<TKey, TValue> New(int capacity) => New(capacity, null);

    [MethodImpl(AggressiveInlining)]
    public Dictionary<TKey, TValue> New(IEqualityComparer<TKey> comparer) => New(0, comparer);

    [MethodImpl(AggressiveInlining)]
    public Dictionary<TKey, TValue> New(int capacity, IEqualityComparer<TKey> comparer) => table.Begin(comparer, capacity)
        ? table.Spare.Item ??= new Dictionary<TKey, TValue>(capacity, comparer)
        : new Dictionary<TKey, TValue>(capacity, comparer);

    public Dictionary<TKey, TValue> New(IDictionary<TKey, TValue> source) => New(source, null);

    // Used only where hashing has no effects: the constructor may take the hash codes from its source.
    public Dictionary<TKey, TValue> New(IDictionary<TKey, TValue> source, IEqualityComparer<TKey> comparer)
    {
        if (source?.GetType() != typeof(Dictionary<TKey, TValue>) || source.Count > MaxCopiedSingly || !table.Begin(comparer, source.Count))
            return new Dictionary<TKey, TValue>(source, comparer);
        Dictionary<TKey, TValue> copy = table.Spare.Item;
        if (copy == null) return table.Spare.Item = new Dictionary<TKey, TValue>(source, comparer);
        foreach (var pair in (Dictionary<TKey, TValue>)source) copy.Add(pair.Key, pair.Value);
        return copy;
    }

    [MethodImpl(AggressiveInlining)]
    public Dictionary<TKey, TValue> ForLookUp(Dictionary<TKey, TValue> asked) =>
        table.WasNeverFilled(asked) && asked.Count == 0 ? TableLease<Dictionary<TKey, TValue>>.WithoutStorage ??= new() : asked;

    public void TrustComparer() => table.TrustsComparer = true;
    public void Forget(object used) => table.Spare.Item = table.Spare.Item == used ? null : table.Spare.Item;
    public void Measure() => table.Size = Math.Max(table.Size, table.Spare.Item?.Count ?? 0);
    public void MeasureCapacity() => table.Size = table.Spare.Item?.EnsureCapacity(0) ?? 0;

    [MethodImpl(AggressiveInlining)]
    public void End()
    {
        if (table.Spare.Item == null) return;
        Measure();
        if (table.IsWorthKeeping(sizeof(TKey) + sizeof(TValue)))
        {
            table.Spare.Item.Clear();
            Shelf<Dictionary<TKey, TValue>, object>.Put(ref table.Spare);
        }
        table.Spare.Item = null;
    }
}
