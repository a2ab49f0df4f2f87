// The cursors for collections that are recognised by their static type alone.
using System.Collections.Generic;

namespace Unheap.Generated;

struct StructCursor<T, TEnumerator> where TEnumerator : struct, IEnumerator<T>
{
    public Fallback<T> Other;
    TEnumerator items;
    bool isOpen;

    public bool Start(TEnumerator opened, out T item)
    {
        items = opened;
        isOpen = true;
        return Next(out item);
    }

    public bool Next(out T item)
    {
        if (!isOpen) return Other.Next(out item);
        bool found = items.MoveNext();
        item = items.Current;
        return found;
    }
}

struct LinkedListCursor<T> : ICursor<T>
{
    StructCursor<T, LinkedList<T>.Enumerator> steps;

    public void Prepare(IEnumerable<T> source, bool _) => steps.Other.Unopened = source;
    public bool Next(out T item) =>
        steps.Other.Take(out LinkedList<T> source) ? steps.Start(source.GetEnumerator(), out item) : steps.Next(out item);
    public void Dispose() => steps.Other.Dispose();
}

struct DictionaryCursor<K, V> : ICursor<KeyValuePair<K, V>>
{
    StructCursor<KeyValuePair<K, V>, Dictionary<K, V>.Enumerator> steps;

    public void Prepare(IEnumerable<KeyValuePair<K, V>> source, bool _) => steps.Other.Unopened = source;
    public bool Next(out KeyValuePair<K, V> item) =>
        steps.Other.Take(out Dictionary<K, V> source) ? steps.Start(source.GetEnumerator(), out item) : steps.Next(out item);
    public void Dispose() => steps.Other.Dispose();
}

struct KeyCursor<K, V> : ICursor<K>
{
    StructCursor<K, Dictionary<K, V>.KeyCollection.Enumerator> steps;

    public void Prepare(IEnumerable<K> source, bool _) => steps.Other.Unopened = source;
    public bool Next(out K item) =>
        steps.Other.Take(out Dictionary<K, V>.KeyCollection source) ? steps.Start(source.GetEnumerator(), out item) : steps.Next(out item);
    public void Dispose() => steps.Other.Dispose();
}

struct ValueCursor<K, V> : ICursor<V>
{
    StructCursor<V, Dictionary<K, V>.ValueCollection.Enumerator> steps;

    public void Prepare(IEnumerable<V> source, bool _) => steps.Other.Unopened = source;
    public bool Next(out V item) =>
        steps.Other.Take(out Dictionary<K, V>.ValueCollection source) ? steps.Start(source.GetEnumerator(), out item) : steps.Next(out item);
    public void Dispose() => steps.Other.Dispose();
}
