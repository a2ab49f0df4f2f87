// What stands for the result of Split. A zeroed one stands for null.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>Up to four letters to split at. Fewer are repeated: a a a a, a b a b, or a b c c.</summary>
struct Separators
{
    public char A, B, C, D;

    [MethodImpl(AggressiveInlining)]
    public readonly bool Has(char letter) => letter == A || letter == B || letter == C || letter == D;

    /// <summary>Gives <paramref name="end"/> where there is none.</summary>
    [MethodImpl(AggressiveInlining)]
    public readonly int Find(string text, int at, int end)
    {
        ReadOnlySpan<char> rest = text.AsSpan(at, end - at);
        int found = C != A || D != B ? FindAmongMany(rest) : A == B ? rest.IndexOf(A) : rest.IndexOfAny(A, B);
        return found < 0 ? end : at + found;
    }

    readonly unsafe int FindAmongMany(ReadOnlySpan<char> text)
    {
        Separators all = this;
        return C == D ? text.IndexOfAny(A, B, C) : text.IndexOfAny(new ReadOnlySpan<char>(&all, 4));
    }

    readonly int Find_Fallback(string text, int at, int end)
    {
        if (end - at > 16 && A == B && A == C && A == D) return text.IndexOf(A, at, end - at) is >= 0 and int found ? found : end;
        char a = A, b = B, c = C, d = D;
        while (at < end && text[at] is var letter && letter != a && letter != b && letter != c && letter != d) at++;
        return at;
    }

    public readonly int CountIn(Slice text)
    {
        ReadOnlySpan<char> all = text.AsSpan();
        return all.Count(A) + (B == A ? 0 : all.Count(B)) + (C == A || C == B ? 0 : all.Count(C)) +
               (D == A || D == B || D == C ? 0 : all.Count(D));
    }

    readonly int CountIn_Fallback(Slice text)
    {
        int count = 0, end = text.Start + text.Length;
        for (int at = Find(text.Text, text.Start, end); at < end; at = Find(text.Text, at + 1, end)) count++;
        return count;
    }
}

/// <summary>Finds each piece when that is asked for, going on from the last one in either direction.</summary>
struct Pieces
{
    // Once the cursor has gone back by twice the text and this many letters, the array is made after all.
    const int FreeLetters = 4096;

    Slice source;
    string[] made;
    string word;  // The separator; or else the letters; or else, with none of those, white space.
    Separators letters;
    bool hasLetters;
    byte mapped;  // Counting a short text notes where its first pieces end, in a byte each.
    ulong ends;
    StringSplitOptions options;
    int limit, knownCount;
    uint lettersBack;

    // The cursor: how many pieces it has passed, the last of them before and after trimming, and where it goes on.
    int taken, from, start, length, next;
    int priorStart, priorLength;  // The piece before that one. The length is negative after a step back.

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
        new() { source = text, hasLetters = true, letters = new() { A = a, B = b, C = c, D = d }, limit = limit, options = options };

    /// <summary>A copy has a cursor of its own, and so may pass over the text once more.</summary>
    public static Pieces Copy(ref Pieces pieces)
    {
        if (pieces.made == null && pieces.source.Length > byte.MaxValue) pieces.Spend(pieces.source.Length / 2);
        return pieces;
    }

    public static object Reference(ref Pieces pieces) => (object)pieces.made ?? pieces.source.Text;

    [MethodImpl(AggressiveInlining)]
    public static int Count(ref Pieces pieces) =>
        pieces.made != null ? pieces.made.Length : pieces.knownCount != 0 ? pieces.knownCount : pieces.CountAll();

    [MethodImpl(AggressiveInlining)]
    public static Slice At(ref Pieces pieces, int index)
    {
        if ((uint)index >= pieces.mapped) return pieces.Seek(index);
        int from = index == 0 ? 0 : (byte)(pieces.ends >> (8 * index - 8)) + 1;
        return pieces.source.Part(from, (byte)(pieces.ends >> (8 * index)) - from);
    }

    Slice Seek(int index)
    {
        if (made == null && index != taken)
        {
            if (index == taken - 2 && (index | priorLength) >= 0) return source.Part(priorStart, priorLength);
            MoveNear(index);
        }
        if (made != null) return Slice.Of(made[index]);
        source.RequireText();
        while (taken <= index)
            if (!Advance()) throw new IndexOutOfRangeException();
        return source.Part(start, length);
    }

    // Leaves the cursor on that piece or before it. A word may overlap itself, and so is only found from the front.
    void MoveNear(int index)
    {
        source.RequireText();
        if (index < 0) throw new IndexOutOfRangeException();
        if (word == null && limit == int.MaxValue && index < knownCount && knownCount - index < index - taken)
        {
            taken = knownCount + 1;
            from = source.Length + 1;
        }
        if (index >= taken - 1) return;
        int before = from;
        if (word != null || index < taken / 2) taken = from = next = 0;
        while (index < taken - 1) Retreat();
        Spend(before - from);
    }

    void Spend(int count)
    {
        lettersBack += (uint)count;
        if (lettersBack <= 2L * source.Length + FreeLetters) return;
        var all = new string[knownCount != 0 ? knownCount : CountAll()];
        for (taken = next = 0; Advance();) all[taken - 1] = Slice.Real(source.Part(start, length));
        made = all;
        mapped = 0;
    }

    int CountAll()
    {
        source.RequireText();
        if (hasLetters && ((int)options & 1) == 0)
        {
            bool isShort = options == StringSplitOptions.None && limit == int.MaxValue && source.Length <= byte.MaxValue;
            return knownCount = isShort ? CountShort() : Math.Min(limit, letters.CountIn(source) + 1);
        }
        Pieces rest = this;
        while (rest.Advance()) { }
        return knownCount = rest.taken;
    }

    int CountShort()
    {
        string text = source.Text;
        Separators wanted = letters;
        int count = 0, offset = source.Start, size = source.Length;
        ulong found = 0;
        for (int at = 0; at <= size; at++)
        {
            if (at < size && !wanted.Has(text[offset + at])) continue;
            if (count < sizeof(ulong)) found |= (ulong)at << (8 * count);
            count++;
        }
        ends = found;
        mapped = (byte)Math.Min(count, sizeof(ulong));
        return count;
    }

    [MethodImpl(AggressiveInlining)]
    bool Advance()
    {
        while (next >= 0)
        {
            int first = next, end = taken + 1 == limit ? source.Length : FindSeparator(first);
            next = end == source.Length ? -1 : end + (word == null ? 1 : word.Length);
            if (!Accept(first, end)) continue;
            taken++;
            return true;
        }
        return false;
    }

    void Retreat()
    {
        int first = from, end;
        do
        {
            first = end = first - 1;
            while (first > 0 && !(hasLetters ? letters.Has(source.At(first - 1)) : char.IsWhiteSpace(source.At(first - 1)))) first--;
        } while (!Accept(first, end));
        next = end == source.Length ? -1 : end + 1;
        priorLength = -1;
        taken--;
    }

    /// <summary>Puts the cursor on what lies between two separators, unless the options leave that out.</summary>
    [MethodImpl(AggressiveInlining)]
    bool Accept(int first, int end)
    {
        int kept = first, size = end - first;
        if (((int)options & 2) != 0)
        {
            Slice trimmed = source.Part(first, size).Trimmed(true, true);
            kept = trimmed.Start - source.Start;
            size = trimmed.Length;
        }
        if (size == 0 && ((int)options & 1) != 0) return false;
        priorStart = start;
        priorLength = length;
        from = first;
        start = kept;
        length = size;
        return true;
    }

    /// <summary>Gives the length of the text where there is none.</summary>
    [MethodImpl(AggressiveInlining)]
    int FindSeparator(int first)
    {
        string text = source.Text;
        int at = source.Start + first, end = source.Start + source.Length;
        if (hasLetters) at = letters.Find(text, at, end);
        else if (word != null) at = text.IndexOf(word, at, end - at, StringComparison.Ordinal) is >= 0 and int found ? found : end;
        else while (at < end && !char.IsWhiteSpace(text[at])) at++;
        return at - source.Start;
    }
}
