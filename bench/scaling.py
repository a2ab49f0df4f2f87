#!/usr/bin/env python3
"""Shows that the time and memory of `unheap scan` grow in step with its input.

Generates each shape of assembly in two sizes, ten times apart, and prints a Markdown table.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/bench/scaling"
RUNS = 5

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


SHAPES: list[tuple[str, Callable[[int], Iterator[str]], int]] = [
    ("methods", many_methods, 100_000),
    ("instructions in one method", one_long_method, 60_000),
    ("calls in one chain", call_chain, 50_000),
]


def newest(dotnet_root: Path, pattern: str) -> Path:
    return max(dotnet_root.glob(pattern), key=lambda path: path.stat().st_mtime)


def build(dotnet: Path, shape: Callable[[int], Iterator[str]], size: int) -> Path:
    source = WORK / f"{shape.__name__}_{size}.cs"
    assembly = source.with_suffix(".dll")
    text = PREAMBLE + "\n".join(shape(size))
    if assembly.exists() and source.read_text() == text:
        return assembly
    source.write_text(text)
    references = newest(dotnet.parent, "packs/Microsoft.NETCore.App.Ref/*/ref/net*")
    compiler = newest(dotnet.parent, "sdk/*/Roslyn/bincore/csc.dll")
    flags = ["-nologo", "-optimize+", "-debug:portable", "-target:library", f"-out:{assembly}"]
    flags += [f"-r:{references / name}" for name in ("System.Runtime.dll", "System.Collections.dll")]
    subprocess.run([str(dotnet), str(compiler), *flags, str(source)], check=True)
    return assembly


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def scan_once(assembly: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = ["time", "--format", "%M", str(ROOT / "build/release/unheap"), "scan", str(assembly), "--format", "json"]
    before = cpu_seconds_of_children()
    report = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return cpu_seconds_of_children() - before, int(report.stderr.splitlines()[-1]) / 1024


def main() -> None:
    dotnet = shutil.which("dotnet")
    if dotnet is None:
        sys.exit("scaling: dotnet is not on PATH")
    WORK.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores; median of {RUNS} runs.\n")
    print("| Input | CPU seconds | Peak MB |\n|---|--:|--:|")
    for unit, shape, largest in SHAPES:
        for size in (largest // 10, largest):
            assembly = build(Path(dotnet).resolve(), shape, size)
            seconds, megabytes = map(statistics.median, zip(*(scan_once(assembly) for _ in range(RUNS))))
            print(f"| {size:,} {unit} | {seconds:.3f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
