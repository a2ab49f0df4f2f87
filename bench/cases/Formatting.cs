// Formatting, concatenation and text that grows. The size is the length of a part, or the number of parts.
using System;
using System.Text;

public static class Formatting
{
    static string text;
    static object kept;
    static int once;
    static readonly StringBuilder Log = new();

    public static void Prepare(int size) => (text, once) = (new string('x', size), 1);

    static long Keep(string result)
    {
        kept = result;
        return result.Length;
    }

    public static long Format(int size) => Keep(string.Format("{0} x {1,6}", text, size));
    public static long FormatOfReal(int size) => Keep(string.Format("{0}: {1:F2} {2} {3}", text, size * 0.5, size, 'c'));
    public static long FormatOfEnum(int size) => Keep(string.Format("{0} {1}", text, (DayOfWeek)(size % 7)));
    public static long Concat(int size) => Keep(text + size + ":" + (long)size * size);
    public static long ConcatOfSmallNumber(int size) => Keep(text + (size & 7));
    public static long Join(int size) => Keep(string.Join(", ", text, "b", text, "d", text));
    public static long Padded(int size) => Keep(text + size.ToString("X4").PadLeft(8) + new string('-', size));

    public static long AppendOfConcat(int size)
    {
        Log.Length = 0;
        return Log.Append("slot " + size + ": " + text).Length;
    }

    public static long AppendFormat(int size)
    {
        Log.Length = 0;
        return Log.AppendFormat("{0} of {1:D8}", text, size).Length;
    }

    public static long AppendToFullBuilder(int size)
    {
        var builder = new StringBuilder(1);
        kept = builder;
        return builder.Append(text + ": " + text).Length;
    }

    public static long GrowByLetters(int size)
    {
        string all = "";
        for (int at = 0; at < Math.Min(size, 2000); at++) all += "x";
        return Keep(all);
    }

    public static long GrowByNumbers(int size)
    {
        string all = "";
        for (int at = 0; at < Math.Min(size, 500); at++) all += at + ",";
        return Keep(all);
    }

    public static long GrowOnce(int size)
    {
        string all = "a";
        for (int at = 0; at < once; at++) all += text;
        return Keep(all);
    }

    public static long GrowOnceByTwoParts(int size)
    {
        string all = "a";
        for (int at = 0; at < once; at++) all += text + ",";
        return Keep(all);
    }

    public static long GrowTwice(int size)
    {
        string all = "";
        for (int at = 0; at <= once; at++) all += text;
        return Keep(all);
    }

    public static long GrowThriceByHugePart(int size)
    {
        string all = "a";
        for (int at = 0; at <= 2 * once; at++) all += at == 2 ? Huge : text;
        return Keep(all);
    }

    static readonly string Huge = new('x', 35_000);

    public static long GrowAndRead(int size)
    {
        string all = "";
        for (int at = 0; at < Math.Min(size, 300); at++)
        {
            all += "line";
            if (once == 1) kept = all;
        }
        return all.Length;
    }
}
