using System.Runtime.CompilerServices;
using System.Text;

namespace Unheap.Generated;

/// <summary>A string variable that grows in a loop.</summary>
struct GrowingText
{
    // A longer text stays out of the builder, so that reading the variable after each addition copies it only once.
    const int MaxCopied = 256;

    string text;
    StringBuilder builder;
    int outside;  // While there is a builder: 0 where it starts with `text`, and else the length of that.

    public StringBuilder Open()
    {
        if (builder != null) return builder;
        builder = Shelf<StringBuilder, GrowingText>.Take() ?? new StringBuilder();
        outside = text?.Length > MaxCopied ? text.Length : 0;
        return outside == 0 ? builder.Append(text) : builder;
    }

    public void Add(string more)
    {
        if (builder == null && string.IsNullOrEmpty(text)) text = more ?? "";
        else if (!string.IsNullOrEmpty(more)) Open().Append(more);
    }

    public void AddInterpolated(ref DefaultInterpolatedStringHandler more)
    {
        Open().Append(more.Text);
        more.Clear();
    }

    public int Length() => builder != null ? outside + builder.Length : text.Length;

    /// <summary>Null, empty or neither, as the text is.</summary>
    public string Sample() => builder == null ? text : Length() == 0 ? "" : "?";

    public string Get()
    {
        if (builder != null) Set(Length() == text?.Length ? text : outside == 0 ? builder.ToString() : Join(text, builder));
        return text;
    }

    static string Join(string front, StringBuilder back)
    {
        Joiner joiner = default;
        joiner.Begin((long)front.Length + back.Length, null);
        joiner.Add(front);
        back.CopyTo(0, joiner.Take(back.Length), back.Length);
        return joiner.End();
    }

    static string Join_Fallback(string front, StringBuilder back) => front + back.ToString();

    public void Set(string value)
    {
        text = value;
        StringBuilder used = builder;
        builder = null;
        if (used == null || used.Capacity > SpareLimits.BytesEach / sizeof(char)) return;
        used.Length = 0;
        Shelf<StringBuilder, GrowingText>.Put(used, used.Capacity * sizeof(char));
    }
}
