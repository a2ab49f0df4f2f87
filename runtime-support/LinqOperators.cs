// The LINQ operators that give a sequence: for each, its model, its sequence and its reader.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using static Unheap.Generated.Intrinsics;

namespace Unheap.Generated;

static class LinqOperators
{
    const string Linq = "System.Linq.Enumerable::";

    [MethodImpl(NoInlining)]
    static void ThrowForNull(string name) => throw new ArgumentNullException(name);

    [MethodImpl(AggressiveInlining)]
    public static void Require(bool exists, string name)
    {
        if (!exists) ThrowForNull(name);
    }

    public static void Check(object source, object callback, string name)
    {
        Require(source != null, "source");
        Require(callback != null, name);
    }

    [Replaces(Linq + "Where")]
    static IEnumerable<T> Where<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Check(source, predicate, "predicate");
        return new Where<T, TCursor>(source, predicate);
    }

    [Replaces(Linq + "Where")]
    static IEnumerable<T> Where<T, TCursor>(IEnumerable<T> source, Func<T, int, bool> predicate)
    {
        Check(source, predicate, "predicate");
        return new WhereIndexed<T, TCursor>(source, predicate);
    }

    [Replaces(Linq + "Select")]
    static IEnumerable<R> Select<T, R, TCursor>(IEnumerable<T> source, Func<T, R> selector)
    {
        Check(source, selector, "selector");
        return new Select<T, R, TCursor>(source, selector);
    }

    [Replaces(Linq + "Select")]
    static IEnumerable<R> Select<T, R, TCursor>(IEnumerable<T> source, Func<T, int, R> selector)
    {
        Check(source, selector, "selector");
        return new SelectIndexed<T, R, TCursor>(source, selector);
    }

    [Replaces(Linq + "SelectMany")]
    static IEnumerable<R> SelectMany<T, R, TCursor>(IEnumerable<T> source, Func<T, IEnumerable<R>> selector)
    {
        Check(source, selector, "selector");
        return new Flatten<T, R, TCursor>(source, selector);
    }

    [Replaces(Linq + "SelectMany")]
    static IEnumerable<R> SelectMany<T, P, R, TCursor>(IEnumerable<T> source, Func<T, IEnumerable<P>> parts, Func<T, P, R> combine)
    {
        Check(source, parts, "collectionSelector");
        Require(combine != null, "resultSelector");
        return new FlattenPairs<T, P, R, TCursor>(source, parts, combine);
    }

    [Replaces(Linq + "Skip")]
    static IEnumerable<T> Skip<T, TCursor>(IEnumerable<T> source, int count)
    {
        Exclude<TCursor>(Traits.Unknown | Traits.Subclassed | Traits.IndexedList | Traits.Projected | Traits.Limited, source);
        Require(source != null, "source");
        return new Skip<T, TCursor>(source, count);
    }

    [Replaces(Linq + "Take")]
    static IEnumerable<T> Take<T, TCursor>(IEnumerable<T> source, int count)
    {
        Exclude<TCursor>(Traits.Unknown | Traits.Subclassed | Traits.IndexedList, source);
        Require(source != null, "source");
        return new Take<T, TCursor>(source, count);
    }

    [Replaces(Linq + "TakeWhile")]
    static IEnumerable<T> TakeWhile<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Check(source, predicate, "predicate");
        return new While<T, TCursor>(source, predicate, skips: false);
    }

    [Replaces(Linq + "SkipWhile")]
    static IEnumerable<T> SkipWhile<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Check(source, predicate, "predicate");
        return new While<T, TCursor>(source, predicate, skips: true);
    }

    [Replaces(Linq + "Range")]
    static IEnumerable<int> Range(int start, int count)
    {
        if (count < 0 || (long)start + count - 1 > int.MaxValue) ThrowForRange(start, count);
        return new Range(start, count);
    }

    [MethodImpl(NoInlining)]
    static void ThrowForRange(int start, int count) => Enumerable.Range(start, count);
}

/// <summary>A reader over another.</summary>
abstract class Stage<T, R>(Reader<T> input) : Reader<R>
{
    protected readonly Reader<T> Input = input;
    public override void Dispose() => Input.Dispose();
}

/// <summary>One that the framework writes with <c>yield</c>, so that it passes on only the first Dispose.</summary>
abstract class LoopStage<T, R>(Reader<T> input) : Stage<T, R>(input)
{
    bool isDisposed;

    public sealed override void Dispose()
    {
        if (isDisposed) return;
        isDisposed = true;
        Input.Dispose();
    }
}

sealed class Where<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate) : Filtering<T>
{
    public override Reader<T> Open() => new Steps(Read<T, TCursor>(source, true), predicate);

    sealed class Steps(Reader<T> input, Func<T, bool> predicate) : Stage<T, T>(input)
    {
        public override T Next(out bool found)
        {
            while (true)
            {
                T item = Input.Next(out found);
                if (!found || predicate(item)) return item;
            }
        }
    }
}

sealed class WhereIndexed<T, TCursor>(IEnumerable<T> source, Func<T, int, bool> predicate) : Streaming<T>
{
    public override Reader<T> Open() => new Steps(Read<T, TCursor>(source, false), predicate);

    sealed class Steps(Reader<T> input, Func<T, int, bool> predicate) : LoopStage<T, T>(input)
    {
        int index = -1;

        public override T Next(out bool found)
        {
            while (true)
            {
                T item = Input.Next(out found);
                if (!found || predicate(item, checked(++index))) return item;
            }
        }
    }
}

sealed class Select<T, R, TCursor>(IEnumerable<T> source, Func<T, R> selector) : Projecting<R>
{
    public override Reader<R> Open() => new Steps(Read<T, TCursor>(source, true), selector);

    public sealed class Steps(Reader<T> input, Func<T, R> selector) : Stage<T, R>(input)
    {
        public override R Next(out bool found)
        {
            T item = Input.Next(out found);
            return found ? selector(item) : default;
        }
    }
}

sealed class SelectIndexed<T, R, TCursor>(IEnumerable<T> source, Func<T, int, R> selector) : Streaming<R>
{
    public override Reader<R> Open() => new Steps(Read<T, TCursor>(source, false), selector);

    sealed class Steps(Reader<T> input, Func<T, int, R> selector) : LoopStage<T, R>(input)
    {
        int index = -1;

        public override R Next(out bool found)
        {
            T item = Input.Next(out found);
            return found ? selector(item, checked(++index)) : default;
        }
    }
}

/// <summary>Goes through the parts of each element in turn.</summary>
abstract class Flattening<T, P, R>(Reader<T> input, Func<T, IEnumerable<P>> partsOf) : Stage<T, R>(input)
{
    protected T Whole;
    AnyCursor<P> parts;
    RareCursor<P> rare;
    bool hasParts;

    protected P NextPart(out bool found)
    {
        while (true)
        {
            if (hasParts)
            {
                if (found = parts.Next(ref rare, out P part)) return part;
                hasParts = false;
                parts.Dispose();
            }
            T whole = Input.Next(out found);
            if (!found) return default;
            IEnumerable<P> all = partsOf(Whole = whole);
            parts = default;
            parts.Prepare(all, false);
            hasParts = true;
        }
    }

    protected void DisposeParts() => parts.Dispose();
}

/// <summary>The framework counts and copies the parts through their own interfaces, so this is of no known kind.</summary>
sealed class Flatten<T, R, TCursor>(IEnumerable<T> source, Func<T, IEnumerable<R>> selector) : Sequence<R>
{
    public override Reader<R> Open() => new Steps(Read<T, TCursor>(source, false), selector);

    sealed class Steps(Reader<T> input, Func<T, IEnumerable<R>> selector) : Flattening<T, R, R>(input, selector)
    {
        public override R Next(out bool found) => NextPart(out found);

        // Unlike the one with a result selector, the framework's has no `finally` here.
        public override void Dispose()
        {
            DisposeParts();
            Input.Dispose();
        }
    }
}

sealed class FlattenPairs<T, P, R, TCursor>(IEnumerable<T> source, Func<T, IEnumerable<P>> parts, Func<T, P, R> combine) : Streaming<R>
{
    public override Reader<R> Open() => new Steps(Read<T, TCursor>(source, false), parts, combine);

    sealed class Steps(Reader<T> input, Func<T, IEnumerable<P>> parts, Func<T, P, R> combine) : Flattening<T, P, R>(input, parts)
    {
        bool isDisposed;

        public override R Next(out bool found)
        {
            P part = NextPart(out found);
            return found ? combine(Whole, part) : default;
        }

        public override void Dispose()
        {
            if (isDisposed) return;
            isDisposed = true;
            try { DisposeParts(); }
            finally { Input.Dispose(); }
        }
    }
}

sealed class Skip<T, TCursor>(IEnumerable<T> source, int count) : Skipping<T>
{
    public override Reader<T> Open() => new Steps(Read<T, TCursor>(source, false), count);

    sealed class Steps(Reader<T> input, int left) : Stage<T, T>(input)
    {
        public override T Next(out bool found)
        {
            for (; ; left--)
            {
                T item = Input.Next(out found);
                if (!found || left <= 0) return item;
            }
        }
    }
}

sealed class Take<T, TCursor>(IEnumerable<T> source, int count) : Limiting<T>
{
    public override Reader<T> Open() => new Steps(Read<T, TCursor>(source, false), count);

    sealed class Steps(Reader<T> input, int left) : Stage<T, T>(input)
    {
        public override T Next(out bool found)
        {
            if (left > 0)
            {
                left--;
                return Input.Next(out found);
            }
            Input.Dispose();
            found = false;
            return default;
        }
    }
}

sealed class While<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate, bool skips) : Streaming<T>
{
    public override Reader<T> Open() => new Steps(Read<T, TCursor>(source, false), predicate, skips);

    sealed class Steps(Reader<T> input, Func<T, bool> predicate, bool skips) : LoopStage<T, T>(input)
    {
        bool isPast;

        public override T Next(out bool found)
        {
            while (true)
            {
                T item = Input.Next(out found);
                if (!found || isPast) return item;
                isPast = !predicate(item);
                if (isPast == skips) return item;
                if (skips) continue;
                Dispose();
                found = false;
                return default;
            }
        }
    }
}

sealed class Range(int start, int count) : Counting<int>
{
    public override Reader<int> Open() => new Steps(start, count);

    sealed class Steps(int next, int left) : Reader<int>
    {
        public override int Next(out bool found)
        {
            found = left-- > 0;
            return next++;
        }

        public override void Dispose() { }
    }
}
