// How a query reads each kind of source. The rewriter chooses the class, and calls its method in place of the one of
// Intrinsics. Where a class lacks FeedSearch or FeedResult, Feed serves; for any other method that it lacks,
// LinqOverCursor does.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Unheap.Generated;

/// <summary>The source is the model of another operator.</summary>
static class LinqOverSequence
{
    static Reader<T> Read<T, TCursor>(Sequence<T> source, bool _) => source.Open();
    static Reader<object> ReadObjects<T, TCursor>(Sequence<T> source) => new Widening<T>(source.Open());
    static void Feed<T, TCursor>(Sequence<T> source, Sink<T> sink, Use _) => source.Push(sink);
    static void FeedResult<T, TCursor>(Sequence<T> source, Sink<T> sink, Use use) => source.PushResult(sink, use);
    static int SizeOf<T, TCursor>(Sequence<T> source) => source.Size();
    static bool HasOwnToList<T, TCursor>(Sequence<T> source) => source.HasOwnToList();
    static bool IsEmptyArray<T, TCursor>(Sequence<T> source, long skipped) => source.BecomesEmptyArray(skipped);

    // The framework's own object could be a collection, which the list makes room for at once.
    static void AddToList<T, TCursor>(Sequence<T> source, List<T> list)
    {
        Intrinsics.Exclude<TCursor>(Traits.Unknown | Traits.Verbatim | Traits.MayAddOtherwise, source);
        LinqAdditions.AddEach(list, source);
    }
}

/// <summary>A <c>yield</c> iterator on the stack.</summary>
static class LinqOverIterator
{
    static Reader<T> Read<T, TCursor>(IEnumerable<T> source, bool _) => new IteratorReader<T>(source.GetEnumerator());
    static Reader<object> ReadObjects<T, TCursor>(IEnumerable<T> source) => new Widening<T>(Read<T, TCursor>(source, false));
    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) => sink.Drain(source, use);
    static bool HasOwnToList<T, TCursor>(IEnumerable<T> source) => false;
    static bool IsEmptyArray<T, TCursor>(IEnumerable<T> source, long _) => false;

    static void AddToList<T, TCursor>(IEnumerable<T> source, List<T> list)
    {
        Intrinsics.Exclude<TCursor>(Traits.MayAddOtherwise, source);
        LinqAdditions.AddEach(list, source);
    }
}

/// <summary>An array, on the stack or on the heap.</summary>
static class LinqOverArray
{
    static Reader<T> Read<T, TCursor>(IEnumerable<T> source, bool _) => new ArrayReader<T>((T[])source);
    static Reader<object> ReadObjects<T, TCursor>(IEnumerable<T> source) => new Widening<T>(Read<T, TCursor>(source, false));
    static IEnumerator<T> Enumerate<T, TCursor>(IEnumerable<T> source) => new Loop<T>(new ArrayReader<T>((T[])source));
    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use _) => LinqWalks.Array((T[])source, sink);
    static int SizeOf<T, TCursor>(IEnumerable<T> source) => ((T[])source).Length;
    static bool HasOwnToList<T, TCursor>(IEnumerable<T> source) => false;
    static bool IsEmptyArray<T, TCursor>(IEnumerable<T> source, long skipped) => ((T[])source).Length == 0 || skipped > int.MaxValue;
    static void AddToList<T, TCursor>(IEnumerable<T> source, List<T> list) => LinqAdditions.AddArray(list, (T[])source);
}

/// <summary>A collection whose static type names its cursor.</summary>
static class LinqOverCursor
{
    static Reader<T> Read<T, TCursor>(IEnumerable<T> source, bool takesListSubclasses) where TCursor : struct, ICursor<T> =>
        new CursorReader<T, TCursor>(source, takesListSubclasses);

    static Reader<object> ReadObjects<T, TCursor>(IEnumerable<T> source) where TCursor : struct, ICursor<T> =>
        new ObjectReader<T, TCursor>(source);

    static IEnumerator<T> Enumerate<T, TCursor>(IEnumerable<T> source) where TCursor : struct, ICursor<T> =>
        new CursorLoop<T, TCursor>(source);

    static bool IsEmptyArray<T, TCursor>(IEnumerable<T> source, long _) => source is T[] { Length: 0 };

    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) where TCursor : struct, ICursor<T>
    {
        if (!LinqWalks.TryCursor<T, TCursor>(source, sink, use)) sink.Drain(source, use);
    }
}

static class LinqOverList
{
    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryCursor<T, ListCursor<T>>(source, sink, use)) sink.Drain(source, use);
    }

    static void FeedResult<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryList(source, sink, use)) sink.Drain(source, use);
    }

    static void FeedSearch<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) => FeedResult<T, TCursor>(source, sink, use);
    static int SizeOf<T, TCursor>(IEnumerable<T> source) => ((List<T>)source).Count;
}

/// <summary>An <c>IList&lt;T&gt;</c> or an <c>IReadOnlyList&lt;T&gt;</c>.</summary>
static class LinqOverIndexed
{
    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryCursor<T, ListCursor<T>>(source, sink, use) && !LinqWalks.TryArray(source, sink)) sink.Drain(source, use);
    }

    static void FeedResult<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryList(source, sink, use) && !LinqWalks.TryArray(source, sink)) sink.Drain(source, use);
    }

    static void FeedSearch<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) => FeedResult<T, TCursor>(source, sink, use);
}

/// <summary>A source of any other static type.</summary>
static class LinqOverAnything
{
    static void Feed<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryCursor<T, ListCursor<T>>(source, sink, use)) FeedOther(source, sink, use);
    }

    static void FeedResult<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryList(source, sink, use)) FeedOther(source, sink, use);
    }

    static void FeedSearch<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) => FeedResult<T, TCursor>(source, sink, use);

    static void AddToList<T, TCursor>(IEnumerable<T> source, List<T> list) => LinqAdditions.AddOnHeap(list, source);

    // The state of an iterator is in memory, and there a third type would cost more than its enumerator does.
    static IEnumerator<T> Enumerate<T, TCursor>(IEnumerable<T> source) => new CursorLoop<T, IndexedCursor<T>>(source);

    static void FeedOther<T>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        if (!LinqWalks.TryArray(source, sink) && !LinqWalks.TryCursor<T, HashSetCursor<T>>(source, sink, use)) sink.Drain(source, use);
    }
}

/// <summary>One loop for each type of source.</summary>
static class LinqWalks
{
    const Use ThroughStage = Use.Filtered | Use.Projected;

    public static void Array<T>(T[] array, Sink<T> sink)
    {
        for (int at = 0; at < array.Length && sink.AcceptFromArray(array[at], at); at++) { }
    }

    public static bool TryArray<T>(IEnumerable<T> source, Sink<T> sink)
    {
        T[] array = source as T[];
        if (array != null) Array(array, sink);
        return array != null;
    }

    public static bool TryCursor<T, TCursor>(IEnumerable<T> source, Sink<T> sink, Use use) where TCursor : struct, ICursor<T>
    {
        TCursor cursor = default;
        if (!cursor.TryOpen(source, (use & ThroughStage) != 0)) return false;
        while (cursor.Next(out T item) && sink.Accept(item)) { }
        return true;
    }

    public static bool TryList<T>(IEnumerable<T> source, Sink<T> sink, Use use)
    {
        List<T> list = Cursors.AsList(source, (use & ThroughStage) != 0);
        if (list != null) List(list, sink, RuntimeLinq.AccessFor(use));
        return list != null;
    }

    static void List<T>(List<T> list, Sink<T> sink, ListAccess access)
    {
        if (access != ListAccess.Span)
        {
            List_Fallback(list, sink, access);
            return;
        }
        Span<T> items = CollectionsMarshal.AsSpan(list);
        for (int at = 0; at < items.Length && sink.AcceptFromArray(items[at], at); at++) { }
    }

    static void List_Fallback<T>(List<T> list, Sink<T> sink, ListAccess access)
    {
        ListWalk<T> walk = default;
        walk.Start(list, access);
        while (walk.Next(access, out T item) && sink.Accept(item)) { }
    }
}

sealed class ArrayReader<T>(T[] array) : Reader<T>
{
    int index;

    public override T Next(out bool found) => (found = index < array.Length) ? array[index++] : default;
    public override void Dispose() { }

    public override int Jump(int count)
    {
        index += Math.Min(count, array.Length - index);
        return 0;
    }
}

/// <summary>It does not touch the collection before its first step, as LINQ's iterators do not.</summary>
sealed class CursorReader<T, TCursor>(IEnumerable<T> unopened, bool takesListSubclasses) : Reader<T> where TCursor : struct, ICursor<T>
{
    TCursor cursor;
    bool usesCursor;
    IEnumerator<T> items;

    public override T Next(out bool found)
    {
        if (!usesCursor)
        {
            if (items == null && !(usesCursor = cursor.TryOpen(unopened, takesListSubclasses))) items = unopened.GetEnumerator();
            if (!usesCursor) return (found = items.MoveNext()) ? items.Current : default;
        }
        found = cursor.Next(out T item);
        return item;
    }

    // As in LINQ's iterators, a Dispose that has thrown is repeated on the next request.
    public override void Dispose()
    {
        items?.Dispose();
        items = null;
    }
}

/// <summary>Over a <c>yield</c> iterator. Once disposed, that object may serve another enumeration, so it is disposed only once.</summary>
sealed class IteratorReader<T>(IEnumerator<T> items) : Reader<T>
{
    bool isDisposed;

    public override T Next(out bool found) => (found = !isDisposed && items.MoveNext()) ? items.Current : default;

    public override void Dispose()
    {
        if (!isDisposed) items.Dispose();
        isDisposed = true;
    }
}
