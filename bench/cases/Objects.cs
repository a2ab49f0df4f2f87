// Boxes, objects and closures on the stack, cold paths, and recursion. The size is the number of objects.
using System;
using System.Collections.Generic;
using System.Linq;

public static class Objects
{
    interface IShape { int Area(); }
    struct Square(int side) : IShape { public int Area() => side * side; }
    sealed class Circle(int radius) : IShape { public int Area() => 3 * radius * radius; }
    sealed class Oblong(int width, int height) : IShape { public int Area() => width * height; }
    sealed class Point(int x, int y) { public int X = x, Y = y; public Point Plus(Point other) => new(X + other.X, Y + other.Y); }
    [Flags] enum Rights { Read = 1, Write = 2 }

    static List<int> numbers;

    public static void Prepare(int size) => numbers = Enumerable.Range(0, size).ToList();

    static int AreaOf(IShape shape) => shape.Area();
    static int Twice(Func<int, int> step, int value) => step(step(value));

    static int Sum(params int[] terms)
    {
        int sum = 0;
        foreach (int term in terms) sum += term;
        return sum;
    }

    public static long Box(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += AreaOf(new Square(at));
        return sum;
    }

    public static long TwoTypes(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += AreaOf((at & 1) == 0 ? new Circle(at) : new Oblong(at, 2));
        return sum;
    }

    public static long Factory(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += new Point(at, 1).Plus(new Point(2, at)).X;
        return sum;
    }

    public static long Closure(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++)
        {
            int step = at;
            sum += Twice(value => value + step, 1);
        }
        return sum;
    }

    public static long LentDelegate(int size) => numbers.FindIndex(number => number == size - 1);

    public static long ParamsArray(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += Sum(at, 2, size);
        return sum;
    }

    public static long BoxModels(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++)
        {
            sum += Equals(at, size) ? 1 : at.CompareTo((object)size);
            sum += ((Rights)at).HasFlag(Rights.Write) ? Convert.ToInt64((object)at) : 0;
        }
        return sum;
    }

    public static long Tuples(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++)
        {
            var pair = Tuple.Create(at, size);
            sum += pair.Item1 + pair.Item2;
        }
        return sum;
    }

    static long Halve(Point range) =>
        range.Y - range.X <= 1 ? range.X : Halve(new Point(range.X, (range.X + range.Y) / 2)) + Halve(new Point((range.X + range.Y) / 2, range.Y));

    public static long Recursion(int size) => Halve(new Point(0, size));

    static long Descend(int depth) => depth == 0 ? 0 : Sum(depth, 1, 2) + Descend(depth - 1);

    public static long DeepRecursion(int size) => Descend(size);

    static long Climb(int depth) => depth == 0 ? 0 : Twice(value => value + depth, 1) + Climb(depth - 1);

    public static long DeepRecursionWithClosure(int size) => Climb(size);
}

public static class ColdPaths
{
    sealed class Hit { public int Damage, Kind; }

    static object kept;
    static bool verbose;
    static int threshold;

    public static void Prepare(int size) => (verbose, threshold) = (size < 0, size);

    static void Debug(string message)
    {
        if (verbose) kept = message;
    }

    static void Record(string message)
    {
        if (!verbose) kept = message;
    }

    static long Strike(int count, int limit)
    {
        long sum = 0;
        for (int at = 0; at < count; at++)
        {
            var hit = new Hit { Damage = at, Kind = 1 };
            if (at >= limit) kept = hit;
            sum += hit.Damage + hit.Kind;
        }
        return sum;
    }

    public static long ObjectNeverKept(int size) => Strike(size, threshold);
    public static long ObjectAlwaysKept(int size) => Strike(size, 0);

    public static long MessageNeverUsed(int size)
    {
        for (int at = 0; at < size; at++) Debug("row " + at + " of " + size);
        return size;
    }

    public static long MessageAlwaysUsed(int size)
    {
        for (int at = 0; at < size; at++) Record("row " + at + " of " + size);
        return size;
    }

    static int Add(int a, int b)
    {
        if (verbose) kept = string.Format("{0} {1} {2} {3}", a, b, a + b, a * 0.5);
        return a + b;
    }

    public static long RareFormat(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += Add(at, size);
        return sum;
    }

    static int Pick(int key)
    {
        if (key >= 0) return key;
        var counts = new int[256];
        counts[key & 255]++;
        return counts[threshold & 255];
    }

    public static long RareArray(int size)
    {
        long sum = 0;
        for (int at = 0; at < size; at++) sum += Pick(at);
        return sum;
    }
}
