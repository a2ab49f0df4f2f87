// The LINQ operators that give a result.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using static Unheap.Generated.Intrinsics;
using static Unheap.Generated.LinqOperators;

namespace Unheap.Generated;

static class LinqResults
{
    const string Linq = "System.Linq.Enumerable::";

    // What lets the framework take a short cut through the whole of a sequence.
    const Traits ShortCuts = Traits.Unknown | Traits.Bare | Traits.Unguarded;

    // Searches

    static T Find<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate, bool wanted, out bool found)
    {
        Exclude<TCursor>(Traits.Unguarded, source, predicate);
        Check(source, predicate, "predicate");
        Reader<T> reader = Read<T, TCursor>(source, false);
        try
        {
            while (true)
            {
                T item = reader.Next(out found);
                if (!found) return default;
                if (predicate(item) == wanted) return item;
            }
        }
        finally { reader.Dispose(); }
    }

    static T Head<T, TCursor>(IEnumerable<T> source, out bool found)
    {
        Exclude<TCursor>(ShortCuts | Traits.ProjectedSlice, source);
        Reader<T> reader = Open<T, TCursor>(source);
        try
        {
            T item = reader.Next(out found);
            return found ? item : default;
        }
        finally { reader.Dispose(); }
    }

    static Reader<T> Open<T, TCursor>(IEnumerable<T> source)
    {
        Require(source != null, "source");
        return Read<T, TCursor>(source, false);
    }

    [MethodImpl(NoInlining)]
    static void ThrowNoElements() => Enumerable.First(new int[0]);

    [MethodImpl(NoInlining)]
    static void ThrowNoMatch() => Enumerable.First(new string[0], new Func<string, bool>(string.IsNullOrEmpty));

    static T Existing<T>(T item, bool found)
    {
        if (!found) ThrowNoElements();
        return item;
    }

    [Replaces(Linq + "Any")]
    static bool Any<T, TCursor>(IEnumerable<T> source)
    {
        Exclude<TCursor>(Traits.Indexed | Traits.IndexedList, source);
        Head<T, TCursor>(source, out bool found);
        return found;
    }

    [Replaces(Linq + "Any")]
    static bool Any<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Find<T, TCursor>(source, predicate, true, out bool found);
        return found;
    }

    [Replaces(Linq + "All")]
    static bool All<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Find<T, TCursor>(source, predicate, false, out bool found);
        return !found;
    }

    [Replaces(Linq + "First")]
    static T First<T>(IOrderedEnumerable<T> source) => Existing(LinqOrdering.Least(source, out bool found), found);

    [Replaces(Linq + "FirstOrDefault")]
    static T FirstOrDefault<T>(IOrderedEnumerable<T> source)
    {
        T least = LinqOrdering.Least(source, out bool found);
        return found ? least : default;
    }

    [Replaces(Linq + "First")]
    static T First<T, TCursor>(IEnumerable<T> source) => Existing(Head<T, TCursor>(source, out bool found), found);

    [Replaces(Linq + "FirstOrDefault")]
    static T FirstOrDefault<T, TCursor>(IEnumerable<T> source) => Head<T, TCursor>(source, out _);

    [Replaces(Linq + "First")]
    static T First<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        T item = FindFirst<T, TCursor>(source, predicate, out bool found);
        if (!found) ThrowNoMatch();
        return item;
    }

    [Replaces(Linq + "FirstOrDefault")]
    static T FirstOrDefault<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate) => FindFirst<T, TCursor>(source, predicate, out _);

    // Mono and .NET Core 3 filter an ordered sequence before they look for its least element.
    static T FindFirst<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate, out bool found)
    {
        Exclude<TCursor>(Traits.Unknown, source);
        return Find<T, TCursor>(source, predicate, true, out found);
    }

    // Counts and folds

    [Replaces(Linq + "Count")]
    static int Count<T, TCursor>(IEnumerable<T> source)
    {
        Exclude<TCursor>(ShortCuts, source);
        // Over a slice, some runtimes count without calling the selector.
        Exclude<TCursor>(Traits.Indexed | Traits.IndexedList | Traits.ProjectedSlice, source);
        Reader<T> reader = Open<T, TCursor>(source);
        try
        {
            for (int count = 0; ; count = checked(count + 1))
            {
                reader.Next(out bool found);
                if (!found) return count;
            }
        }
        finally { reader.Dispose(); }
    }

    [Replaces(Linq + "Count")]
    static int Count<T, TCursor>(IEnumerable<T> source, Func<T, bool> predicate)
    {
        Exclude<TCursor>(Traits.Unguarded, source, predicate);
        Check(source, predicate, "predicate");
        Reader<T> reader = Read<T, TCursor>(source, false);
        try
        {
            for (int count = 0; ;)
            {
                T item = reader.Next(out bool found);
                if (!found) return count;
                if (predicate(item)) count = checked(count + 1);
            }
        }
        finally { reader.Dispose(); }
    }

    static A Fold<T, A>(Reader<T> reader, A total, Func<A, T, A> step)
    {
        while (true)
        {
            T item = reader.Next(out bool found);
            if (!found) return total;
            total = step(total, item);
        }
    }

    [Replaces(Linq + "Aggregate")]
    static A Aggregate<T, A, TCursor>(IEnumerable<T> source, A seed, Func<A, T, A> step)
    {
        Exclude<TCursor>(Traits.Unguarded, source, step);
        Check(source, step, "func");
        Reader<T> reader = Read<T, TCursor>(source, false);
        try { return Fold(reader, seed, step); }
        finally { reader.Dispose(); }
    }

    [Replaces(Linq + "Aggregate")]
    static T Aggregate<T, TCursor>(IEnumerable<T> source, Func<T, T, T> step)
    {
        Exclude<TCursor>(Traits.Unguarded, source, step);
        Check(source, step, "func");
        Reader<T> reader = Read<T, TCursor>(source, false);
        try { return Fold(reader, Existing(reader.Next(out bool found), found), step); }
        finally { reader.Dispose(); }
    }

    // Sums and extremes. The rewriter binds a TArithmetic to the struct of Arithmetic.cs that is for the number type.

    static Reader<N> Numbers<N, TCursor>(IEnumerable<N> source)
    {
        Exclude<TCursor>(Traits.Bare, source);
        return Open<N, TCursor>(source);
    }

    static Reader<N> Numbers<T, N, TCursor>(IEnumerable<T> source, Func<T, N> selector)
    {
        Check(source, selector, "selector");
        return new Select<T, N, TCursor>.Steps(Read<T, TCursor>(source, false), selector);
    }

    static N Total<N, TArithmetic>(Reader<N> reader) where TArithmetic : struct, ISum<N>
    {
        TArithmetic sum = default;
        try
        {
            while (true)
            {
                N number = reader.Next(out bool found);
                if (!found) return sum.Result();
                sum.Add(number);
            }
        }
        finally { reader.Dispose(); }
    }

    static N Extreme<N>(Reader<N> reader, int sign) where N : struct, IComparable<N>
    {
        try
        {
            for (N best = Existing(reader.Next(out bool found), found); ;)
            {
                N number = reader.Next(out found);
                if (!found) return best;
                if (number.CompareTo(best) * sign > 0) best = number;
            }
        }
        finally { reader.Dispose(); }
    }

    [Replaces(Linq + "Sum")]
    static N Sum<N, TCursor, TArithmetic>(IEnumerable<N> source) where TArithmetic : struct, ISum<N> =>
        Total<N, TArithmetic>(Numbers<N, TCursor>(source));

    [Replaces(Linq + "Sum")]
    static N Sum<T, N, TCursor, TArithmetic>(IEnumerable<T> source, Func<T, N> selector) where TArithmetic : struct, ISum<N> =>
        Total<N, TArithmetic>(Numbers<T, N, TCursor>(source, selector));

    [Replaces(Linq + "Max")]
    static TNumber Max<TNumber, TCursor>(IEnumerable<TNumber> source) where TNumber : struct, IComparable<TNumber> =>
        Extreme(Numbers<TNumber, TCursor>(source), 1);

    [Replaces(Linq + "Max")]
    static TNumber Max<T, TNumber, TCursor>(IEnumerable<T> source, Func<T, TNumber> selector) where TNumber : struct, IComparable<TNumber> =>
        Extreme(Numbers<T, TNumber, TCursor>(source, selector), 1);

    // Not for floats: at a NaN, some runtimes stop and others go on.
    [Replaces(Linq + "Min")]
    static TInteger Min<TInteger, TCursor>(IEnumerable<TInteger> source) where TInteger : struct, IComparable<TInteger> =>
        Extreme(Numbers<TInteger, TCursor>(source), -1);

    [Replaces(Linq + "Min")]
    static TInteger Min<T, TInteger, TCursor>(IEnumerable<T> source, Func<T, TInteger> selector) where TInteger : struct, IComparable<TInteger> =>
        Extreme(Numbers<T, TInteger, TCursor>(source, selector), -1);

    static T ExtremeBy<T, K, TCursor>(IEnumerable<T> source, Func<T, K> keyOf, int sign) where K : struct, IComparable<K>
    {
        Check(source, keyOf, "keySelector");
        Reader<T> reader = Read<T, TCursor>(source, false);
        try
        {
            T best = reader.Next(out bool found);
            if (!found) return Existing(default(T), IsNullable<T>());
            for (K bestKey = keyOf(best); ;)
            {
                T item = reader.Next(out found);
                if (!found) return best;
                K key = keyOf(item);
                if (key.CompareTo(bestKey) * sign <= 0) continue;
                best = item;
                bestKey = key;
            }
        }
        finally { reader.Dispose(); }
    }

    [MethodImpl(NoInlining)]
    static bool IsNullable<T>() => default(T) is null;

    [Replaces(Linq + "MaxBy")]
    static T MaxBy<T, TNumber, TCursor>(IEnumerable<T> source, Func<T, TNumber> keyOf) where TNumber : struct, IComparable<TNumber> =>
        ExtremeBy<T, TNumber, TCursor>(source, keyOf, 1);

    [Replaces(Linq + "MinBy")]
    static T MinBy<T, TNumber, TCursor>(IEnumerable<T> source, Func<T, TNumber> keyOf) where TNumber : struct, IComparable<TNumber> =>
        ExtremeBy<T, TNumber, TCursor>(source, keyOf, -1);

    // Collections

    static Gathered<T> Gather<T, TCursor>(IEnumerable<T> source)
    {
        Exclude<TCursor>(ShortCuts, source);
        Reader<T> reader = Open<T, TCursor>(source);
        var items = Gathered<T>.Start();
        try
        {
            while (true)
            {
                T item = reader.Next(out bool found);
                if (!found) return items;
                items.Add(item);
            }
        }
        finally { reader.Dispose(); }
    }

    [Replaces(Linq + "ToArray")]
    static T[] ToArray<T, TCursor>(IEnumerable<T> source) => Gather<T, TCursor>(source).ToArray();

    [Replaces(Linq + "ToList")]
    static List<T> ToList<T, TCursor>(IEnumerable<T> source)
    {
        Exclude<TCursor>(Traits.ShowsCapacity, source);
        return Gather<T, TCursor>(source).ToList();
    }
}
