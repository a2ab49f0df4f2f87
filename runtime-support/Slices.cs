// What stands for a string, or an array, that was cut from a string and is only read. A zeroed one stands for null.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

struct Slice
{
    public string Text;
    public int Start, Length;

    [MethodImpl(AggressiveInlining)]
    public static Slice Of(string text) => new() { Text = text, Length = text == null ? 0 : text.Length };

    [MethodImpl(AggressiveInlining)]
    public static object Reference(Slice slice) => slice.Text;

    /// <summary>The string that it stands for, on which an unusual call gives the framework's result or exception.</summary>
    public static string Real(Slice slice) => slice.Text?.Substring(slice.Start, slice.Length);

    /// <summary>The same string for every use of a variable.</summary>
    public static string Keep(ref Slice variable) => (variable = Of(Real(variable))).Text;

    /// <summary>A call that cuts nothing off gives back its receiver.</summary>
    public static string KeepPart(Slice part, ref Slice whole) => part.Length == whole.Length ? Keep(ref whole) : Real(part);

    [MethodImpl(AggressiveInlining)]
    public readonly void RequireText() => _ = Text.Length;

    [MethodImpl(AggressiveInlining)]
    public readonly bool Has(int start, int count) => Text != null && (ulong)(uint)start + (uint)count <= (uint)Length;

    [MethodImpl(AggressiveInlining)]
    public readonly Slice Part(int start, int count) => new() { Text = Text, Start = Start + start, Length = count };

    [MethodImpl(AggressiveInlining)]
    public readonly char At(int index) => Text[Start + index];

    [MethodImpl(AggressiveInlining)]
    public readonly ReadOnlySpan<char> AsSpan() => Text.AsSpan(Start, Length);

    /// <summary>From a result of searching the whole text.</summary>
    [MethodImpl(AggressiveInlining)]
    public readonly int Found(int position) => position < 0 ? -1 : position - Start;

    public readonly Slice Trimmed(bool front, bool back)
    {
        RequireText();
        int first = 0, end = Length;
        while (front && first < end && char.IsWhiteSpace(At(first))) first++;
        while (back && first < end && char.IsWhiteSpace(At(end - 1))) end--;
        return Part(first, end - first);
    }

    public readonly Slice Trimmed(bool front, bool back, char unwanted)
    {
        RequireText();
        int first = 0, end = Length;
        while (front && first < end && At(first) == unwanted) first++;
        while (back && first < end && At(end - 1) == unwanted) end--;
        return Part(first, end - first);
    }

    public readonly Slice Trimmed(bool front, bool back, char[] unwanted)
    {
        if (unwanted == null || unwanted.Length == 0) return Trimmed(front, back);
        RequireText();
        int first = 0, end = Length;
        while (front && first < end && IsAmong(At(first), unwanted)) first++;
        while (back && first < end && IsAmong(At(end - 1), unwanted)) end--;
        return Part(first, end - first);
    }

    static bool IsAmong(char letter, char[] letters)
    {
        foreach (char each in letters)
            if (each == letter) return true;
        return false;
    }
}

/// <summary>The result of ToCharArray.</summary>
struct Letters
{
    public string Text;

    [MethodImpl(AggressiveInlining)]
    public static object Reference(Letters letters) => letters.Text;

    [MethodImpl(AggressiveInlining)]
    public static int Count(Letters letters) => letters.Text.Length;

    [MethodImpl(AggressiveInlining)]
    public static char At(Letters letters, int index) => letters.Text[index];
}

/// <summary>The result of Split: it finds each piece when that is asked for, going on from the last one.</summary>
struct Pieces
{
    // Going back starts from the front again. After so many passes over the text, the array is made after all.
    const int MaxPasses = 16;

    Slice source;
    string[] made;
    string word;               // The separator; or else the letters; or else, with none of those, white space.
    char first, second, third, fourth;
    bool hasLetters;
    StringSplitOptions options;
    int limit, knownCount, passes;
    int mapped;                // Counting a short text notes where its first pieces end, in a byte each.
    ulong ends;
    int taken, next, start, length;  // How many pieces the cursor has passed, where it goes on, and the last of them.

    static class Runtime
    {
        public static readonly bool TrimsEntries = Environment.Version.Major >= 5;
    }

    public static Pieces Of(string[] made) => new() { made = made };

    /// <summary>Whether this type can do the job.</summary>
    [MethodImpl(AggressiveInlining)]
    public static bool Splits(Slice text, int limit, StringSplitOptions options) =>
        text.Text != null &&
        (options == StringSplitOptions.None ? limit > 0 : limit == int.MaxValue && ((int)options == 1 || IsTrimming(options)));

    static bool IsTrimming(StringSplitOptions options) => (int)options is 2 or 3 && Runtime.TrimsEntries;

    [MethodImpl(AggressiveInlining)]
    public static Pieces AtWord(Slice text, string word, int limit, StringSplitOptions options) =>
        new() { source = text, word = word, limit = limit, options = options };

    [MethodImpl(AggressiveInlining)]
    public static Pieces AtLetters(Slice text, char a, char b, char c, char d, int limit, StringSplitOptions options) =>
        new() { source = text, hasLetters = true, first = a, second = b, third = c, fourth = d, limit = limit, options = options };

    /// <summary>A copy has a cursor of its own, and so may pass over the text once more.</summary>
    public static Pieces Copy(ref Pieces pieces)
    {
        if (pieces.made == null && pieces.source.Length > byte.MaxValue) pieces.Rewind();
        return pieces;
    }

    public static object Reference(ref Pieces pieces) => (object)pieces.made ?? pieces.source.Text;

    [MethodImpl(AggressiveInlining)]
    public static int Count(ref Pieces pieces) =>
        pieces.made != null ? pieces.made.Length : pieces.knownCount != 0 ? pieces.knownCount : pieces.CountAll();

    [MethodImpl(AggressiveInlining)]
    public static Slice At(ref Pieces pieces, int index)
    {
        if ((uint)index >= (uint)pieces.mapped) return Seek(ref pieces, index);
        int from = index == 0 ? 0 : (byte)(pieces.ends >> (8 * index - 8)) + 1;
        return pieces.source.Part(from, (byte)(pieces.ends >> (8 * index)) - from);
    }

    static Slice Seek(ref Pieces pieces, int index)
    {
        if (pieces.made == null && index < pieces.taken - 1) pieces.Rewind();
        if (pieces.made != null) return Slice.Of(pieces.made[index]);
        pieces.source.RequireText();
        while (pieces.taken <= index)
            if (!pieces.Advance()) throw new IndexOutOfRangeException();
        return index >= 0 ? pieces.source.Part(pieces.start, pieces.length) : throw new IndexOutOfRangeException();
    }

    int CountAll()
    {
        source.RequireText();
        if (hasLetters && options == StringSplitOptions.None && limit == int.MaxValue && source.Length <= byte.MaxValue) return CountShort();
        Pieces rest = this;
        while (rest.Advance()) { }
        return knownCount = rest.taken;
    }

    int CountShort()
    {
        string text = source.Text;
        char a = first, b = second, c = third, d = fourth;
        int count = 0, offset = source.Start, size = source.Length;
        ulong found = 0;
        for (int at = 0; at <= size; at++)
        {
            if (at < size && text[offset + at] is var letter && letter != a && letter != b && letter != c && letter != d) continue;
            if (count < sizeof(ulong)) found |= (ulong)at << (8 * count);
            count++;
        }
        ends = found;
        mapped = Math.Min(count, sizeof(ulong));
        return knownCount = count;
    }

    void Rewind()
    {
        taken = next = 0;
        if (++passes <= MaxPasses) return;
        var all = new string[CountAll()];
        while (Advance()) all[taken - 1] = Slice.Real(source.Part(start, length));
        made = all;
        mapped = 0;
    }

    bool Advance()
    {
        while (next >= 0)
        {
            int from = next, end = taken + 1 == limit ? -1 : FindSeparator(from);
            next = end < 0 ? -1 : end + (word == null ? 1 : word.Length);
            Slice piece = source.Part(from, (end < 0 ? source.Length : end) - from);
            if (((int)options & 2) != 0) piece = piece.Trimmed(true, true);
            if (piece.Length == 0 && ((int)options & 1) != 0) continue;
            start = piece.Start - source.Start;
            length = piece.Length;
            taken++;
            return true;
        }
        return false;
    }

    [MethodImpl(AggressiveInlining)]
    int FindSeparator(int from)
    {
        string text = source.Text;
        int at = source.Start + from, end = source.Start + source.Length;
        if (word != null) return source.Found(text.IndexOf(word, at, end - at, StringComparison.Ordinal));
        if (!hasLetters)
        {
            while (at < end && !char.IsWhiteSpace(text[at])) at++;
        }
        else if (end - at > 16 && first == second && first == third && first == fourth)
        {
            return source.Found(text.IndexOf(first, at, end - at));
        }
        else
        {
            while (at < end && text[at] is var c && c != first && c != second && c != third && c != fourth) at++;
        }
        return at < end ? at - source.Start : -1;
    }
}
