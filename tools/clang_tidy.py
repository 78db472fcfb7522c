"""Runs clang-tidy in parallel over the sources of a build that was configured for GCC.

Most of its time would go into parsing the same headers for each file, so Clang precompiles them.

Usage: python -m tools.clang_tidy BUILD_FOLDER [PATH_REGEX ...]
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.paths import ROOT, program

# What a compile command has besides the flags that the files of a target share. Clang cannot read
# GCC's precompiled headers.
NOT_SHARED = re.compile(r" -Winvalid-pch| -include \S*cmake_pch\.hxx| -o .*")
INCLUDE = re.compile(r'^#include [<"](.+?)[>"]', re.MULTILINE)

# A file gets the first of these that it includes anyway, so that a missing #include still shows.
WORTH_PRECOMPILING = ("pg/server.h", "gtest/gtest.h", "filesystem", "format", "string")


@dataclass(frozen=True)
class Group:
    """What the files that can share a precompiled header have in common."""

    flags: tuple[str, ...]
    header: str | None


@functools.cache
def included_by(file: Path) -> frozenset[str]:
    """The headers that a file names, itself or through the project's own."""
    names = set(INCLUDE.findall(file.read_text()))
    own = [folder / name for name in names for folder in (ROOT / "src", file.parent)]
    return frozenset(names.union(*(included_by(path) for path in own if path.is_file())))


@functools.cache
def flags_for_clang(gcc: str) -> tuple[str, ...]:
    """What Clang needs to read the standard library that GCC builds with."""

    def ask(option: str) -> str:
        return subprocess.check_output([gcc, option], text=True).strip()

    return (
        f"--target={ask('-dumpmachine')}",
        f"--sysroot={ask('-print-sysroot')}",
        f"--gcc-install-dir={Path(ask('-print-libgcc-file-name')).parent}",
        "-w",  # compiler warnings are GCC's job
    )


def groups_of(build: Path, patterns: list[str]) -> dict[Group, list[Path]]:
    groups = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if "cmake_pch" not in entry["file"] and re.search("|".join(patterns), entry["file"]):
            file = Path(entry["file"])
            gcc, *flags = shlex.split(NOT_SHARED.sub("", entry["command"]))
            header = next((h for h in WORTH_PRECOMPILING if h in included_by(file)), None)
            groups[Group((*flags, *flags_for_clang(gcc)), header)].append(file)
    return groups


def precompile(group: Group, output: Path) -> list[str]:
    """Returns the flags with which a file of the group uses the result."""
    source = output.with_suffix(".h")
    source.write_text(f"#include <{group.header}>\n")
    options = ["-xc++-header", "-fpch-instantiate-templates", f"--output={output}"]
    subprocess.check_call(
        [program("clang-22"), "--driver-mode=g++", *group.flags, *options, source]
    )
    return [*group.flags, "-include-pch", str(output)]


def passes(file: Path, flags: list[str]) -> bool:
    result = subprocess.run(
        [program("clang-tidy"), "--quiet", file, "--", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main(build: Path, patterns: list[str]) -> int:
    groups = groups_of(build, patterns)
    if not groups:
        sys.exit(f"No source matches {' or '.join(patterns)}.")
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        precompiled = {
            group: pool.submit(precompile, group, Path(folder, f"{number}.pch"))
            for number, (group, files) in enumerate(groups.items())
            if group.header and len(files) > 2
        }
        checks = []
        for group, (first, *others) in groups.items():
            # One file reads the header as text, for the checks that watch the preprocessor.
            checks.append(pool.submit(passes, first, list(group.flags)))
            flags = precompiled[group].result() if group in precompiled else list(group.flags)
            checks += [pool.submit(passes, file, flags) for file in others]
    return 0 if all(check.result() for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
