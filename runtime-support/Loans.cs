// A loan is a lease of a collection that some paths keep, and that until then is only added to.
//
// `HandOver` precedes such a use, and `Substitute` then gives each reference the collection to keep: one that nothing
// tells from a new one. A used spare is copied element by element, so that the copy grows as the original did. Either
// way the shelf loses a spare, so a method that mostly keeps its collection mostly gets a new one, and copies nothing.
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

struct Loan<T> where T : class
{
    // Copying more than this would cost more than a spare saves.
    public const int MaxCount = 256;

    public T Item, Lent, Kept;
    bool isUsed;

    [MethodImpl(AggressiveInlining)]
    public T Take()
    {
        T spare = Shelf<T, T[]>.Take();
        isUsed = spare != null;
        return spare;
    }

    /// <summary>Ends the loan, and tells whether <see cref="Kept"/> must become a copy of <see cref="Lent"/>.</summary>
    [MethodImpl(AggressiveInlining)]
    public bool HandOver()
    {
        Kept = Lent = Item;
        Item = null;
        return isUsed && Lent != null;
    }

    public object Substitute(object reference) => reference == Lent ? Kept : reference;
}

unsafe struct ListLoan<T>
{
    Loan<List<T>> loan;

    [MethodImpl(AggressiveInlining)]
    public List<T> New() => loan.Item = loan.Take() ?? new List<T>();

    [MethodImpl(AggressiveInlining)]
    public void HandOver()
    {
        if (loan.HandOver()) loan.Kept = Copy(loan.Lent);
    }

    static List<T> Copy(List<T> spare)
    {
        var copy = new List<T>();
        foreach (T element in spare) copy.Add(element);
        return copy;
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)loan.Substitute(reference);

    [MethodImpl(AggressiveInlining)]
    public void End()
    {
        List<T> list = loan.Item;
        loan.Item = null;
        if (list == null || list.Count > Loan<object>.MaxCount || list.Count > SpareLimits.BytesEach / sizeof(T)) return;
        list.Clear();
        Shelf<List<T>, List<T>[]>.Put(list, list.Capacity * sizeof(T));
    }
}

unsafe struct SetLoan<T>
{
    Loan<HashSet<T>> loan;

    public HashSet<T> New() => loan.Item = loan.Take() ?? new HashSet<T>();

    public void HandOver()
    {
        if (!loan.HandOver()) return;
        loan.Kept = new HashSet<T>();
        foreach (T element in loan.Lent) loan.Kept.Add(element);
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)loan.Substitute(reference);

    public void End()
    {
        HashSet<T> set = loan.Item;
        loan.Item = null;
        if (set == null || set.Count > Loan<object>.MaxCount || set.Count > SpareLimits.BytesEach / sizeof(T)) return;
        int bytes = set.Count * (sizeof(T) + TableLease<object>.BytesBesideEntry);
        set.Clear();
        Shelf<HashSet<T>, HashSet<T>[]>.Put(set, bytes);
    }
}

unsafe struct DictionaryLoan<TKey, TValue>
{
    Loan<Dictionary<TKey, TValue>> loan;

    public Dictionary<TKey, TValue> New() => loan.Item = loan.Take() ?? new Dictionary<TKey, TValue>();

    public void HandOver()
    {
        if (!loan.HandOver()) return;
        loan.Kept = new Dictionary<TKey, TValue>();
        foreach (var pair in loan.Lent) loan.Kept.Add(pair.Key, pair.Value);
    }

    public TStatic Substitute<TStatic>(TStatic reference) where TStatic : class => (TStatic)loan.Substitute(reference);

    public void End()
    {
        Dictionary<TKey, TValue> table = loan.Item;
        loan.Item = null;
        if (table == null || table.Count > Loan<object>.MaxCount) return;
        long bytes = (long)table.Count * (sizeof(TKey) + sizeof(TValue) + TableLease<object>.BytesBesideEntry);
        if (bytes > SpareLimits.BytesEach) return;
        table.Clear();
        Shelf<Dictionary<TKey, TValue>, Dictionary<TKey, TValue>[]>.Put(table, (int)bytes);
    }
}
