"""Shows where a lake table keeps its rows, and removes what it no longer needs."""

from pathlib import Path

from tools import catalog


def file_rows(client, table="t"):
    """The rows and the deleted rows of each live file, smallest first."""
    query = "SELECT record_count, deleted_count FROM metastore.files(%s::regclass) ORDER BY 1, 2"
    return client.rows(query, table)


def live_paths(client, table="t"):
    return set(map(Path, client.column("SELECT path FROM metastore.files(%s::regclass)", table)))


def inlined_batches(client, table="t"):
    return client.value(
        """SELECT count(*) FROM axe_catalog.tarn_inlined_batch
           WHERE table_id = %s AND end_snapshot IS NULL""",
        catalog.table_id(client, table),
    )


def changes_since(client, snapshot):
    query = "SELECT changes_made FROM metastore.snapshots WHERE snapshot_id > %s"
    return client.column(f"{query} ORDER BY snapshot_id", snapshot)


def purge(client, retention="0"):
    """Runs delete_expired_files under a retention. Returns how many files it removed."""
    client.set("tarn.history_retention", retention)
    removed = client.value("SELECT metastore.delete_expired_files()")
    client.execute("RESET tarn.history_retention")
    return removed


def insert(first, last, table="t"):
    """Rows for a table of two integers."""
    return f"INSERT INTO {table} SELECT g, g % 10 FROM generate_series({first}, {last}) g"
