"""The benchmark's servers, and the databases that one run leaves loaded for the next."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.options import Options
from tools import tpch
from tools.client import Client, quote
from tools.paths import ROOT
from tools.report import step
from tools.server import Server

STATE = ROOT / ".bench"
HEAP = "heap"


def _folder(scale: float) -> Path:
    return STATE / f"scale-{scale:g}"


def tpch_data(scale: float) -> Path:
    """The folder of its CSV files, which are made once."""
    folder = _folder(scale) / "csv"
    if not folder.exists():
        with step(f"Generating the TPC-H data at scale {scale:g}"):
            tpch.generate(scale, folder)
    return folder


def server_settings(options: Options) -> dict[str, str]:
    return {
        "tarn.threads": str(options.threads),
        "tarn.memory_limit": f"{options.memory_limit}MB",
        "tarn.inline_rows": "0",  # DuckDB can read only what is in files
        "tarn.maintenance_interval": "0",  # it would rewrite files during a measurement
        "tarn.timeseries_naptime": "0",
        # The heap gets as many processes, and the usual tuning for analytics.
        "max_parallel_workers_per_gather": str(options.threads - 1),
        "shared_buffers": "2GB",
        "work_mem": "256MB",
        "maintenance_work_mem": "512MB",
        "random_page_cost": "1.1",
        "max_wal_size": "8GB",
        "autovacuum": "off",
    } | dict(options.settings)


@contextlib.contextmanager
def running_server(scale: float, options: Options, keep: bool = False) -> Iterator[Server]:
    """The server of a scale factor, with the databases that `--reuse` spares."""
    server = Server(_folder(scale) / "server")
    server.stop()  # one left running has an older build loaded
    if not (options.reuse and server.exists):
        server.create()
    server.start(server_settings(options))
    try:
        if options.reuse == HEAP:
            for database in _contents(server).keys() - {HEAP}:
                server.drop_database(database)
        yield server
    finally:
        if not keep:
            server.stop()


@contextlib.contextmanager
def without_fsync(server: Server, options: Options) -> Iterator[None]:
    """For set-up that would mostly wait for the disk. It restarts the server twice."""
    server.stop()
    server.start(server_settings(options) | {"fsync": "off"})
    yield
    server.stop()
    os.sync()
    server.start(server_settings(options))


def _contents(server: Server) -> dict[str, str]:
    with server.connect() as client:
        return dict(
            client.rows(
                """SELECT datname, shobj_description(oid, 'pg_database') FROM pg_database
                   WHERE NOT datistemplate AND datname <> current_database()"""
            )
        )


def is_loaded(server: Server, database: str, size: str = "") -> bool:
    """Whether a load of this size ran to its end there."""
    return _contents(server).get(database) == f"loaded {size}".strip()


def mark_loaded(client: Client, size: str = "") -> None:
    database = client.value("SELECT current_database()")
    client.execute(f"COMMENT ON DATABASE {database} IS {quote(f'loaded {size}'.strip())}")
    client.execute("CHECKPOINT")  # or it would run during the next measurement


def prewarm(server: Server, database: str, tables: Sequence[str]) -> None:
    """In a backend of its own, so that it adds nothing to a measured one's memory."""
    with server.connect(database) as client, step("Filling the cache"):
        for table in tables:
            client.execute(f"SELECT metastore.prewarm({quote(table)}::regclass)")
