// What the models of LINQ and of `foreach` are made of. None of these classes ever reaches the heap: the rewriter keeps
// their objects on the stack, or does not use the model.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>Why an operator might not simply enumerate a source, on some runtime. As in transform/stack/sequences.cpp.</summary>
[Flags]
enum Traits
{
    /// <summary>The framework may find any interface on it, and use that.</summary>
    Unknown = 1,

    /// <summary>An array or a range, perhaps projected or sliced: its count is known, and elements can be skipped.</summary>
    Indexed = 2,

    /// <summary>Likewise, over a list.</summary>
    IndexedList = 4,

    /// <summary>Ends in a Select, whose calls may be skipped.</summary>
    Projected = 8,

    /// <summary>A list may be read without the check for changes, and a callback might change it.</summary>
    Unguarded = 16,

    /// <summary>A collection as it is, which the framework may go through with vector instructions or not at all.</summary>
    Bare = 32,

    /// <summary>Of every source, in an assembly that .NET Framework can load.</summary>
    MayRunOnFramework = 64,

    /// <summary>The framework's ToList may leave spare capacity, and the program asks lists for theirs.</summary>
    ShowsCapacity = 128,

    /// <summary>Ends in a Take, so that a Skip may find nothing left without looking.</summary>
    Limited = 256,

    /// <summary>Perhaps a collection of the user's, which can tell whether its Current is read.</summary>
    Subclassed = 512,

    /// <summary>Ends in a Skip or a Take.</summary>
    Sliced = 1024,

    /// <summary>Ends in a Select over one of those, which may be done with its source before it calls the selector.</summary>
    ProjectedSlice = 2048,
}

/// <summary>The rewriter takes these calls for itself. Their bodies never run.</summary>
static class Intrinsics
{
    /// <summary>Gives up the model unless the source, with the callback, is known to have none of the traits.</summary>
    [MethodImpl(NoInlining)]
    public static void Exclude<TCursor>(Traits traits, object source, object callback = null) { }

    /// <summary>Becomes the one of <see cref="Readers"/> that fits what the source is.</summary>
    [MethodImpl(NoInlining)]
    public static Reader<T> Read<T, TCursor>(IEnumerable<T> source, bool readsListsDirectly) => null;

    /// <summary>Keeps the object on the heap, and so gives up the model.</summary>
    [MethodImpl(NoInlining)]
    public static T Refuse<T>(object model) => default;
}

/// <summary>An enumeration. It hands each element over as a result, so that the element need not be on the heap either.</summary>
abstract class Reader<T>
{
    /// <summary>Disposes the source when that has run out, as LINQ's iterators do. Not to be called again after that.</summary>
    public abstract T Next(out bool found);
    public abstract void Dispose();
}

abstract class Sequence<T> : IEnumerable<T>
{
    public abstract Reader<T> Open();
    public IEnumerator<T> GetEnumerator() => new Loop<T>(Open());
    IEnumerator IEnumerable.GetEnumerator() => Intrinsics.Refuse<IEnumerator>(this);
}

// The base class of an operator tells the rewriter what it does to the traits of its source, which is its first field.

/// <summary>Every runtime enumerates it, one element after another.</summary>
abstract class Streaming<T> : Sequence<T>;
abstract class Filtering<T> : Sequence<T>;
abstract class Projecting<T> : Sequence<T>;
abstract class Skipping<T> : Sequence<T>;
abstract class Limiting<T> : Sequence<T>;
abstract class Counting<T> : Sequence<T>;

/// <summary>The enumerator of a <c>foreach</c>.</summary>
sealed class Loop<T>(Reader<T> reader) : IEnumerator<T>
{
    public T Current { get; private set; }

    public bool MoveNext()
    {
        Current = reader.Next(out bool found);
        return found;
    }

    public void Dispose() => reader.Dispose();
    object IEnumerator.Current => Intrinsics.Refuse<object>(this);
    void IEnumerator.Reset() => Intrinsics.Refuse<object>(this);
}

static class Readers
{
    static Reader<T> OfSequence<T>(Sequence<T> source, bool _) => source.Open();
    static Reader<T> OfArray<T>(T[] source, bool _) => new ArrayReader<T>(source);
    static Reader<T> OfIterator<T>(IEnumerable<T> source, bool _) => new IteratorReader<T>(source.GetEnumerator());

    static Reader<T> OfHeap<T, TCursor>(IEnumerable<T> source, bool readsListsDirectly) where TCursor : struct, ICursor<T>
    {
        var reader = new CursorReader<T, TCursor>();
        reader.Cursor.Prepare(source, readsListsDirectly);
        return reader;
    }

    [Replaces("System.Collections.Generic.IEnumerable`1::GetEnumerator")]
    static IEnumerator<T> GetEnumerator<T, TCursor>(IEnumerable<T> self) => new Loop<T>(Intrinsics.Read<T, TCursor>(self, false));
}

sealed class ArrayReader<T>(T[] array) : Reader<T>
{
    int index;

    public override T Next(out bool found) => (found = index < array.Length) ? array[index++] : default;
    public override void Dispose() { }
}

sealed class Spill<T>
{
    public RareCursor<T> Rare;
}

sealed class CursorReader<T, TCursor> : Reader<T> where TCursor : struct, ICursor<T>
{
    public TCursor Cursor;
    readonly Spill<T> spill = new();

    public override T Next(out bool found)
    {
        if (!(found = Cursor.Next(ref spill.Rare, out T item))) Cursor.Dispose();
        return item;
    }

    public override void Dispose() => Cursor.Dispose();
}

/// <summary>Over a <c>yield</c> iterator, for which a second Dispose does nothing.</summary>
sealed class IteratorReader<T>(IEnumerator<T> items) : Reader<T>
{
    public override T Next(out bool found) => (found = items.MoveNext()) ? items.Current : default;
    public override void Dispose() => items.Dispose();
}
