// Arrays on the stack or on a lease, and the models of the framework's methods on them. An array of a constant length
// is used up to the size, or whole.
using System;
using System.Linq;

public static class Arrays
{
    static byte[] source, target;
    static int[] shuffled;
    static string[] names;
    static string text;

    public static void Prepare(int size)
    {
        var random = new Random(1);
        source = new byte[size + 2048];
        target = new byte[size + 2048];
        shuffled = Enumerable.Range(0, size + 256).Select(_ => random.Next()).ToArray();
        names = shuffled.Select(number => "n" + number).ToArray();
        text = new string('x', size);
    }

    public static long CopyThroughBuffer(int size)
    {
        var buffer = new byte[1024];
        int count = Math.Min(size, 1024);
        Array.Copy(source, 1, buffer, 0, count);
        Array.Copy(buffer, target, count);
        return target[0];
    }

    public static long CopyOfRunTimeLength(int size)
    {
        var buffer = new int[size];
        Array.Copy(shuffled, buffer, size);
        return buffer[size - 1];
    }

    public static long CopyReferences(int size)
    {
        var buffer = new string[100];
        Array.Copy(names, buffer, Math.Min(size, 100));
        return buffer[0].Length;
    }

    public static long CopyTo(int size)
    {
        var buffer = new byte[512];
        buffer[size & 511] = 1;
        buffer.CopyTo(target, 1);
        return target[2];
    }

    public static long BlockCopy(int size)
    {
        var buffer = new int[256];
        int count = Math.Min(size, 1024);
        Buffer.BlockCopy(source, 1, buffer, 0, count);
        Buffer.BlockCopy(buffer, 0, target, 3, count);
        return buffer[0];
    }

    public static long Clear(int size)
    {
        var seen = new bool[1024];
        long count = 0;
        for (int round = 0; round < 8; round++)
        {
            seen[round] = true;
            count += seen[size & 7] ? 1 : 0;
            Array.Clear(seen, 0, Math.Min(size, 1024));
        }
        return count;
    }

    public static long Fill(int size)
    {
        var levels = new byte[1024];
        for (int round = 0; round < Math.Min(size, 30); round++) Array.Fill(levels, (byte)round);
        return levels[size & 1023];
    }

    public static long Reverse(int size)
    {
        var bytes = new byte[1024];
        bytes[0] = 1;
        for (int round = 0; round < Math.Min(size, 30); round++) Array.Reverse(bytes);
        return bytes[0];
    }

    public static long IndexOf(int size)
    {
        var bytes = new byte[1024];
        bytes[Math.Min(size, 1023)] = 1;
        long sum = 0;
        for (int round = 0; round < 8; round++) sum += Array.IndexOf(bytes, (byte)1);
        return sum;
    }

    public static long IndexOfString(int size)
    {
        var few = new[] { names[0], names[1], names[2], names[3], names[4], names[5] };
        return Array.IndexOf(few, names[size % 7]);
    }

    public static long SortOfRunTimeLength(int size)
    {
        var numbers = new int[size];
        for (int at = 0; at < size; at++) numbers[at] = shuffled[at];
        Array.Sort(numbers);
        return numbers[0];
    }

    public static long SortDescendingInput(int size)
    {
        var numbers = new int[256];
        for (int at = 0; at < 256; at++) numbers[at] = size - at;
        Array.Sort(numbers);
        return numbers[0];
    }

    public static long NewString(int size)
    {
        var letters = new char[size];
        letters[0] = 'a';
        return new string(letters).Length;
    }

    public static long EditedLetters(int size)
    {
        char[] letters = text.ToCharArray();
        letters[0] = 'y';
        return letters[size - 1];
    }

    public static long EditedLettersOfLine(int size)
    {
        char[] letters = Line.ToCharArray();
        letters[0] = 'y';
        return letters[size & 63];
    }

    static readonly string Line = new string('x', 120);

    public static long Bytes(int size)
    {
        long sum = 0;
        for (long at = 0; at < size; at++) sum += BitConverter.ToInt32(BitConverter.GetBytes(at), 1);
        return sum;
    }

    public static long Grid(int size)
    {
        var grid = new int[6, 6];
        for (int at = 0; at < size; at++) grid[at % 6, at % 5] += at;
        return grid[0, 0];
    }

    public static long LargeBuffer(int size)
    {
        var counts = new int[4096];
        for (int at = 0; at < size; at++) counts[shuffled[at] & 4095]++;
        return counts[7];
    }

    public static long BufferOfReferences(int size)
    {
        var held = new string[1024];
        for (int at = 0; at < size; at++) held[at & 1023] = names[at];
        return held[0].Length;
    }
}
