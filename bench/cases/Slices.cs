// Substrings and splits that are only read. The size is the length of the slice, or the number of pieces.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

public static class Slices
{
    static string padded, twin, digits, real, hexadecimal, spaced;
    static object kept;
    static Dictionary<string, int> known;
    static Dictionary<string, int>[] scopes, cultureScopes;
    static HashSet<string> set;
    static readonly StringBuilder Log = new();

    public static void Prepare(int size)
    {
        twin = new string('x', size);
        padded = " " + twin + " ";
        spaced = new string(' ', size) + "x";
        digits = "n=" + size;
        real = "r=" + size + ".5";
        hexadecimal = "0x" + size.ToString("X");
        known = new() { [twin] = 1 };
        set = [twin];
        scopes = Enumerable.Range(0, 50).Select(_ => new Dictionary<string, int> { ["y"] = 1 }).ToArray();
        cultureScopes = Enumerable.Range(0, 50).Select(_ => new Dictionary<string, int>(StringComparer.InvariantCultureIgnoreCase)).ToArray();
    }

    public static long Trim(int size) => spaced.Trim().Length;
    public static long TrimOfLetters(int size) => padded.Trim(' ', 'x', '\t').Length;
    public static long Equal(int size) => padded.Trim() == twin ? 1 : 0;
    public static long EqualIgnoringCase(int size) => padded.Trim().Equals(twin, StringComparison.OrdinalIgnoreCase) ? 1 : 0;
    public static long EqualByCulture(int size) => padded.Trim().Equals(twin, StringComparison.InvariantCulture) ? 1 : 0;
    public static long Precedes(int size) => string.CompareOrdinal(padded.Trim(), twin) < 0 ? 1 : 0;
    public static long StartsWith(int size) => padded.Trim().StartsWith(twin, StringComparison.Ordinal) ? 1 : 0;
    public static long StartsWithByCulture(int size) => padded.Trim().StartsWith("x") ? 1 : 0;
    public static long IndexOf(int size) => padded.Trim().IndexOf('y') + padded.Trim().LastIndexOf('y');
    public static long Contains(int size) => padded.Trim().Contains("xy") ? 1 : 0;
    public static long ParseInteger(int size) => int.Parse(digits.Substring(2));
    public static long ParseHexadecimal(int size) => Convert.ToInt32(hexadecimal.Substring(2), 16);
    public static long ParseReal(int size) => (long)double.Parse(real.Substring(2), CultureInfo.InvariantCulture);
    public static long FailToParse(int size) => int.TryParse(padded.Substring(1), out int value) ? value : 0;
    public static long Key(int size) => known[padded.Trim()] + (set.Contains(padded.Substring(1)) ? 1 : 0);

    public static long Concat(int size)
    {
        kept = padded.Substring(1) + "," + padded.Trim();
        return size;
    }

    public static long Append(int size)
    {
        Log.Length = 0;
        return Log.Append(padded.Trim()).Length;
    }

    public static long ReadLetters(int size)
    {
        string inner = padded.Trim();
        long sum = 0;
        for (int round = 0; round < 4; round++)
            for (int at = 0; at < inner.Length; at++) sum += inner[at];
        return sum;
    }

    public static long ReadLettersOnce(int size)
    {
        long sum = 0;
        foreach (char letter in padded.Trim()) sum += letter;
        return sum;
    }

    public static long CharArray(int size)
    {
        long sum = 0;
        foreach (char letter in twin.ToCharArray()) sum += letter;
        return sum;
    }

    public static long ComparedOften(int size)
    {
        string inner = padded.Trim();
        long count = 0;
        for (int round = 0; round < 50; round++) count += inner == twin ? 1 : 0;
        return count;
    }

    public static long SearchedOften(int size)
    {
        string inner = padded.Trim();
        long count = 0;
        for (int round = 0; round < 50; round++) count += inner.StartsWith("y", StringComparison.Ordinal) ? 1 : inner.IndexOf('x');
        return count;
    }

    static long FindIn(Dictionary<string, int>[] tables)
    {
        string name = padded.Trim();
        long count = 0;
        foreach (var table in tables) count += table.ContainsKey(name) ? 1 : 0;
        return count;
    }

    public static long KeyOfManyTables(int size) => FindIn(scopes);
    public static long KeyOfManyTablesByCulture(int size) => FindIn(cultureScopes);

    public static long KeptAfterTest(int size)
    {
        string inner = padded.Trim();
        if (inner.Length > 0) kept = inner;
        return size;
    }
}

public static class Splits
{
    static string row, words, wide;
    static object kept;

    public static void Prepare(int size)
    {
        row = string.Join(",", Enumerable.Range(0, size));
        words = string.Join(" :: ", Enumerable.Range(0, size));
        wide = new string('x', size) + "," + new string('y', size) + ",z";
    }

    static long Lengths(string[] pieces)
    {
        long sum = 0;
        foreach (string piece in pieces) sum += piece.Length;
        return sum;
    }

    public static long InOrder(int size) => Lengths(row.Split(','));
    public static long WithoutEmpty(int size) => Lengths(row.Split(new[] { ',', ';' }, StringSplitOptions.RemoveEmptyEntries));
    public static long AtWord(int size) => Lengths(words.Split(new[] { " :: " }, StringSplitOptions.None));
    public static long AtWhiteSpace(int size) => Lengths(words.Split((char[])null));
    public static long LongPieces(int size) => Lengths(wide.Split(','));
    public static long LongPiecesAtFourLetters(int size) => Lengths(wide.Split(',', ';', ':', '|'));
    public static long LongPiecesAtWhiteSpace(int size) => Lengths(wide.Split((char[])null));
    public static long First(int size) => row.Split(',')[0].Length;
    public static long Last(int size) => wide.Split(',').Last().Length;
    public static long Count(int size) => row.Split(',').Length;

    public static long Parsed(int size)
    {
        long sum = 0;
        foreach (string piece in row.Split(',')) sum += int.Parse(piece);
        return sum;
    }

    public static long AllKept(int size)
    {
        foreach (string piece in row.Split(',')) kept = piece;
        return size;
    }

    public static long Backwards(int size)
    {
        string[] pieces = row.Split(',');
        long sum = 0;
        for (int at = pieces.Length - 1; at >= 0; at--) sum += pieces[at].Length;
        return sum;
    }

    public static long Scattered(int size)
    {
        string[] pieces = row.Split(',');
        long sum = 0;
        for (int at = 0; at < pieces.Length; at++) sum += pieces[at * 7919 % pieces.Length].Length;
        return sum;
    }

    public static long Pairs(int size)
    {
        string[] pieces = row.Split(',');
        long count = 0;
        for (int first = 0; first < Math.Min(pieces.Length, 30); first++)
            for (int second = first + 1; second < pieces.Length; second++)
                if (pieces[first] == pieces[second]) count++;
        return count;
    }

    public static long OnePieceOften(int size)
    {
        string[] pieces = wide.Split(',');
        long sum = 0;
        for (int round = 0; round < size; round++) sum += pieces[0].Length + pieces[2].Length;
        return sum;
    }

    public static long LongPiecesOutOfOrder(int size)
    {
        string[] pieces = wide.Split(',');
        return pieces[2].Length + pieces[0].Length + pieces[2].Length + pieces[1].Length + pieces[0].Length;
    }

    public static long ManyPasses(int size)
    {
        string[] pieces = row.Split(',');
        long sum = 0;
        for (int round = 0; round < 20; round++) sum += Lengths(pieces);
        return sum;
    }
}
