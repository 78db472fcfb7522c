"""Checks what must hold after any fault. Each function yields what it finds wrong."""

from collections import Counter
from pathlib import Path

from tools.client import Failure

LISTED_FILES = """
    SELECT storage_name, path FROM (
      SELECT DISTINCT t.storage_id, t.path || f.path AS path
      FROM axe_catalog.pga_data_file f JOIN axe_catalog.pga_table t USING (table_id)
      UNION SELECT storage_id, folder || file_name FROM axe_catalog.tarn_iceberg_file) files
    JOIN axe_catalog.pga_storage USING (storage_id)"""


def check_ledger(client, acknowledged, refused):
    """Each transaction has also put its number into the table `ledger`."""
    committed = set(client.column("TABLE public.ledger"))
    if lost := acknowledged - committed:
        yield f"acknowledged commits are lost: {sorted(lost)}"
    if kept := refused & committed:
        yield f"transactions that failed have committed: {sorted(kept)}"


def check_table(client, table):
    by_index = """SET LOCAL enable_seqscan = off; SET LOCAL tarn.pushdown = off;
                  SELECT * FROM {} WHERE id >= 0"""
    queries = ["TABLE {}", "SELECT count(*), min(id), max(id) FROM {}"]
    for query in [*queries, by_index] if table == "keyed" else queries:
        found = client.attempt(query.format(table))
        if isinstance(found, Failure):
            yield f"{table} cannot be read: {found.message}"
            return
        yield from _compare(table, found.rows, client.execute(query.format(f"{table}_twin")).rows)
    if table != "series":  # whose chunks need not be lake tables
        for problem in client.column("SELECT problem FROM metastore.verify(%s::regclass)", table):
            yield f"a file of {table} is damaged: {problem}"


def check_publication(client, reader):
    """The Iceberg table is what the last publication that committed has made it."""
    location = client.column(
        """SELECT metadata_location FROM metastore.iceberg_publications
           WHERE table_name = 'shared'::regclass"""
    )
    found = map(tuple, reader.rows(location[0], ["id", "note"])) if location else []
    yield from _compare("Iceberg table", found, client.rows("SELECT id, note FROM published_twin"))


def check_files(client, places):
    """After a cleanup, each storage holds the files that the catalog lists, and no other."""
    client.execute("SELECT metastore.cleanup()")
    data = Path(client.value("SHOW data_directory"))
    database = client.value("SELECT oid FROM pg_database WHERE datname = current_database()")
    own = data / "tarn" / str(database)
    found = {("default", str(path.relative_to(own))) for path in own.rglob("*") if path.is_file()}
    found |= {("temporary", path.name) for path in data.glob("base/pgsql_tmp/*.parquet")}
    for storage, place in places.items():
        found |= {(storage, name) for name in place.files() if not name.startswith(("in/", "."))}
    listed = set(client.rows(LISTED_FILES))
    if stray := found - listed:
        yield f"stray files: {sorted(stray)}"
    if missing := listed - found:
        yield f"missing files: {sorted(missing)}"


def _compare(name, found, expected):
    found, expected = Counter(found), Counter(expected)
    if lost := expected - found:
        yield f"{name} has lost {lost.total()} rows, such as {next(iter(lost))}"
    if extra := found - expected:
        yield f"{name} has {extra.total()} rows too many, such as {next(iter(extra))}"
