"""Calls the functions of schema metastore, and shows what each did to the catalog and storage."""

import contextlib
from dataclasses import dataclass

from tests.support.places import parquet
from tests.support.twin import assert_fails
from tools import catalog
from tools.client import quote

OWNER_FILE = ".tarn-owner"
SEARCH_PATH = "SET search_path = main, axe_catalog, public"


def call(function, *arguments):
    """The SQL of a call."""
    literals = (str(each) if isinstance(each, bool) else quote(each) for each in arguments)
    return f"SELECT metastore.{function}({', '.join(literals)})"


def add_storage(client, name, place):
    client.set("tarn.min_storage_space", 0)
    client.execute(call("add_storage", name, place.uri, f"{place.uri}scratch/"))


@contextlib.contextmanager
def notices(client):
    """Yields a list that gathers (severity, message)."""
    gathered = []

    def gather(notice):
        gathered.append((notice.severity_nonlocalized, notice.message_primary))

    client.connection.add_notice_handler(gather)
    try:
        yield gathered
    finally:
        client.connection.remove_notice_handler(gather)


@contextlib.contextmanager
def acting_as(client, role):
    client.execute(f"SET ROLE {role}")
    try:
        yield
    finally:
        client.execute("RESET ROLE")


@dataclass(frozen=True)
class Effect:
    """The changes_made of each new snapshot, and the rise of the three counters."""

    changes: list[str]
    versions: int = 0
    ids: int = 0
    files: int = 0


NO_EFFECT = Effect([])


class Metastore:
    """A twin whose lake side is schema main, with the storage `big` and its folder `inbox`.

    They take snapshots 1 and 2, and ids 2 and 3. The folder is the directory `in` of `place`.
    """

    def __init__(self, twin, place):
        self.twin, self.place = twin, place
        self.lake, self.heap = twin.lake, twin.heap
        self.lake.execute(SEARCH_PATH)
        add_storage(self.lake, "big", place)
        self.call("add_folder", "inbox", "big", "in")

    def connect(self):
        """One more lake connection, whose engine has cached nothing."""
        client = self.twin.connect("lake")
        client.execute(SEARCH_PATH)
        return client

    def call(self, function, *arguments):
        return self.lake.value(call(function, *arguments))

    def fails(self, sqlstate, function, *arguments):
        """Asserts that a call fails, and leaves no snapshot and no file."""
        before = self.newest_snapshot(), self.place.files()
        failure = assert_fails(self.lake, call(function, *arguments), sqlstate)
        assert (self.newest_snapshot(), self.place.files()) == before, self.place.files()
        return failure

    def effect(self, sql):
        counters = """SELECT snapshot_id, schema_version, next_catalog_id, next_file_id
                      FROM axe_catalog.pga_snapshot ORDER BY 1 DESC LIMIT 1"""
        ((since, *before),) = self.lake.rows(counters)
        self.lake.execute(sql)
        ((_, *after),) = self.lake.rows(counters)
        changes = self.lake.column(
            """SELECT changes_made FROM axe_catalog.pga_snapshot_changes
               WHERE snapshot_id > %s ORDER BY snapshot_id""",
            since,
        )
        return Effect(changes, *(new - old for new, old in zip(after, before, strict=True)))

    def newest_snapshot(self):
        return self.lake.value("SELECT max(snapshot_id) FROM axe_catalog.pga_snapshot")

    def create(self, table, columns, partition_columns=""):
        """Makes a heap table, and from it its twin on `big`."""
        self.heap.execute(f"CREATE TABLE {table} ({columns})")
        self.call("add_table", table, "big", f"heap.{table}", partition_columns)

    def copy(self, table, query):
        """Appends to both twins, by copy_table on the lake side. Returns the snapshot."""
        self.heap.execute(f"INSERT INTO {table} {query}")
        self.call("copy_table", table, query)
        return self.newest_snapshot()

    def put(self, name, columns, **options):
        """Writes a Parquet file into the folder. Returns its path for add_files."""
        self.place.put(f"in/{name}", parquet(columns, **options))
        return f"inbox/{name}"

    def live_files(self, table):
        """The catalog's paths, from the storage's root and in file order."""
        return self.lake.column(
            """SELECT t.path || f.path
               FROM axe_catalog.pga_data_file f JOIN axe_catalog.pga_table t USING (table_id)
               WHERE table_id = %s AND t.end_snapshot IS NULL AND f.end_snapshot IS NULL
               ORDER BY file_order""",
            catalog.table_id(self.lake, table),
        )

    def stored_files(self):
        """What Tarn has written to the storage, besides the owner file."""
        return {path for path in self.place.files() if not path.startswith("in/")} - {OWNER_FILE}

    def column_types(self, table):
        """The name, catalog type and PostgreSQL type of each column."""
        return self.lake.rows(
            """SELECT column_name, column_type, format_type(atttypid, atttypmod)
               FROM axe_catalog.pga_column JOIN pg_attribute ON attname = column_name
               WHERE table_id = %s AND end_snapshot IS NULL AND attrelid = %s::regclass
               ORDER BY column_order""",
            catalog.table_id(self.lake, table),
            table,
        )
