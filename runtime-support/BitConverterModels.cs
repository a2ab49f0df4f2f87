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

    [Replaces("System.BitConverter::ToInt16"), Replaces("System.BitConverter::ToUInt16")]
    [Replaces("System.BitConverter::ToInt32"), Replaces("System.BitConverter::ToUInt32")]
    [Replaces("System.BitConverter::ToInt64"), Replaces("System.BitConverter::ToUInt64")]
    [Replaces("System.BitConverter::ToSingle"), Replaces("System.BitConverter::ToDouble")]
    static T To<T>(ArrayHandle<byte> bytes, int start)
    {
        if (!bytes.OnStack || !bytes.Has(start, sizeof(T))) return FromHeap<T>(bytes.ToHeap(), start);
        T value = default;
        for (int i = 0; i < sizeof(T); i++) ((byte*)&value)[i] = bytes.Items[start + i];
        return value;
    }

    // Methods of one width check their arguments alike.
    static T FromHeap<T>(byte[] bytes, int start)
    {
        long bits = 0;
        if (sizeof(T) == sizeof(short)) *(short*)&bits = BitConverter.ToInt16(bytes, start);
        else if (sizeof(T) == sizeof(int)) *(int*)&bits = BitConverter.ToInt32(bytes, start);
        else bits = BitConverter.ToInt64(bytes, start);
        return *(T*)&bits;
    }
}
