// Temporary collections and builders that each thread reuses. The size is the number of elements.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

public static class Collections
{
    static int[] numbers;
    static string[] names;
    static Dictionary<int, int> table;
    static IEnumerable<int> hidden;
    static object kept;
    static int never, calls;

    public static void Prepare(int size)
    {
        numbers = Enumerable.Range(0, size).Select(at => at * 7919 % 10007).ToArray();
        names = numbers.Select(number => "n" + number).ToArray();
        table = numbers.ToDictionary(number => number);
        hidden = numbers.ToList();
        never = -size;
    }

    public static long List(int size)
    {
        var list = new List<int>();
        foreach (int number in numbers) list.Add(number);
        return list.Count;
    }

    public static long EmptyList(int size)
    {
        var list = new List<string>();
        if (size == never) list.Add("x");
        return list.Count;
    }

    public static long ListOfStrings(int size)
    {
        var list = new List<string>();
        foreach (string name in names) list.Add(name);
        return list.Count;
    }

    static int CountOf<T>(T[] items)
    {
        var list = new List<T>();
        foreach (T item in items) list.Add(item);
        return list.Count;
    }

    static int DistinctIn<T>(T[] items)
    {
        var set = new HashSet<T>();
        foreach (T item in items) set.Add(item);
        return set.Count;
    }

    public static long ListInSharedCode(int size) => CountOf(names);
    public static long SetInSharedCode(int size) => DistinctIn(names);

    public static long SortedList(int size)
    {
        var list = new List<int>(numbers);
        list.Sort();
        return list[0];
    }

    public static long SortedListAfterLarger(int size)
    {
        var list = new List<int>();
        for (int at = 0, count = (++calls & 255) == 0 ? 200 : size; at < count; at++) list.Add(at);
        list.Sort();
        return list[0];
    }

    public static long CopyOfList(int size) => hidden.ToList()[0];

    public static long Stack(int size)
    {
        var stack = new Stack<int>();
        foreach (int number in numbers) stack.Push(number);
        return stack.Pop();
    }

    public static long StackOfSource(int size) => new Stack<int>(numbers).Peek();

    public static long Queue(int size)
    {
        var queue = new Queue<string>();
        foreach (string name in names) queue.Enqueue(name);
        return queue.Dequeue().Length;
    }

    public static long QueueOfSource(int size) => new Queue<int>(hidden).Peek();

#if NET
    public static long PriorityQueue(int size)
    {
        var queue = new PriorityQueue<int, int>();
        foreach (int number in numbers) queue.Enqueue(number, number);
        return queue.Dequeue();
    }
#endif

    public static long Set(int size)
    {
        var set = new HashSet<int>();
        foreach (int number in numbers) set.Add(number);
        return set.Count;
    }

    public static long EmptySet(int size)
    {
        var set = new HashSet<string>();
        if (size == never) set.Add("x");
        return set.Count;
    }

    public static long SetOfSource(int size) => new HashSet<int>(numbers).Count;

    public static long Dictionary(int size)
    {
        var lengths = new Dictionary<string, int>();
        foreach (string name in names) lengths[name] = name.Length;
        return lengths.Count;
    }

    public static long DictionaryAfterLarger(int size)
    {
        var seen = new Dictionary<int, int>();
        for (int at = 0, count = (++calls & 1023) == 0 ? 150 : size; at < count; at++) seen[at] = at;
        return seen[0];
    }

    public static long CopyOfDictionary(int size) => new Dictionary<int, int>(table).Count;

    public static long Groups(int size)
    {
        var groups = new Dictionary<int, List<int>>();
        foreach (int number in numbers)
        {
            if (!groups.TryGetValue(number & 15, out var group)) groups[number & 15] = group = new List<int>();
            group.Add(number);
        }
        return groups.Count;
    }

    static List<int> Evens()
    {
        var evens = new List<int>();
        foreach (int number in numbers)
            if ((number & 1) == 0) evens.Add(number);
        return evens;
    }

    public static long ReturnedList(int size) => Evens().Count;

    static long Gather(bool keeps)
    {
        var list = new List<int>();
        foreach (int number in numbers) list.Add(number);
        if (keeps) kept = list;
        return list.Count;
    }

    static long Index(bool keeps)
    {
        var index = new Dictionary<int, int>();
        foreach (int number in numbers) index[number] = 1;
        if (keeps) kept = index;
        return index.Count;
    }

    public static long ListNeverKept(int size) => Gather(size == never);
    public static long ListAlwaysKept(int size) => Gather(size != never);
    public static long ListKeptInTurn(int size) => Gather(size == never) + Gather(size != never);
    public static long DictionaryKeptInTurn(int size) => Index(size == never) + Index(size != never);

    public static long Builder(int size)
    {
        var builder = new StringBuilder();
        foreach (string name in names) builder.Append(name);
        return builder.ToString().Length;
    }

    public static long EditedBuilder(int size)
    {
        var builder = new StringBuilder();
        for (int at = 0; at < size; at++) builder.Append('x');
        return builder.Insert(0, "ab").Length;
    }
}
