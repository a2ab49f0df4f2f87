// The arguments of a call of Split, and how its pieces are found. All positions are those of the whole string.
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
    public readonly unsafe int Search(string text, int at, int end)
    {
        ReadOnlySpan<char> rest = text.AsSpan(at, end - at);
        Separators all = this;
        int found = C == A && D == B ? (A == B ? rest.IndexOf(A) : rest.IndexOfAny(A, B))
                  : C == D ? rest.IndexOfAny(A, B, C) : rest.IndexOfAny(new ReadOnlySpan<char>(&all, 4));
        return found < 0 ? end : at + found;
    }

    readonly int Search_Fallback(string text, int at, int end)
    {
        char a = A, b = B, c = C, d = D;
        if (a == b && a == c && a == d) return text.IndexOf(a, at, end - at) is >= 0 and int found ? found : end;
        while (at < end && text[at] is var letter && letter != a && letter != b && letter != c && letter != d) at++;
        return at;
    }

    /// <summary>Negative where the target has no fast way to count them.</summary>
    public readonly int CountIn(string text, int at, int end)
    {
        ReadOnlySpan<char> all = text.AsSpan(at, end - at);
        return all.Count(A) + (B == A ? 0 : all.Count(B)) + (C == A || C == B ? 0 : all.Count(C)) +
               (D == A || D == B || D == C ? 0 : all.Count(D));
    }

    readonly int CountIn_Fallback(string text, int at, int end) => -1;
}

struct Split
{
    // Most pieces are short, and a vectorised search takes as long to start as it takes to look at this many letters.
    const int LettersTriedSingly = 8;
    const int RemovesEmpty = 1, Trims = 2;

    public Slice Source;
    public string[] Made;  // The framework's own result, where this type cannot do the job. `Source` is then null.
    string word;  // The separator; or else the letters; or else, with none of those, white space.
    Separators letters;
    int limit;
    byte options;
    bool hasLetters;

    static class Runtime
    {
        public static readonly bool TrimsEntries = Environment.Version.Major >= 5;
    }

    /// <summary>Whether this type can do the job.</summary>
    [MethodImpl(AggressiveInlining)]
    public static bool Handles(Slice text, int limit, StringSplitOptions options) =>
        text.Text != null &&
        (options == StringSplitOptions.None ? limit > 0 : limit == int.MaxValue && ((int)options == RemovesEmpty || IsTrimming(options)));

    static bool IsTrimming(StringSplitOptions options) => (int)options is Trims or (Trims | RemovesEmpty) && Runtime.TrimsEntries;

    [MethodImpl(AggressiveInlining)]
    public static Split Of(string[] made) => new() { Made = made };

    [MethodImpl(AggressiveInlining)]
    public static Split AtWord(Slice text, string word, int limit, StringSplitOptions options) =>
        new() { Source = text, word = word, limit = limit, options = (byte)options };

    [MethodImpl(AggressiveInlining)]
    public static Split AtLetters(Slice text, char a, char b, char c, char d, int limit, StringSplitOptions options) =>
        new() { Source = text, hasLetters = true, letters = new() { A = a, B = b, C = c, D = d }, limit = limit, options = (byte)options };

    /// <summary>Copying the struct as a whole would wait for the narrow stores that have just made it.</summary>
    [MethodImpl(AggressiveInlining)]
    public void Set(Split other)
    {
        Source.Text = other.Source.Text;
        Source.Start = other.Source.Start;
        Source.Length = other.Source.Length;
        Made = other.Made;
        word = other.word;
        letters.A = other.letters.A;
        letters.B = other.letters.B;
        letters.C = other.letters.C;
        letters.D = other.letters.D;
        limit = other.limit;
        options = other.options;
        hasLetters = other.hasLetters;
    }

    public readonly int End
    {
        [MethodImpl(AggressiveInlining)] get => Source.Start + Source.Length;
    }

    /// <summary>Where the piece that starts at <paramref name="at"/>, and follows so many others, ends.</summary>
    [MethodImpl(AggressiveInlining)]
    public readonly int FindEnd(int at, int earlierPieces)
    {
        int end = End;
        if (earlierPieces + 1 == limit) return end;
        if (!hasLetters) return word != null ? FindWord(at, end) : FindWhiteSpace(at, end);
        string text = Source.Text;
        for (int near = end - at > LettersTriedSingly ? at + LettersTriedSingly : end; at < near; at++)
            if (letters.Has(text[at])) return at;
        return at == end ? end : letters.Search(text, at, end);
    }

    readonly int FindWord(int at, int end)
    {
        string text = Source.Text, wanted = word;
        int last = end - wanted.Length;
        for (int near = last - at > LettersTriedSingly ? at + LettersTriedSingly : last; at <= near; at++)
        {
            int same = 0;
            while (same < wanted.Length && text[at + same] == wanted[same]) same++;
            if (same == wanted.Length) return at;
        }
        return at <= last && text.IndexOf(wanted, at, end - at, StringComparison.Ordinal) is >= 0 and int found ? found : end;
    }

    readonly int FindWhiteSpace(int at, int end)
    {
        string text = Source.Text;
        while (at < end && !Slice.IsWhiteSpace(text[at])) at++;
        return at;
    }

    /// <summary>Where the next piece starts; past <see cref="End"/> after the last one.</summary>
    [MethodImpl(AggressiveInlining)]
    public readonly int After(int stop) => stop + (word == null || stop == End ? 1 : word.Length);

    /// <summary>The start in the low half and the length in the high half; negative for a piece that is left out.</summary>
    [MethodImpl(AggressiveInlining)]
    public readonly long Piece(int at, int stop)
    {
        if ((options & Trims) != 0) return TrimmedPiece(at, stop);
        return at == stop && options != 0 ? -1 : (long)(stop - at) << 32 | (uint)at;
    }

    readonly long TrimmedPiece(int at, int stop)
    {
        string text = Source.Text;
        while (at < stop && Slice.IsWhiteSpace(text[at])) at++;
        while (at < stop && Slice.IsWhiteSpace(text[stop - 1])) stop--;
        return at == stop && (options & RemovesEmpty) != 0 ? -1 : (long)(stop - at) << 32 | (uint)at;
    }

    /// <summary>The number of all pieces, where <paramref name="count"/> of them lie before <paramref name="at"/>.</summary>
    public readonly int CountFrom(int at, int count)
    {
        int end = End;
        if (hasLetters && (options & RemovesEmpty) == 0 && letters.CountIn(Source.Text, at, end) is >= 0 and int separators)
            return Math.Min(limit, count + separators + 1);
        while (at <= end)
        {
            int stop = FindEnd(at, count);
            if (Piece(at, stop) >= 0) count++;
            at = After(stop);
        }
        return count;
    }
}
