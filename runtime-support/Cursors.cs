// Ways through a collection on the heap that need no enumerator object. Each takes its own path only for exactly the type
// that it is made for, and the collection's own enumerator for any other. None touches the collection before its first step.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>The rewriter calls these directly, so the copies need not implement it.</summary>
interface ICursor<T>
{
    /// <param name="readsListsDirectly">As Where and Select do, even for a subclass with an enumerator of its own.</param>
    void Prepare(IEnumerable<T> source, bool readsListsDirectly);
    bool Next(ref RareCursor<T> rare, out T item);
    void Dispose();
}

/// <summary>A model's TCursor is the result of the first of these that takes the static type of its first argument.</summary>
static class Cursors
{
    static ArrayCursor<T> For<T>(T[] source) => default;
    static ListCursor<T> For<T>(List<T> source) => default;
    static HashSetCursor<T> For<T>(HashSet<T> source) => default;
    static QueueCursor<T> For<T>(Queue<T> source) => default;
    static LinkedListCursor<T> For<T>(LinkedList<T> source) => default;
    static DictionaryCursor<K, V> For<K, V>(Dictionary<K, V> source) => default;
    static DictionaryCursor<K, V> For<K, V>(IDictionary<K, V> source) => default;
    static DictionaryCursor<K, V> For<K, V>(IReadOnlyDictionary<K, V> source) => default;
    static KeyCursor<K, V> For<K, V>(Dictionary<K, V>.KeyCollection source) => default;
    static ValueCursor<K, V> For<K, V>(Dictionary<K, V>.ValueCollection source) => default;
}

/// <summary>The collection's own enumerator, disposed once.</summary>
struct Fallback<T>
{
    public IEnumerable<T> Unopened;
    IEnumerator<T> items;

    /// <summary>Whether the first step is still to come, and the source is exactly a <typeparamref name="TCollection"/>.</summary>
    [MethodImpl(AggressiveInlining)]
    public bool Take<TCollection>(out TCollection source) where TCollection : class
    {
        source = Unopened != null && Unopened.GetType() == typeof(TCollection) ? (TCollection)Unopened : null;
        if (source != null) Unopened = null;
        return source != null;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(out T item)
    {
        if (Unopened != null)
        {
            IEnumerable<T> source = Unopened;
            Unopened = null;
            items = source.GetEnumerator();
        }
        bool found = items.MoveNext();
        item = found ? items.Current : default;
        return found;
    }

    [MethodImpl(AggressiveInlining)]
    public void Dispose()
    {
        IEnumerator<T> opened = items;
        items = null;
        opened?.Dispose();
    }
}

struct ArrayCursor<T> : ICursor<T>
{
    T[] array;
    int index;

    [MethodImpl(AggressiveInlining)]
    public void Prepare(IEnumerable<T> source, bool readsListsDirectly) => array = (T[])source;

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        T[] all = array;
        int at = index;
        if ((uint)at >= (uint)all.Length)
        {
            item = default;
            return false;
        }
        item = all[at];
        index = at + 1;
        return true;
    }

    [MethodImpl(AggressiveInlining)]
    public void Dispose() { }
}

struct ListCursor<T> : ICursor<T>
{
    List<T>.Enumerator list;
    bool isOpen, readsDirectly;
    Fallback<T> other;

    [MethodImpl(AggressiveInlining)]
    public void Prepare(IEnumerable<T> source, bool readsListsDirectly)
    {
        other.Unopened = source;
        readsDirectly = readsListsDirectly;
    }

    [MethodImpl(AggressiveInlining)]
    public bool TryOpen()
    {
        if (!other.Take(out List<T> source))
        {
            if (!readsDirectly || (source = other.Unopened as List<T>) == null) return false;
            other.Unopened = null;
        }
        list = source.GetEnumerator();
        return isOpen = true;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        if (!isOpen && (other.Unopened == null || !TryOpen())) return other.Next(out item);
        bool found = list.MoveNext();
        item = list.Current;
        return found;
    }

    [MethodImpl(AggressiveInlining)]
    public void Dispose() => other.Dispose();
}

/// <summary>For a source whose static type does not tell.</summary>
struct AnyCursor<T> : ICursor<T>
{
    const int Unopened = 0, InArray = 1, InListOrOther = 2, InRare = 3;

    int kind;
    bool readsDirectly;
    IEnumerable<T> source;
    ArrayCursor<T> array;
    ListCursor<T> listOrOther;

    [MethodImpl(AggressiveInlining)]
    public void Prepare(IEnumerable<T> source, bool readsListsDirectly)
    {
        this.source = source;
        readsDirectly = readsListsDirectly;
    }

    [MethodImpl(AggressiveInlining)]
    public bool Next(ref RareCursor<T> rare, out T item)
    {
        if (kind == Unopened) Open(ref rare);
        if (kind == InArray) return array.Next(ref rare, out item);
        if (kind == InListOrOther) return listOrOther.Next(ref rare, out item);
        bool found = rare.MoveNext();
        item = rare.Current;
        return found;
    }

    [MethodImpl(AggressiveInlining)]
    void Open(ref RareCursor<T> rare)
    {
        IEnumerable<T> items = source;
        if (items.GetType() == typeof(T[]))
        {
            kind = InArray;
            array.Prepare(items, false);
        }
        else if (items.GetType() != typeof(List<T>) && rare.TryOpen(items)) kind = InRare;
        else
        {
            kind = InListOrOther;
            listOrOther.Prepare(items, readsDirectly);
        }
    }

    [MethodImpl(AggressiveInlining)]
    public void Dispose() => listOrOther.Dispose();
}

/// <summary>
/// The part of an <see cref="AnyCursor{T}"/> whose code is not inlined. It lies apart, so that the JIT can keep the rest in
/// registers.
/// </summary>
struct RareCursor<T>
{
    const int InHashSet = 1, InQueue = 2, InStack = 3;

    public T Current;
    int kind;
    HashSet<T>.Enumerator set;
    Queue<T>.Enumerator queue;
    Stack<T>.Enumerator stack;

    [MethodImpl(NoInlining)]
    public bool TryOpen(IEnumerable<T> source)
    {
        Type type = source.GetType();
        if (type == typeof(HashSet<T>)) (set, kind) = (((HashSet<T>)source).GetEnumerator(), InHashSet);
        else if (type == typeof(Queue<T>)) (queue, kind) = (((Queue<T>)source).GetEnumerator(), InQueue);
        else if (type == typeof(Stack<T>)) (stack, kind) = (((Stack<T>)source).GetEnumerator(), InStack);
        else return false;
        return true;
    }

    [MethodImpl(NoInlining)]
    public bool MoveNext()
    {
        if (!(kind == InHashSet ? set.MoveNext() : kind == InQueue ? queue.MoveNext() : stack.MoveNext())) return false;
        Current = kind == InHashSet ? set.Current : kind == InQueue ? queue.Current : stack.Current;
        return true;
    }
}
