// How Sum adds each type of number.
namespace Unheap.Generated;

/// <summary>The rewriter calls these directly, so the copies need not implement it.</summary>
interface ISum<N>
{
    void Add(N number);
    N Result();
}

/// <summary>A model's TArithmetic is the result of the one of these that takes the model's result.</summary>
static class Sums
{
    static IntSum For(int total) => default;
    static LongSum For(long total) => default;
    static FloatSum For(float total) => default;
    static DoubleSum For(double total) => default;
    static DecimalSum For(decimal total) => default;
}

struct IntSum : ISum<int>
{
    int total;
    public void Add(int number) => total = checked(total + number);
    public int Result() => total;
}

struct LongSum : ISum<long>
{
    long total;
    public void Add(long number) => total = checked(total + number);
    public long Result() => total;
}

struct FloatSum : ISum<float>
{
    double total;
    public void Add(float number) => total += number;
    public float Result() => (float)total;
}

struct DoubleSum : ISum<double>
{
    double total;
    public void Add(double number) => total += number;
    public double Result() => total;
}

struct DecimalSum : ISum<decimal>
{
    decimal total;
    public void Add(decimal number) => total += number;
    public decimal Result() => total;
}
