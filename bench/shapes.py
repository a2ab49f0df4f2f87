"""Generated assemblies, each of which stretches one dimension of a program."""

from collections.abc import Callable, Iterator
from pathlib import Path

from timing import WORK, newest, run

Shape = Callable[[int], Iterator[str]]

PREAMBLE = """using System;
using System.Collections.Generic;
public class Cell { public int Value; public Cell Next; }
public static class World { public static object Kept; }
"""


def many_methods(count: int) -> Iterator[str]:
    """Ordinary code: each class has four methods, and calls into an earlier class."""
    for number in range(count // 4):
        yield f"""public class Part{number} {{
            Cell first;
            public static int Sum(Cell cell) => cell == null ? 0 : cell.Value + Part{number // 2}.Sum(cell.Next);
            public void Add(int n) => first = new Cell {{ Value = n, Next = first }};
            public int Total(int n) {{
                var cells = new List<Cell>();
                for (int i = 0; i < n; i++) cells.Add(new Cell {{ Value = i }});
                return Sum(cells[0]) + string.Format("{{0}}", n).Length;
            }}
        }}"""


def one_long_method(instructions: int) -> Iterator[str]:
    """Objects that share a variable, a list and a handler, between branches. A step takes 23 instructions."""
    yield "public static class Long { static int Read(Cell cell) => cell.Value;"
    yield "public static int Run(int n) { Cell last = null; var cells = new List<Cell>(); try {"
    for number in range(instructions // 23):
        yield f"if (n > {number}) {{ last = new Cell {{ Next = last }}; cells.Add(last); }}"
        yield "n += Read(new Cell { Value = n });"
    yield "} finally { World.Kept = last; } return n; } }"


def call_chain(depth: int) -> Iterator[str]:
    """One object passed down the whole chain, and another that its last link keeps."""
    yield "public static class Start { public static void Run() => Link0.Pass(new Cell(), new Cell()); }"
    for number in range(depth):
        yield f"static class Link{number} {{ public static void Pass(Cell a, Cell b) => Link{number + 1}.Pass(a, b); }}"
    yield f"static class Link{depth} {{ public static void Pass(Cell a, Cell b) => World.Kept = b; }}"


def one_large_class(count: int) -> Iterator[str]:
    """A generic class, so that each call and field is looked up by name. Each method has its own field and lambda."""
    yield "public class Large<T> { static int Apply(Func<int, int> f) => f(1);"
    for number in range(count):
        yield f"T field{number}; public int Get{number}(T t) {{ field{number} = t; return Apply(n => n + {number}); }}"
    yield "}"


def many_subclasses(count: int) -> Iterator[str]:
    """Small hidden hierarchies, whose virtual calls have known targets."""
    for number in range(count // 2):
        yield f"""abstract class Kind{number} {{
            public abstract int Weigh(Cell cell);
            public static int Use(Kind{number} kind) => kind.Weigh(new Cell());
        }}
        sealed class Only{number} : Kind{number} {{ public override int Weigh(Cell cell) => cell.Value; }}"""


# The unit of each shape, and its larger size.
SHAPES: list[tuple[str, Shape, int]] = [
    ("methods", many_methods, 50_000),
    ("instructions in one method", one_long_method, 60_000),
    ("calls in one chain", call_chain, 20_000),
    ("lambdas in one class", one_large_class, 10_000),
    ("classes in hierarchies", many_subclasses, 20_000),
]


def source_of(shape: Shape, size: int) -> str:
    return PREAMBLE + "\n".join(shape(size))


def assembly_of(shape: Shape, size: int) -> Path:
    """Compiles it, unless an earlier run has."""
    source = WORK / f"{shape.__name__}_{size}.cs"
    assembly = source.with_suffix(".dll")
    text = source_of(shape, size)
    if assembly.exists() and source.read_text() == text:
        return assembly
    assembly.unlink(missing_ok=True)
    source.write_text(text)
    references = newest("packs/Microsoft.NETCore.App.Ref/*/ref/net*")
    flags = ["-nologo", "-optimize+", "-debug:portable", "-target:library", f"-out:{assembly}"]
    flags += [f"-r:{references / name}" for name in ("System.Runtime.dll", "System.Collections.dll")]
    run(["dotnet", newest("sdk/*/Roslyn/bincore/csc.dll"), *flags, source])
    return assembly
