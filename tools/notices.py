"""Writes NOTICES.md from environment.yml and the web page's lock file.

Usage: python -m tools.notices
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.paths import ROOT

NOTICES = ROOT / "NOTICES.md"
SECTIONS = ("What Tarn runs on", "The tarn command")
# It bundles the page, and is no part of it.
BUNDLER = re.compile(r"node_modules/(esbuild|@esbuild/.*)")
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)

INTRODUCTION = """\
# Notices

Tarn is under the [PostgreSQL Licence](LICENSE). It uses the works below, each under its own.
`make notices` writes this file.

Those that are *linked* or loaded at run time are installed as packages of their own, which carry
their licences. Those that are *embedded* are inside the `tarn` command, and their licences follow.
"""


@dataclass(frozen=True)
class Work:
    name: str
    source: str
    licence: str
    licence_folder: Path | None  # of one that is embedded


def conda_records() -> dict[str, dict[str, Any]]:
    """What is installed in this environment, by name."""
    records = (json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json"))
    return {record["name"]: record for record in records}


def library_names() -> list[str]:
    _, *parts = re.split(r"^  # ([A-Z].*)\n", (ROOT / "environment.yml").read_text(), flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return re.findall(r"^  - ([^=\s]+)", "".join(sections[each] for each in SECTIONS), flags=re.M)


def conda_works() -> list[Work]:
    records = conda_records()
    works = []
    for record in (records[name] for name in sorted(library_names())):
        is_linked = any(re.search(r"\.(so[.\d]*|duckdb_extension)$", f) for f in record["files"])
        folder = None if is_linked else Path(record["extracted_package_dir"], "info/licenses")
        works.append(Work(record["name"], "conda-forge", record["license"], folder))
    return works


def npm_works() -> list[Work]:
    packages = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    return [
        Work(path.rpartition("node_modules/")[2], "npm", package["license"], ROOT / "web" / path)
        for path, package in sorted(packages.items())
        if path and not package.get("dev") and not BUNDLER.fullmatch(path)
    ]


def table_of(works: list[Work]) -> str:
    rows = (
        f"| {work.name} | {work.source} | {work.licence} |"
        f" {'embedded' if work.licence_folder else 'linked'} |\n"
        for work in works
    )
    return "\n| Work | From | Licence | Use |\n|---|---|---|---|\n" + "".join(rows)


def licence_text(folder: Path) -> str:
    files = [path for path in sorted(folder.iterdir()) if LICENCE_FILE.match(path.name)]
    if not files:
        sys.exit(f"{folder} has no licence file")
    lines = "\n".join(path.read_text() for path in files).splitlines()
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def main() -> None:
    works = conda_works() + npm_works()
    texts = (
        f"\n## {work.name}\n\n```text\n{licence_text(work.licence_folder)}\n```\n"
        for work in works
        if work.licence_folder
    )
    NOTICES.write_text(INTRODUCTION + table_of(works) + "".join(texts))


if __name__ == "__main__":
    main()
