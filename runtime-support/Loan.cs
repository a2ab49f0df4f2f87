using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Unheap.Generated;

/// <summary>
/// A real delegate that calls one on the stack, for a framework method that only invokes it. It holds no reference to
/// the user's objects.
/// </summary>
sealed class Loan
{
    public object Callback;

    /// <summary>Not zero while the loan is out. After an exception it stays out for good.</summary>
    public nint Address;
    public int Tag;
    public Loan Deeper;

    [MethodImpl(AggressiveInlining)]
    public static Handle Borrowed(Loan loan) => Handle.OfStack(loan.Address, loan.Tag, 0);

    [MethodImpl(AggressiveInlining)]
    public static void Return(Loan loan) => loan.Address = 0;
}

/// <summary>The loans of one call in the program, on one thread: one for each level of recursion, up to a limit.</summary>
static class Lender<TSite>
{
    const int MaxDepth = 8;

    [ThreadStatic] static Loan first;

    [MethodImpl(AggressiveInlining)]
    public static Loan Lend(Handle callback)
    {
        Loan loan = first;
        if (loan == null || loan.Address != 0) loan = FindFree();
        loan.Address = callback.Address;
        loan.Tag = callback.Tag;
        return loan;
    }

    [MethodImpl(NoInlining)]
    static Loan FindFree()
    {
        Loan loan = first;
        for (int depth = 0; loan != null && depth < MaxDepth; depth++)
        {
            loan = loan.Deeper ??= new Loan();
            if (loan.Address == 0) return loan;
        }
        return first = new Loan();
    }
}
