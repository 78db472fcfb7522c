"""What maintenance makes of many single-row commits, and what loading a Parquet file costs."""

import contextlib
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.options import Options
from bench.results import TARGET_HEADER, check_target, milliseconds, ratio_target
from tools.client import Client, quote
from tools.report import MEGABYTE, print_table, step
from tools.server import Server

DATABASE = "metastore"

COMMITS = 100_000
MAX_FILES = 5
MAX_SCAN_RATIO = 1.2
SCANS_PER_RUN = 20  # each takes milliseconds
COLUMNS = "id bigint, account int, amount numeric(12,2), note text"
ROW = "g, g % 100, g % 9973 / 7.0, md5(g::text)"
SCAN = "SELECT account, count(*), sum(amount), max(note) FROM {} GROUP BY 1 ORDER BY 1"
FIRST_ROWS = 5_000  # a file that only the reader will need

FILE_BYTES = 1024 * MEGABYTE
ROW_GROUP_ROWS, NUMBER_COLUMNS = 1 << 19, 8
MAX_ADD_FILES_RATIO = 3.0

type Rows = list[list[str]]


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were right."""
    server.create_database(DATABASE)
    with server.connect(DATABASE) as client:
        commit_rows, commits_right = _single_row_commits(server, client, options.runs)
        with _empty_folder(server.home / "storage") as root:
            load_rows, load_right = _add_files(client, root, options.runs)
    server.drop_database(DATABASE)

    print(f"\nMaintenance and loading, best of {options.runs} runs\n")
    print_table(TARGET_HEADER, commit_rows + load_rows)
    print()
    return commits_right and load_right


def _single_row_commits(server: Server, client: Client, runs: int) -> tuple[Rows, bool]:
    client.execute(
        f"""SET tarn.inline_rows = 1000; SET tarn.history_retention = 0;
            SET synchronous_commit = off;  -- the commits are not timed
            CREATE TABLE trickled ({COLUMNS}) USING lake; CREATE TABLE bulk ({COLUMNS}) USING lake;
            INSERT INTO trickled SELECT {ROW} FROM generate_series(1, {FIRST_ROWS}) g;
            INSERT INTO bulk SELECT {ROW} FROM generate_series(1, {FIRST_ROWS + COMMITS}) g"""
    )
    trickled, bulk = SCAN.format("trickled"), SCAN.format("bulk")
    at_first = client.execute(trickled)
    with server.connect(DATABASE) as reader, step(f"Committing {COMMITS:,} single rows"):
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        client.execute(
            f"""DO $$ BEGIN FOR g IN {FIRST_ROWS + 1}..{FIRST_ROWS + COMMITS} LOOP
                  INSERT INTO trickled VALUES ({ROW}); COMMIT;
                END LOOP; END $$"""
        )
        _maintain(client)
        undisturbed = reader.attempt(trickled) == at_first
        reader.execute("COMMIT")
    _maintain(client)

    files = client.value("SELECT count(*) FROM metastore.files('trickled')")
    live = client.column(
        "SELECT path FROM unnest('{trickled,bulk}'::text[]) name, metastore.files(name)"
    )
    stored = Path(live[0]).parent.parent.rglob("*.parquet")
    only_live = set(stored) == set(map(Path, live))
    same = client.execute(trickled) == client.execute(bulk)  # and warms both
    turns = range(runs * SCANS_PER_RUN)  # in turn, since a machine's speed drifts
    times = [[client.best_of(1, sql)[1] for sql in (trickled, bulk)] for _ in turns]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    few = files <= MAX_FILES
    return [
        check_target(f"files after {COMMITS:,} commits", str(files), f"at most {MAX_FILES}", few),
        ratio_target("their scan / bulk-loaded rows'", ours, theirs, MAX_SCAN_RATIO, milliseconds),
        _holds("their answer is the same", same),
        _holds("a reader open all along is undisturbed", undisturbed),
        _holds("the storage then has only live files", only_live),
    ], same and undisturbed and only_live


def _maintain(client: Client) -> None:
    client.execute("SELECT metastore.compact('trickled')")
    client.execute("SELECT metastore.delete_expired_files()")


def _add_files(client: Client, root: Path, runs: int) -> tuple[Rows, bool]:
    source, copy = root / "in" / "large.parquet", root / "copy"
    with step(f"Writing a Parquet file of {FILE_BYTES // MEGABYTE:,} MB"):
        rows = _write_random_file(source)
    uri = f"{root.as_uri()}/"
    client.execute(
        f"""RESET synchronous_commit; SET tarn.min_storage_space = 0;
            SELECT metastore.add_storage('disk', {quote(uri)}, {quote(f"{uri}scratch/")});
            SELECT metastore.add_folder('inbox', 'disk', 'in');
            SELECT metastore.add_table('large', 'disk', {quote(source.as_uri())})"""
    )
    loads, copies, right = [], [], True
    with step("Loading and copying it"):
        for _ in range(runs):
            # Neither side may be left with the other's writing.
            subprocess.check_call(["sync", "--file-system", root])
            start = time.perf_counter()
            subprocess.check_call(["cp", "--reflink=never", source, copy])
            subprocess.check_call(["sync", copy])
            copies.append(time.perf_counter() - start)
            copy.unlink()

            subprocess.check_call(["sync", "--file-system", root])
            loads.append(client.best_of(1, "SELECT metastore.add_files('large', 'inbox/')")[1])
            right &= client.rows("SELECT count(*), max(id) FROM main.large") == [(rows, rows - 1)]
            client.execute("TRUNCATE main.large")
            client.execute("SELECT metastore.delete_expired_files()")
    name = "add_files / cp and sync"
    return [
        ratio_target(name, min(loads), min(copies), MAX_ADD_FILES_RATIO, milliseconds),
        _holds("its rows are all there", right),
    ], right


def _write_random_file(path: Path) -> int:
    """Of numbers that do not compress, so that it is quickly made. Returns its rows."""
    rng = random.Random(0)
    names = ["id", *(f"n{number}" for number in range(NUMBER_COLUMNS))]
    schema = pa.schema((name, pa.int64()) for name in names)

    def numbers() -> pa.Array:
        content = pa.py_buffer(rng.randbytes(8 * ROW_GROUP_ROWS))
        return pa.Array.from_buffers(pa.int64(), ROW_GROUP_ROWS, [None, content])

    rows = 0
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        while path.stat().st_size < FILE_BYTES:
            ids = pa.arange(rows, rows + ROW_GROUP_ROWS)
            writer.write_table(pa.table([ids, *(numbers() for _ in names[1:])], schema=schema))
            rows += ROW_GROUP_ROWS
    return rows


@contextlib.contextmanager
def _empty_folder(root: Path) -> Iterator[Path]:
    shutil.rmtree(root, ignore_errors=True)
    for folder in (root, root / "in", root / "scratch"):
        folder.mkdir()
        folder.chmod(0o777)  # the server may run as another user
    try:
        yield root
    finally:
        shutil.rmtree(root)


def _holds(name: str, holds: bool) -> list[str]:
    return check_target(name, "yes" if holds else "NO", "yes", holds)
