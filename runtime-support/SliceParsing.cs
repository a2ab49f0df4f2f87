// Parsing a slice. Text that does not parse goes to the framework as a string, for its exception.
using System;
using System.Globalization;
using static Unheap.Generated.Slice;

namespace Unheap.Generated;

static partial class SliceModels
{
    const NumberStyles RealStyle = NumberStyles.Float | NumberStyles.AllowThousands;

    // Another provider is the program's own code, which must be asked just as often as before.
    static bool IsParsable(Slice text, IFormatProvider provider) => text.Text != null && Composing.IsPlain(provider);

    public static int Int32_Parse(Slice text) => Int32_Parse(text, NumberStyles.Integer, null);
    public static int Int32_Parse(Slice text, NumberStyles style) => Int32_Parse(text, style, null);
    public static int Int32_Parse(Slice text, IFormatProvider provider) => Int32_Parse(text, NumberStyles.Integer, provider);
    public static bool Int32_TryParse(Slice text, out int value) => int.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static int Int32_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && int.TryParse(text.AsSpan(), style, provider, out int value) ? value : int.Parse(Real(text), style, provider);

    public static bool Int32_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out int value) =>
        IsParsable(text, provider) ? int.TryParse(text.AsSpan(), style, provider, out value) : int.TryParse(Real(text), style, provider, out value);

    public static long Int64_Parse(Slice text) => Int64_Parse(text, NumberStyles.Integer, null);
    public static long Int64_Parse(Slice text, NumberStyles style) => Int64_Parse(text, style, null);
    public static long Int64_Parse(Slice text, IFormatProvider provider) => Int64_Parse(text, NumberStyles.Integer, provider);
    public static bool Int64_TryParse(Slice text, out long value) => long.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static long Int64_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && long.TryParse(text.AsSpan(), style, provider, out long value) ? value : long.Parse(Real(text), style, provider);

    public static bool Int64_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out long value) =>
        IsParsable(text, provider) ? long.TryParse(text.AsSpan(), style, provider, out value) : long.TryParse(Real(text), style, provider, out value);

    public static uint UInt32_Parse(Slice text) => UInt32_Parse(text, NumberStyles.Integer, null);
    public static uint UInt32_Parse(Slice text, NumberStyles style) => UInt32_Parse(text, style, null);
    public static uint UInt32_Parse(Slice text, IFormatProvider provider) => UInt32_Parse(text, NumberStyles.Integer, provider);
    public static bool UInt32_TryParse(Slice text, out uint value) => uint.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static uint UInt32_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && uint.TryParse(text.AsSpan(), style, provider, out uint value) ? value : uint.Parse(Real(text), style, provider);

    public static bool UInt32_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out uint value) =>
        IsParsable(text, provider) ? uint.TryParse(text.AsSpan(), style, provider, out value) : uint.TryParse(Real(text), style, provider, out value);

    public static ulong UInt64_Parse(Slice text) => UInt64_Parse(text, NumberStyles.Integer, null);
    public static ulong UInt64_Parse(Slice text, NumberStyles style) => UInt64_Parse(text, style, null);
    public static ulong UInt64_Parse(Slice text, IFormatProvider provider) => UInt64_Parse(text, NumberStyles.Integer, provider);
    public static bool UInt64_TryParse(Slice text, out ulong value) => ulong.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static ulong UInt64_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && ulong.TryParse(text.AsSpan(), style, provider, out ulong value) ? value : ulong.Parse(Real(text), style, provider);

    public static bool UInt64_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out ulong value) =>
        IsParsable(text, provider) ? ulong.TryParse(text.AsSpan(), style, provider, out value) : ulong.TryParse(Real(text), style, provider, out value);

    public static short Int16_Parse(Slice text) => Int16_Parse(text, NumberStyles.Integer, null);
    public static short Int16_Parse(Slice text, NumberStyles style) => Int16_Parse(text, style, null);
    public static short Int16_Parse(Slice text, IFormatProvider provider) => Int16_Parse(text, NumberStyles.Integer, provider);
    public static bool Int16_TryParse(Slice text, out short value) => short.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static short Int16_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && short.TryParse(text.AsSpan(), style, provider, out short value) ? value : short.Parse(Real(text), style, provider);

    public static bool Int16_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out short value) =>
        IsParsable(text, provider) ? short.TryParse(text.AsSpan(), style, provider, out value) : short.TryParse(Real(text), style, provider, out value);

    public static ushort UInt16_Parse(Slice text) => UInt16_Parse(text, NumberStyles.Integer, null);
    public static ushort UInt16_Parse(Slice text, NumberStyles style) => UInt16_Parse(text, style, null);
    public static ushort UInt16_Parse(Slice text, IFormatProvider provider) => UInt16_Parse(text, NumberStyles.Integer, provider);
    public static bool UInt16_TryParse(Slice text, out ushort value) => ushort.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static ushort UInt16_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && ushort.TryParse(text.AsSpan(), style, provider, out ushort value) ? value : ushort.Parse(Real(text), style, provider);

    public static bool UInt16_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out ushort value) =>
        IsParsable(text, provider) ? ushort.TryParse(text.AsSpan(), style, provider, out value) : ushort.TryParse(Real(text), style, provider, out value);

    public static byte Byte_Parse(Slice text) => Byte_Parse(text, NumberStyles.Integer, null);
    public static byte Byte_Parse(Slice text, NumberStyles style) => Byte_Parse(text, style, null);
    public static byte Byte_Parse(Slice text, IFormatProvider provider) => Byte_Parse(text, NumberStyles.Integer, provider);
    public static bool Byte_TryParse(Slice text, out byte value) => byte.TryParse(text.AsSpan(), NumberStyles.Integer, null, out value);

    public static byte Byte_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && byte.TryParse(text.AsSpan(), style, provider, out byte value) ? value : byte.Parse(Real(text), style, provider);

    public static bool Byte_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out byte value) =>
        IsParsable(text, provider) ? byte.TryParse(text.AsSpan(), style, provider, out value) : byte.TryParse(Real(text), style, provider, out value);

    public static float Single_Parse(Slice text) => Single_Parse(text, RealStyle, null);
    public static float Single_Parse(Slice text, NumberStyles style) => Single_Parse(text, style, null);
    public static float Single_Parse(Slice text, IFormatProvider provider) => Single_Parse(text, RealStyle, provider);
    public static bool Single_TryParse(Slice text, out float value) => float.TryParse(text.AsSpan(), RealStyle, null, out value);

    public static float Single_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && float.TryParse(text.AsSpan(), style, provider, out float value) ? value : float.Parse(Real(text), style, provider);

    public static bool Single_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out float value) =>
        IsParsable(text, provider) ? float.TryParse(text.AsSpan(), style, provider, out value) : float.TryParse(Real(text), style, provider, out value);

    public static double Double_Parse(Slice text) => Double_Parse(text, RealStyle, null);
    public static double Double_Parse(Slice text, NumberStyles style) => Double_Parse(text, style, null);
    public static double Double_Parse(Slice text, IFormatProvider provider) => Double_Parse(text, RealStyle, provider);
    public static bool Double_TryParse(Slice text, out double value) => double.TryParse(text.AsSpan(), RealStyle, null, out value);

    public static double Double_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && double.TryParse(text.AsSpan(), style, provider, out double value) ? value : double.Parse(Real(text), style, provider);

    public static bool Double_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out double value) =>
        IsParsable(text, provider) ? double.TryParse(text.AsSpan(), style, provider, out value) : double.TryParse(Real(text), style, provider, out value);

    public static decimal Decimal_Parse(Slice text) => Decimal_Parse(text, NumberStyles.Number, null);
    public static decimal Decimal_Parse(Slice text, NumberStyles style) => Decimal_Parse(text, style, null);
    public static decimal Decimal_Parse(Slice text, IFormatProvider provider) => Decimal_Parse(text, NumberStyles.Number, provider);
    public static bool Decimal_TryParse(Slice text, out decimal value) => decimal.TryParse(text.AsSpan(), NumberStyles.Number, null, out value);

    public static decimal Decimal_Parse(Slice text, NumberStyles style, IFormatProvider provider) =>
        IsParsable(text, provider) && decimal.TryParse(text.AsSpan(), style, provider, out decimal value) ? value : decimal.Parse(Real(text), style, provider);

    public static bool Decimal_TryParse(Slice text, NumberStyles style, IFormatProvider provider, out decimal value) =>
        IsParsable(text, provider) ? decimal.TryParse(text.AsSpan(), style, provider, out value) : decimal.TryParse(Real(text), style, provider, out value);

    public static bool Boolean_Parse(Slice text) => bool.TryParse(text.AsSpan(), out bool value) ? value : bool.Parse(Real(text));
    public static bool Boolean_TryParse(Slice text, out bool value) => bool.TryParse(text.AsSpan(), out value);

    public static int Convert_ToInt32(Slice text) => text.Text == null ? 0 : Int32_Parse(text);
    public static long Convert_ToInt64(Slice text) => text.Text == null ? 0 : Int64_Parse(text);
    public static double Convert_ToDouble(Slice text) => text.Text == null ? 0 : Double_Parse(text);

    public static T Enum_Parse<T>(Slice text) where T : struct => Enum_Parse<T>(text, false);
    public static bool Enum_TryParse<T>(Slice text, out T value) where T : struct => Enum.TryParse(text.AsSpan(), false, out value);
    public static bool Enum_TryParse<T>(Slice text, bool anyCase, out T value) where T : struct => Enum.TryParse(text.AsSpan(), anyCase, out value);

    public static T Enum_Parse<T>(Slice text, bool anyCase) where T : struct =>
        typeof(T).IsEnum && Enum.TryParse(text.AsSpan(), anyCase, out T value) ? value : Enum.Parse<T>(Real(text), anyCase);

    // For targets that cannot parse a span: integers, where all runtimes agree.
    const int Number = 0, NoNumber = 1, Unsure = 2;

    static int ReadInteger(Slice text, NumberStyles style, IFormatProvider provider, long min, long max, out long value)
    {
        value = 0;
        if (!IsParsable(text, provider)) return Unsure;
        if (style is NumberStyles.HexNumber or NumberStyles.AllowHexSpecifier) return ReadDigits(text, 16, max, out value) ? Number : Unsure;
        if (style != NumberStyles.Integer) return Unsure;
        NumberFormatInfo signs = NumberFormatInfo.GetInstance(provider);
        if (signs.NegativeSign != "-" || signs.PositiveSign != "+") return Unsure;
        text = text.Trimmed(true, true, ' ');
        bool negative = text.Length > 0 && text.At(0) == '-';
        if (negative && min == 0) return Unsure;
        if (negative || (text.Length > 0 && text.At(0) == '+')) text = text.Part(1, text.Length - 1);
        if (ReadDigits(text, 10, long.MaxValue, out value))
        {
            if (negative) value = -value;
            return value >= min && value <= max ? Number : NoNumber;
        }
        for (int at = 0; at < text.Length; at++)
            if (text.At(at) is (> ' ' and < '0') or (> '9' and <= '~')) return NoNumber;
        return text.Length == 0 ? NoNumber : Unsure;
    }

    static bool ReadDigits(Slice text, int radix, long max, out long value)
    {
        value = 0;
        if (text.Length == 0 || text.Length > (radix == 16 ? 15 : 18)) return false;
        for (int at = 0; at < text.Length; at++)
        {
            char letter = text.At(at);
            int digit = letter is >= '0' and <= '9' ? letter - '0' : (letter | 32) is >= 'a' and <= 'f' ? (letter | 32) - 'a' + 10 : radix;
            if (digit >= radix) return false;
            value = value * radix + digit;
        }
        return value <= max;
    }

    static bool ReadInRadix(Slice text, int radix, long max, out long value) => ReadDigits(radix is 2 or 8 or 10 or 16 ? text : default, radix, max, out value);

    public static int Int32_Parse_Portable(Slice text) => Int32_Parse_Portable(text, NumberStyles.Integer, null);
    public static int Int32_Parse_Portable(Slice text, NumberStyles style) => Int32_Parse_Portable(text, style, null);
    public static int Int32_Parse_Portable(Slice text, IFormatProvider provider) => Int32_Parse_Portable(text, NumberStyles.Integer, provider);
    public static bool Int32_TryParse_Portable(Slice text, out int value) => Int32_TryParse_Portable(text, NumberStyles.Integer, null, out value);
    public static int Convert_ToInt32_Portable(Slice text) => text.Text == null ? default : Int32_Parse_Portable(text);

    public static int Convert_ToInt32(Slice text, int radix) =>
        ReadInRadix(text, radix, int.MaxValue, out long value) ? (int)value : Convert.ToInt32(Real(text), radix);

    public static int Int32_Parse_Portable(Slice text, NumberStyles style, IFormatProvider provider) =>
        ReadInteger(text, style, provider, int.MinValue, int.MaxValue, out long value) == Number ? (int)value : int.Parse(Real(text), style, provider);

    public static bool Int32_TryParse_Portable(Slice text, NumberStyles style, IFormatProvider provider, out int value)
    {
        int reading = ReadInteger(text, style, provider, int.MinValue, int.MaxValue, out long read);
        if (reading == Unsure) return int.TryParse(Real(text), style, provider, out value);
        value = reading == Number ? (int)read : default;
        return reading == Number;
    }

    public static long Int64_Parse_Portable(Slice text) => Int64_Parse_Portable(text, NumberStyles.Integer, null);
    public static long Int64_Parse_Portable(Slice text, NumberStyles style) => Int64_Parse_Portable(text, style, null);
    public static long Int64_Parse_Portable(Slice text, IFormatProvider provider) => Int64_Parse_Portable(text, NumberStyles.Integer, provider);
    public static bool Int64_TryParse_Portable(Slice text, out long value) => Int64_TryParse_Portable(text, NumberStyles.Integer, null, out value);
    public static long Convert_ToInt64_Portable(Slice text) => text.Text == null ? default : Int64_Parse_Portable(text);

    public static long Convert_ToInt64(Slice text, int radix) =>
        ReadInRadix(text, radix, long.MaxValue, out long value) ? value : Convert.ToInt64(Real(text), radix);

    public static long Int64_Parse_Portable(Slice text, NumberStyles style, IFormatProvider provider) =>
        ReadInteger(text, style, provider, long.MinValue, long.MaxValue, out long value) == Number ? value : long.Parse(Real(text), style, provider);

    public static bool Int64_TryParse_Portable(Slice text, NumberStyles style, IFormatProvider provider, out long value)
    {
        int reading = ReadInteger(text, style, provider, long.MinValue, long.MaxValue, out long read);
        if (reading == Unsure) return long.TryParse(Real(text), style, provider, out value);
        value = reading == Number ? read : default;
        return reading == Number;
    }

    public static uint UInt32_Parse_Portable(Slice text) => UInt32_Parse_Portable(text, NumberStyles.Integer, null);
    public static uint UInt32_Parse_Portable(Slice text, NumberStyles style) => UInt32_Parse_Portable(text, style, null);
    public static uint UInt32_Parse_Portable(Slice text, IFormatProvider provider) => UInt32_Parse_Portable(text, NumberStyles.Integer, provider);
    public static bool UInt32_TryParse_Portable(Slice text, out uint value) => UInt32_TryParse_Portable(text, NumberStyles.Integer, null, out value);
    public static uint Convert_ToUInt32_Portable(Slice text) => text.Text == null ? default : UInt32_Parse_Portable(text);

    public static uint Convert_ToUInt32(Slice text, int radix) =>
        ReadInRadix(text, radix, uint.MaxValue, out long value) ? (uint)value : Convert.ToUInt32(Real(text), radix);

    public static uint UInt32_Parse_Portable(Slice text, NumberStyles style, IFormatProvider provider) =>
        ReadInteger(text, style, provider, uint.MinValue, uint.MaxValue, out long value) == Number ? (uint)value : uint.Parse(Real(text), style, provider);

    public static bool UInt32_TryParse_Portable(Slice text, NumberStyles style, IFormatProvider provider, out uint value)
    {
        int reading = ReadInteger(text, style, provider, uint.MinValue, uint.MaxValue, out long read);
        if (reading == Unsure) return uint.TryParse(Real(text), style, provider, out value);
        value = reading == Number ? (uint)read : default;
        return reading == Number;
    }

    public static byte Byte_Parse_Portable(Slice text) => Byte_Parse_Portable(text, NumberStyles.Integer, null);
    public static byte Byte_Parse_Portable(Slice text, NumberStyles style) => Byte_Parse_Portable(text, style, null);
    public static byte Byte_Parse_Portable(Slice text, IFormatProvider provider) => Byte_Parse_Portable(text, NumberStyles.Integer, provider);
    public static bool Byte_TryParse_Portable(Slice text, out byte value) => Byte_TryParse_Portable(text, NumberStyles.Integer, null, out value);
    public static byte Convert_ToByte_Portable(Slice text) => text.Text == null ? default : Byte_Parse_Portable(text);

    public static byte Convert_ToByte(Slice text, int radix) =>
        ReadInRadix(text, radix, byte.MaxValue, out long value) ? (byte)value : Convert.ToByte(Real(text), radix);

    public static byte Byte_Parse_Portable(Slice text, NumberStyles style, IFormatProvider provider) =>
        ReadInteger(text, style, provider, byte.MinValue, byte.MaxValue, out long value) == Number ? (byte)value : byte.Parse(Real(text), style, provider);

    public static bool Byte_TryParse_Portable(Slice text, NumberStyles style, IFormatProvider provider, out byte value)
    {
        int reading = ReadInteger(text, style, provider, byte.MinValue, byte.MaxValue, out long read);
        if (reading == Unsure) return byte.TryParse(Real(text), style, provider, out value);
        value = reading == Number ? (byte)read : default;
        return reading == Number;
    }
}
