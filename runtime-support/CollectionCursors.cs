// The cursors for collections that are recognised by their static type alone.
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

struct StructCursor<T, TEnumerator> where TEnumerator : struct, IEnumerator<T>
{
    public Fallback<T> Other;
    TEnumerator items;
    bool isOpen;

    [MethodImpl(AggressiveInlining)]
    public void Start(TEnumerator opened)
    {
        items = opened;
        isOpen = true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        if (!isOpen) return Other.Next(out item);
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct HashSetCursor<T> : ICursor<T>
{
    StructCursor<T, HashSet<T>.Enumerator> steps;

    public void Prepare(IEnumerable<T> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        if (steps.Other.Take(out HashSet<T> source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}

struct QueueCursor<T> : ICursor<T>
{
    StructCursor<T, Queue<T>.Enumerator> steps;

    public void Prepare(IEnumerable<T> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        if (steps.Other.Take(out Queue<T> source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}

struct LinkedListCursor<T> : ICursor<T>
{
    StructCursor<T, LinkedList<T>.Enumerator> steps;

    public void Prepare(IEnumerable<T> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        if (steps.Other.Take(out LinkedList<T> source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}

struct DictionaryCursor<K, V> : ICursor<KeyValuePair<K, V>>
{
    StructCursor<KeyValuePair<K, V>, Dictionary<K, V>.Enumerator> steps;

    public void Prepare(IEnumerable<KeyValuePair<K, V>> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<KeyValuePair<K, V>> rare, out KeyValuePair<K, V> item)
    {
        if (steps.Other.Take(out Dictionary<K, V> source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}

struct KeyCursor<K, V> : ICursor<K>
{
    StructCursor<K, Dictionary<K, V>.KeyCollection.Enumerator> steps;

    public void Prepare(IEnumerable<K> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<K> rare, out K item)
    {
        if (steps.Other.Take(out Dictionary<K, V>.KeyCollection source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}

struct ValueCursor<K, V> : ICursor<V>
{
    StructCursor<V, Dictionary<K, V>.ValueCollection.Enumerator> steps;

    public void Prepare(IEnumerable<V> source, bool _) => steps.Other.Unopened = source;
    public void Dispose() => steps.Other.Dispose();

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<V> rare, out V item)
    {
        if (steps.Other.Take(out Dictionary<K, V>.ValueCollection source)) steps.Start(source.GetEnumerator());
        return steps.Next(out item);
    }
}
