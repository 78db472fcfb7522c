"""tarn import against psql's \\copy into a heap table, and its memory as the file grows."""

import contextlib
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, in_seconds, ratio_target
from tools.client import Client, quote
from tools.paths import program
from tools.report import MEGABYTE, megabytes, print_table, step
from tools.server import Server, ServerError, client_environment

DATABASE = "import"

MAX_MEMORY_RATIO = 1.05  # room for noise
BYTES_PER_ROW = 135  # a little under the average
ORDERS = Path(__file__).with_name("importing.sql")
DIGEST = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {} t"


@dataclass(frozen=True)
class Run:
    seconds: float
    command_memory: int
    backend_memory: int


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether both tables got the same rows."""
    rows = options.csv_size * MEGABYTE // BYTES_PER_ROW
    file = _generate(rows)
    server.create_database(DATABASE)
    imports, copies = [], []
    with server.connect(DATABASE) as client:
        for _ in range(options.runs):
            with step("Importing and copying"):
                imports.append(_import(server, client, file))
                copies.append(_copy(server, client, file))
        same = client.execute(DIGEST.format("lake")) == client.execute(DIGEST.format("heap"))
        with step("Importing ten times the file"), _tenfold(file) as larger:
            tenfold = _import(server, client, larger)
        same &= int(client.value("SELECT count(*) FROM lake")) == 10 * rows

    size = megabytes(file.stat().st_size)
    print(f"\nImporting {size} of CSV in {rows:,} rows, best of {options.runs} runs\n")
    seconds = min(run.seconds for run in imports)
    targets = [ratio_target("tarn import / \\copy to heap", seconds, min(copies), 1, in_seconds)]
    for side in "command", "backend":
        large, *usual = (getattr(run, f"{side}_memory") for run in (tenfold, *imports))
        title = f"the {side}'s memory, ten times the file"
        targets.append(ratio_target(title, large, max(usual), MAX_MEMORY_RATIO, megabytes))
    targets.append(check_target("their rows", "same" if same else "DIFFER", "same", same))
    print_table(TARGET_HEADER, targets)
    print()
    return same


def _generate(rows: int) -> Path:
    path = workspace.STATE / f"orders-{rows}.csv"
    if not path.exists():
        with step(f"Generating {rows:,} rows of CSV"):
            query = ORDERS.read_text().replace(":rows", str(rows))
            sql = f"COPY ({query}) TO {quote(str(path))} (USE_TMP_FILE true)"
            subprocess.run([program("duckdb"), "-c", sql], check=True, capture_output=True)
    return path


@contextlib.contextmanager
def _tenfold(file: Path) -> Iterator[Path]:
    path = file.with_stem("tenfold")
    try:
        with file.open("rb") as source, path.open("wb") as target:
            header = source.readline()
            target.write(header)
            for _ in range(10):
                source.seek(len(header))
                shutil.copyfileobj(source, target)
        yield path
    finally:
        path.unlink(missing_ok=True)


def _import(server: Server, client: Client, file: Path) -> Run:
    client.execute("DROP TABLE IF EXISTS lake")
    client.execute("CHECKPOINT")
    command = [program("tarn"), "import", "-d", server.conninfo(DATABASE), str(file), "lake"]
    backends: list[int] = []
    command_memory = backend_memory = 0
    start = time.perf_counter()
    with subprocess.Popen(command, env=client_environment(), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(0.02)
            backends = backends or client.column(
                "SELECT pid FROM pg_stat_activity WHERE application_name = 'tarn'"
            )
            command_memory = max(command_memory, _peak_memory(process.pid))
            backend_memory = max([backend_memory, *map(_peak_memory, backends)])
    if process.returncode != 0:
        raise ServerError("tarn import failed")
    return Run(time.perf_counter() - start, command_memory, backend_memory)


def _peak_memory(pid: int) -> int:
    """0 once the process has ended."""
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024
    return 0


def _copy(server: Server, client: Client, file: Path) -> float:
    client.execute("DROP TABLE IF EXISTS heap; CREATE TABLE heap (LIKE lake) USING heap")
    client.execute("CHECKPOINT")
    copy = f"\\copy heap FROM {quote(str(file))} (FORMAT csv, HEADER)"
    start = time.perf_counter()
    server.run_client("psql", DATABASE, "--no-psqlrc", "--command", copy)
    return time.perf_counter() - start
