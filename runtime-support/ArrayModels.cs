// Models of the framework methods that make or use an array and do not keep it. Each handles the ordinary call itself,
// and leaves any other to the framework, on a copy.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

static unsafe class ArrayModels
{
    [Replaces("System.Array::Copy")]
    static void Copy<T>(ArrayHandle<T> source, int from, ArrayHandle<T> target, int to, int count)
    {
        if ((source.OnStack || target.OnStack) && source.Has(from, count) && target.Has(to, count))
        {
            if (from >= to) for (int i = 0; i < count; i++) target[to + i] = source[from + i];
            else for (int i = count - 1; i >= 0; i--) target[to + i] = source[from + i];
            return;
        }
        T[] copy = target.ToHeap();
        try { Array.Copy(source.ToHeap(), from, copy, to, count); }
        finally { target.Update(copy); }
    }

    [Replaces("System.Array::Copy")]
    static void Copy<T>(ArrayHandle<T> source, ArrayHandle<T> target, int count)
    {
        if (source.Has(0, count) && target.Has(0, count))
        {
            Copy(source, 0, target, 0, count);
            return;
        }
        T[] copy = target.ToHeap();
        try { Array.Copy(source.ToHeap(), copy, count); }
        finally { target.Update(copy); }
    }

    [Replaces("System.Array::CopyTo")]
    static void CopyTo<T>(ArrayHandle<T> self, ArrayHandle<T> target, int to)
    {
        if (self.Has(0, 0) && target.Has(to, self.Length))
        {
            Copy(self, 0, target, to, self.Length);
            return;
        }
        T[] copy = target.ToHeap();
        try { self.ToHeap().CopyTo(copy, to); }
        finally { target.Update(copy); }
    }

    [MethodImpl(AggressiveInlining)]
    static bool HasBytes<T>(ArrayHandle<T> array, int start, int count) =>
        typeof(T).IsPrimitive && array.Length != 0 && (ulong)(uint)start + (uint)count <= (ulong)array.Length * (uint)sizeof(T) &&
        (start | count) >= 0;

    [Replaces("System.Buffer::BlockCopy")]
    static void BlockCopy<S, T>(ArrayHandle<S> source, int from, ArrayHandle<T> target, int to, int count)
    {
        if ((source.OnStack || target.OnStack) && HasBytes(source, from, count) && HasBytes(target, to, count))
        {
            fixed (S* heapSource = source.Heap)
            fixed (T* heapTarget = target.Heap)
            {
                byte* input = (byte*)(source.OnStack ? source.Items : heapSource) + from;
                byte* output = (byte*)(target.OnStack ? target.Items : heapTarget) + to;
                if (input >= output) for (int i = 0; i < count; i++) output[i] = input[i];
                else for (int i = count - 1; i >= 0; i--) output[i] = input[i];
            }
            return;
        }
        Buffer.BlockCopy(source.ToHeap(), from, target.ToHeap(), to, count);
    }

    [Replaces("System.Array::Clear")]
    static void Clear<T>(ArrayHandle<T> array, int start, int count)
    {
        if (array.OnStack && array.Has(start, count)) for (int i = 0; i < count; i++) array.Items[start + i] = default;
        else Array.Clear(array.ToHeap(), start, count);
    }

    [Replaces("System.Array::Clear")]
    static void Clear<T>(ArrayHandle<T> array)
    {
        if (array.OnStack) array.AsSpan().Clear();
        else Array.Clear(array.Heap);
    }

    [Replaces("System.Array::Fill")]
    static void Fill<T>(ArrayHandle<T> array, T value)
    {
        if (array.OnStack) for (int i = 0; i < array.Length; i++) array.Items[i] = value;
        else Array.Fill(array.Heap, value);
    }

    [Replaces("System.Array::Reverse")]
    static void Reverse<T>(ArrayHandle<T> array)
    {
        if (!array.OnStack) Array.Reverse((Array)array.Heap);
        else
            for (T* low = array.Items, high = low + array.Length - 1; low < high; low++, high--)
            {
                T kept = *low;
                *low = *high;
                *high = kept;
            }
    }

    [Replaces("System.Array::IndexOf")]
    static int IndexOf<T>(ArrayHandle<T> array, T value)
    {
        if (!array.OnStack) return Array.IndexOf(array.Heap, value);
        for (int i = 0; i < array.Length; i++)
            if (EqualityComparer<T>.Default.Equals(array.Items[i], value)) return i;
        return -1;
    }

    // The overload for an Array compares through the IComparable that is not generic.
    [Replaces("System.Array::Sort")]
    static void Sort<TGeneric>(ArrayHandle<TGeneric> array)
    {
        if (array.OnStack) array.AsSpan().Sort();
        else Array.Sort(array.Heap);
    }

    // Equal integers cannot be told apart, so any method of sorting gives the framework's result.
    [Replaces("System.Array::Sort")]
    static void SortIntegers(ArrayHandle<int> array)
    {
        if (!array.OnStack) Array.Sort(array.Heap);
        for (int next = 1; array.OnStack && next < array.Length; next++)
        {
            int moving = array.Items[next], at = next;
            for (; at > 0 && array.Items[at - 1] > moving; at--) array.Items[at] = array.Items[at - 1];
            array.Items[at] = moving;
        }
    }

    [Replaces("System.MemoryExtensions::AsSpan"), Replaces("System.Span`1::op_Implicit"), Replaces("System.Span`1::.ctor")]
    [MethodImpl(AggressiveInlining)]
    static Span<T> AsSpan<T>(ArrayHandle<T> array) => array.AsSpan();

    [Replaces("System.ReadOnlySpan`1::op_Implicit"), Replaces("System.ReadOnlySpan`1::.ctor"), MethodImpl(AggressiveInlining)]
    static ReadOnlySpan<T> AsReadOnlySpan<T>(ArrayHandle<T> array) => array.AsReadOnlySpan();

    [Replaces("System.Span`1::.ctor"), MethodImpl(AggressiveInlining)]
    static void Construct<T>(out Span<T> self, ArrayHandle<T> array) => self = array.AsSpan();

    [Replaces("System.ReadOnlySpan`1::.ctor"), MethodImpl(AggressiveInlining)]
    static void Construct<T>(out ReadOnlySpan<T> self, ArrayHandle<T> array) => self = array.AsReadOnlySpan();

    [Replaces("System.MemoryExtensions::AsSpan"), MethodImpl(AggressiveInlining)]
    static Span<T> AsSpan<T>(ArrayHandle<T> array, int start) => array.OnStack ? array.AsSpan().Slice(start) : array.Heap.AsSpan(start);

    [Replaces("System.MemoryExtensions::AsSpan"), Replaces("System.Span`1::.ctor"), MethodImpl(AggressiveInlining)]
    static Span<T> AsSpan<T>(ArrayHandle<T> array, int start, int count) =>
        array.OnStack ? array.AsSpan().Slice(start, count) : array.Heap.AsSpan(start, count);

    [Replaces("System.String::.ctor")]
    static string NewString(ArrayHandle<char> letters) =>
        letters.OnStack ? new string(letters.Items, 0, letters.Length) : new string(letters.Heap);

    [Replaces("System.String::.ctor")]
    static string NewString(ArrayHandle<char> letters, int start, int count) =>
        letters.OnStack && letters.Has(start, count) ? new string(letters.Items, start, count) : new string(letters.ToHeap(), start, count);

    [MethodImpl(NoInlining)]
    static char[] LettersOnHeap(string text) => text.ToCharArray();

    [Replaces("System.String::ToCharArray")]
    static char[] ToCharArray(string self)
    {
        // The empty array is shared, and a long one is copied faster there.
        if (self.Length == 0 || self.Length > 128) return LettersOnHeap(self);
        var letters = new char[self.Length];
        for (int i = 0; i < letters.Length; i++) letters[i] = self[i];
        return letters;
    }

    [Replaces("System.String::Concat")]
    static string Concat(ArrayHandle<string> parts) => parts.OnStack ? string.Concat(parts.AsReadOnlySpan()) : string.Concat(parts.Heap);

    [Replaces("System.String::IndexOfAny")]
    static int IndexOfAny(string self, ArrayHandle<char> wanted) =>
        wanted.OnStack ? self.AsSpan().IndexOfAny(wanted.AsReadOnlySpan()) : self.IndexOfAny(wanted.Heap);
}
