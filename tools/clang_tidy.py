"""Runs clang-tidy in parallel over the sources of a build that was configured for GCC.

Usage: python -m tools.clang_tidy BUILD_FOLDER [PATH_REGEX ...]
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.paths import program

# Clang cannot read GCC's precompiled headers. Without them, a missing #include shows too.
PRECOMPILED_HEADER = re.compile(r" -Winvalid-pch| -include \S*cmake_pch\.hxx")


def gcc_builtin_headers(compiler: str) -> str:
    """The folder of stddef.h and its kin, which conda-forge's clang-tools comes without."""
    return subprocess.check_output([compiler, "-print-file-name=include"], text=True).strip()


def main(build: Path, patterns: list[str]) -> int:
    commands = [
        entry | {"command": PRECOMPILED_HEADER.sub("", entry["command"])}
        for entry in json.loads((build / "compile_commands.json").read_text())
        if "cmake_pch" not in entry["file"]
    ]
    compiler = commands[0]["command"].split()[0]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(commands))
        return subprocess.call(
            [
                sys.executable,
                program("run-clang-tidy"),
                f"-clang-tidy-binary={program('clang-tidy')}",
                f"-p={folder}",
                "-quiet",
                "-hide-progress",
                f"-extra-arg=-idirafter{gcc_builtin_headers(compiler)}",
                "-extra-arg=-w",  # compiler warnings are GCC's job
                # Clang cannot parse GCC's intrinsics, which CRoaring includes.
                "-extra-arg=-D_X86INTRIN_H_INCLUDED",
                "-extra-arg=-DROARING_DISABLE_X64",
                *patterns,
            ]
        )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
