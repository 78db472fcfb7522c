"""What the loader reads from a program or a library."""

import re
import subprocess
from pathlib import Path

from tools.paths import program


def _entries(binary: Path, kinds: str) -> list[str]:
    readelf = program("x86_64-conda-linux-gnu-readelf")
    listing = subprocess.check_output([readelf, "--dynamic", binary], text=True)
    return re.findall(rf"\((?:{kinds})\).*?\[(.*)\]", listing)


def needed_libraries(binary: Path) -> list[str]:
    return _entries(binary, "NEEDED")


def search_folders(binary: Path) -> list[str]:
    return [folder for entry in _entries(binary, "RPATH|RUNPATH") for folder in entry.split(":")]
