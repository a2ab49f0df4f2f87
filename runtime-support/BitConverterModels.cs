using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

static unsafe class BitConverterModels
{
    [MethodImpl(AggressiveInlining)]
    static void Write<T>(ref byte first, T value)
    {
        fixed (byte* bytes = &first) *(T*)bytes = value;
    }

    [Replaces("System.BitConverter::GetBytes")]
    static byte[] GetBytes(bool value) => [value ? (byte)1 : (byte)0];

    // The rewriter knows the size of a primitive type, so this array has a constant length.
    [Replaces("System.BitConverter::GetBytes")]
    static byte[] GetBytes<T>(T value)
    {
        var bytes = new byte[sizeof(T)];
        Write(ref bytes[0], value);
        return bytes;
    }

    [MethodImpl(AggressiveInlining)]
    static bool TryRead<T>(ArrayHandle<byte> bytes, int start, out T value)
    {
        T read = default;
        bool isOrdinary = bytes.OnStack && bytes.Has(start, sizeof(T));
        for (int i = 0; isOrdinary && i < sizeof(T); i++) ((byte*)&read)[i] = bytes.Items[start + i];
        value = read;
        return isOrdinary;
    }

    [Replaces("System.BitConverter::ToInt16")]
    static short ToInt16(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out short value) ? value : BitConverter.ToInt16(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToUInt16")]
    static ushort ToUInt16(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out ushort value) ? value : BitConverter.ToUInt16(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToInt32")]
    static int ToInt32(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out int value) ? value : BitConverter.ToInt32(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToUInt32")]
    static uint ToUInt32(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out uint value) ? value : BitConverter.ToUInt32(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToInt64")]
    static long ToInt64(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out long value) ? value : BitConverter.ToInt64(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToUInt64")]
    static ulong ToUInt64(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out ulong value) ? value : BitConverter.ToUInt64(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToSingle")]
    static float ToSingle(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out float value) ? value : BitConverter.ToSingle(bytes.ToHeap(), start);

    [Replaces("System.BitConverter::ToDouble")]
    static double ToDouble(ArrayHandle<byte> bytes, int start) =>
        TryRead(bytes, start, out double value) ? value : BitConverter.ToDouble(bytes.ToHeap(), start);
}
