"""Each script in cases/twin prints the same with lake tables as with heap tables."""

import functools
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.cache import PREWARM_ALL, cache_folder
from tests.support.twin import LEVELS
from tools.paths import program

CASES = sorted(Path(__file__).parent.glob("cases/twin/*.sql"))


@functools.cache
def template_for_cases(server):
    """Under libc's C.UTF-8, PostgreSQL takes half a minute to sort one case's megabyte values."""
    locale = "TEMPLATE template0 LOCALE_PROVIDER builtin BUILTIN_LOCALE 'C.UTF-8'"
    server.create_database("twin_case_template", locale)
    return "twin_case_template"


def run_script(server, script, options=""):
    """What psql prints for a script in a new database, errors as their SQLSTATEs."""
    server.copy_database("twin_case", template_for_cases(server))
    conninfo = f"{server.conninfo('twin_case')} client_encoding=UTF8 options='{options}'"
    result = subprocess.run(
        [program("psql"), "--no-psqlrc", "--echo-queries", "--set=VERBOSITY=sqlstate", conninfo],
        input=script,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={},
    )
    assert result.returncode == 0, result.stdout[-2000:]
    return as_heap(result.stdout).splitlines()


def as_heap(text):
    return re.sub(r"(USING|ACCESS METHOD) lake", r"\1 heap", text)


@functools.cache
def heap_output(server, case):
    script = case.read_text()
    output = run_script(server, as_heap(script))
    for sqlstate in re.findall(r"-- fails: (\w{5})", script):
        assert f"ERROR:  {sqlstate}" in output, "the case no longer shows what it was written for"
    return output


@pytest.mark.parametrize("inline_rows", [1000, 0], ids=["inlining", "files"])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_prints_what_heap_prints(server, case, level, inline_rows):
    options = f"-c tarn.pushdown={level} -c tarn.inline_rows={inline_rows}"
    assert run_script(server, case.read_text(), options) == heap_output(server, case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_prints_the_same_with_inlined_rows_in_the_engine(server, case):
    output = run_script(server, case.read_text(), "-c tarn.direct_rows=0")
    assert output == heap_output(server, case)


def with_cache(server, script):
    """Fills the cache before each run of queries, and deletes it before the last query."""
    # From another connection, which prints nothing and skips what this one has locked.
    conninfo = f"{server.conninfo('twin_case')} options='-c lock_timeout=1'"
    fill = [program("psql"), "--no-psqlrc", conninfo, "-c", " ".join(PREWARM_ALL.split())]
    remove = ["/bin/rm", "-rf", str(cache_folder(server))]
    lines = script.splitlines()
    queries = [number for number, line in enumerate(lines) if line.startswith("SELECT")]
    commands = {number: fill for number in queries if number - 1 not in queries}
    if len(queries) > 1:
        commands[queries[-1]] = remove
    for number, command in commands.items():
        lines[number] = f"\\! {shlex.join(command)} >/dev/null 2>&1\n{lines[number]}"
    return "\n".join(lines)


@pytest.mark.parametrize("setting", ["", "-c tarn.direct_rows=0"], ids=["directly", "engine"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_prints_the_same_from_the_cache(server, case, setting):
    script = with_cache(server, case.read_text())
    output = run_script(server, script, f"-c tarn.inline_rows=0 {setting}")
    assert output == heap_output(server, case)


def test_cases_do_read_from_the_cache(server):
    script = "CREATE TABLE t USING lake AS VALUES (1);" + "\nSELECT;\nEXPLAIN ANALYZE TABLE t;" * 2
    output = run_script(server, with_cache(server, script), "-c tarn.inline_rows=0")
    assert sum("Files Cached: 1" in line for line in output) == 1
