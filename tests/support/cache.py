"""Fills the file cache, and looks at what it holds."""

import shutil

PREWARM_ALL = """SELECT sum(metastore.prewarm(c.oid::regclass))
                 FROM pg_class c JOIN pg_am am ON am.oid = relam
                 WHERE amname = 'lake' AND relkind = 'r' AND relpersistence <> 't'"""


def cache_folder(server):
    return server.data / "pgsql_tmp_tarn_cache"


def delete_cache(server):
    shutil.rmtree(cache_folder(server), ignore_errors=True)


def table_folder(twin, table="t"):
    database, oid = twin.lake.rows(
        "SELECT oid, %s::regclass::oid FROM pg_database WHERE datname = current_database()", table
    )[0]
    return cache_folder(twin.server) / str(database) / str(oid)


def bundles(twin, table="t"):
    """Those that are complete."""
    return sorted(path.with_suffix(".duckdb") for path in table_folder(twin, table).glob("*.list"))


def prewarm(client, table="t"):
    return client.value("SELECT metastore.prewarm(%s::regclass)", table)
