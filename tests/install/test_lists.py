"""The package's requirements and the notices cover what Tarn links and embeds."""

import subprocess
import sys
from pathlib import Path

from tests.install.binaries import needed_libraries
from tools import notices
from tools.paths import ROOT


def test_notices_are_current():
    works = notices.conda_works() + notices.npm_works()
    text = notices.NOTICES.read_text()
    assert {"libduckdb", "cli11", "preact", "@fontsource-variable/inter"} <= {w.name for w in works}
    assert notices.table_of(works) + "\n## " in text, "run `make notices`"
    assert all(f"\n## {work.name}\n" in text for work in works if work.licence_folder)


def test_the_scripts_read_the_same_libraries():
    pins = subprocess.check_output(
        ["bash", "-c", "source scripts/sections.sh; libraries"], cwd=ROOT, text=True
    )
    assert [pin.partition("=")[0] for pin in pins.split()] == notices.library_names()


def test_each_linked_library_is_in_a_section_that_is_packaged():
    records = notices.conda_records()
    # conda-forge splits some in two, as zlib and libzlib, or postgresql and libpq.
    listed = {"sysroot_linux-64", "libgcc", "libpq"}.union(
        *({name, f"lib{name}"} for name in notices.library_names())
    )
    covered = {Path(file).name for name in listed & set(records) for file in records[name]["files"]}
    for binary in ("lib/tarn.so", "bin/tarn"):
        needed = set(needed_libraries(Path(sys.prefix, binary)))
        assert "libc.so.6" in needed
        assert needed <= covered, binary
