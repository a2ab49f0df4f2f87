using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>A <c>T[]</c> that is on the stack, on the heap, or null.</summary>
unsafe struct ArrayHandle<T>
{
    public T[] Heap;
    public T* Items;
    int length;

    [MethodImpl(AggressiveInlining)]
    public static ArrayHandle<T> Of(Handle handle)
    {
        object heap = handle.Heap;
        return new() { Heap = *(T[]*)&heap, Items = (T*)handle.Address, length = handle.Length };
    }

    public bool OnStack => Items != null;

    /// <summary>Zero for null.</summary>
    public int Length => Heap != null ? Heap.Length : length;

    public T this[int index]
    {
        [MethodImpl(AggressiveInlining)] get => OnStack ? Items[index] : Heap[index];
        [MethodImpl(AggressiveInlining)]
        set
        {
            if (OnStack) Items[index] = value;
            else Heap[index] = value;
        }
    }

    /// <summary>Whether the range exists, in an array of exactly this type.</summary>
    [MethodImpl(AggressiveInlining)]
    public bool Has(int start, int count) =>
        (OnStack || (Heap != null && Heap.GetType() == typeof(T[]))) && (ulong)(uint)start + (uint)count <= (uint)Length;

    /// <summary>For the framework to deal with an unusual call, or to throw its own exception.</summary>
    public T[] ToHeap()
    {
        if (!OnStack) return Heap;
        var copy = new T[length];
        for (int index = 0; index < copy.Length; index++) copy[index] = Items[index];
        return copy;
    }

    /// <summary>Takes back what <see cref="ToHeap"/> gave.</summary>
    public void Update(T[] copy)
    {
        for (int index = 0; OnStack && index < length; index++) Items[index] = copy[index];
    }

    [MethodImpl(AggressiveInlining)]
    public Span<T> AsSpan() => OnStack ? MemoryMarshal.CreateSpan(ref *Items, length) : Heap;

    [MethodImpl(AggressiveInlining)]
    public ReadOnlySpan<T> AsReadOnlySpan() => OnStack ? MemoryMarshal.CreateReadOnlySpan(ref *Items, length) : Heap;
}
