// The cursors for the collections that are read through their struct enumerator and in no other way.
// They look alike, but the collections share no interface that gives the enumerator without boxing it.
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

struct HashSetCursor<T> : ICursor<T>
{
    HashSet<T>.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<T> source, bool _)
    {
        if (source.GetType() != typeof(HashSet<T>)) return false;
        items = ((HashSet<T>)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct QueueCursor<T> : ICursor<T>
{
    Queue<T>.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<T> source, bool _)
    {
        if (source.GetType() != typeof(Queue<T>)) return false;
        items = ((Queue<T>)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct StackCursor<T> : ICursor<T>
{
    Stack<T>.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<T> source, bool _)
    {
        if (source.GetType() != typeof(Stack<T>)) return false;
        items = ((Stack<T>)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct LinkedListCursor<T> : ICursor<T>
{
    LinkedList<T>.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<T> source, bool _)
    {
        if (source.GetType() != typeof(LinkedList<T>)) return false;
        items = ((LinkedList<T>)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct DictionaryCursor<K, V> : ICursor<KeyValuePair<K, V>>
{
    Dictionary<K, V>.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<KeyValuePair<K, V>> source, bool _)
    {
        if (source.GetType() != typeof(Dictionary<K, V>)) return false;
        items = ((Dictionary<K, V>)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out KeyValuePair<K, V> item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct KeyCursor<K, V> : ICursor<K>
{
    Dictionary<K, V>.KeyCollection.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<K> source, bool _)
    {
        if (source.GetType() != typeof(Dictionary<K, V>.KeyCollection)) return false;
        items = ((Dictionary<K, V>.KeyCollection)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out K item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}

struct ValueCursor<K, V> : ICursor<V>
{
    Dictionary<K, V>.ValueCollection.Enumerator items;

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen(IEnumerable<V> source, bool _)
    {
        if (source.GetType() != typeof(Dictionary<K, V>.ValueCollection)) return false;
        items = ((Dictionary<K, V>.ValueCollection)source).GetEnumerator();
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out V item)
    {
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }
}
