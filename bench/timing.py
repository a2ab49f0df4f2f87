"""Timing whole processes, and printing the results as Markdown."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/bench"
UNHEAP = ROOT / "build/release/unheap"
DOTNET_ROOT = Path(shutil.which("dotnet") or sys.exit("bench: dotnet is not on PATH")).resolve().parent
MONO = Path("/usr/lib/mono/4.5")
MAX_RUNS = 9

Command = Sequence[str | Path]
Row = Sequence[str]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def newest(pattern: str) -> Path:
    """The highest version among the matches in the .NET installation."""
    return max(DOTNET_ROOT.glob(pattern), key=lambda path: [int(number) for number in re.findall(r"\d+", str(path))])


def run(command: Command, output: int = subprocess.PIPE, may_find_faults: bool = False) -> tuple[float, str]:
    """Its seconds, and what it printed."""
    environment = {**os.environ, "DOTNET_ROOT": str(DOTNET_ROOT)}
    start = time.perf_counter()
    done = subprocess.run(
        command, stdout=output, stderr=subprocess.PIPE, errors="replace", env=environment, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0 and not (may_find_faults and done.returncode == 1):
        sys.exit(f"bench: {' '.join(map(str, command))[:300]} failed:\n{done.stdout or ''}{done.stderr}")
    return seconds, done.stdout or ""


def measure(command: Command, patience: float = 0.4) -> Cost:
    """The first run measures memory and warms the file cache. As many follow as fit into `patience` seconds; where none
    does, the first one counts."""
    peak = WORK / "peak"
    ours = command[0] == UNHEAP
    first, _ = run(["time", "--quiet", "--format", "%M", "--output", peak, *command], subprocess.DEVNULL, ours)
    times = [run(command, subprocess.DEVNULL, ours)[0] for _ in range(min(MAX_RUNS, int(patience / first)))]
    return Cost(statistics.median(times or [first]), int(peak.read_text()) / 1024)


def print_table(title: str, headings: Row, rows: Iterable[Row]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
