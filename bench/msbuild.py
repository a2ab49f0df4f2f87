"""What the package Unheap.Build adds to `dotnet build`."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from shapes import many_methods, source_of
from timing import ROOT, UNHEAP, WORK, Command, Row, run

HEADINGS = ["Build", "Without unheap", "With `check`", "With `check` and `optimize`"]
FOLDER = WORK / "msbuild"
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <Import Project="../package/build/Unheap.Build.targets" Condition="'$(WithUnheap)' == 'true'" />
</Project>
"""
VARIANTS: list[Command] = [[], ["-p:WithUnheap=true"], ["-p:WithUnheap=true", "-p:UnheapOptimize=true"]]


def unpack_package() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    run([ROOT / "packaging/make-packages", UNHEAP.parent, FOLDER / "dist"])
    with zipfile.ZipFile(next(FOLDER.glob("dist/Unheap.Build.*.nupkg"))) as package:
        package.extractall(FOLDER / "package")
    for program in FOLDER.glob("package/tools/*/bin/unheap"):
        program.chmod(0o755)


def time_build(project: Path, options: Command) -> str:
    command: Command = ["dotnet", "build", project, "--configuration", "Release", "--no-restore"]
    seconds, log = run([*command, "--disable-build-servers", "-tl:off", "-clp:PerformanceSummary", *options])
    if not options:
        return f"{seconds:.1f} s"
    # The two tasks, by MSBuild's own clock.
    tasks = re.findall(r"(\d+) ms\s+(?:Unheap\.Build\.)?Unheap\w+", log[log.index("Task Performance Summary") :])
    if not tasks:
        raise RuntimeError(f"no task of unheap ran:\n{log}")
    return f"{seconds:.1f} s ({sum(map(int, tasks)) / 1000:.2f})"


def rows() -> Iterator[Row]:
    unpack_package()
    for methods in (1_000, 10_000):
        project = FOLDER / f"Methods{methods}"
        project.mkdir()
        (project / f"{project.name}.csproj").write_text(PROJECT)
        run(["dotnet", "restore", project, "--disable-build-servers"])
        edited, unchanged = [], []
        for options in VARIANTS:
            (project / "Code.cs").write_text(source_of(many_methods, methods) + f"\n// {options}")
            edited.append(time_build(project, options))
            unchanged.append(time_build(project, options))
        yield [f"{methods:,} methods, after an edit", *edited]
        yield [f"{methods:,} methods, unchanged", *unchanged]
