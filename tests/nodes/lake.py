"""A catalog server's database, with its heap twin and its compute nodes."""

import contextlib
import copy
import itertools
import secrets

from tests.support.metastore import SEARCH_PATH, Metastore, call
from tests.support.servers import TEMPLATE
from tests.support.twin import assert_fails
from tests.support.waiting import wait_until

_numbers = itertools.count()


class Lake(contextlib.ExitStack):
    """`catalog` and `heap` are connections to the catalog server, and `node` one to a node.

    `twin` compares that node with the heap tables.
    """

    def __init__(self, twin, place, node_server):
        super().__init__()
        self.store = Metastore(twin, place)
        self.store.lake.execute("SET tarn.default_storage = big")
        self.server, self.database, self.node_server = twin.server, twin.database, node_server
        self.catalog, self.heap = twin.lake, twin.heap
        self.node = self.add_node()
        self.twin = copy.copy(twin)
        self.twin.lake = self.node

    def new_database(self, server=None):
        server, name = server or self.node_server, f"node_{next(_numbers)}"
        server.copy_database(name, TEMPLATE)
        self.callback(server.drop_database, name)
        return self.connect(name, server)

    def add_node(self, server=None):
        client = self.new_database(server)
        client.execute(self.server.catalog_connection(self.database))
        return client

    def connect(self, database=None, server=None):
        """One more connection, by default to the first node."""
        database = database or self.node.connection.info.dbname
        client = self.enter_context((server or self.node_server).connect(database))
        client.execute(SEARCH_PATH)
        return client

    def call(self, function, *arguments):
        return self.node.value(call(function, *arguments))

    def fails(self, sqlstate, function, *arguments):
        """Asserts that a call on the node fails, and leaves no snapshot and no file."""
        before = self.store.newest_snapshot(), self.store.place.files()
        failure = assert_fails(self.node, call(function, *arguments), sqlstate)
        assert (self.store.newest_snapshot(), self.store.place.files()) == before
        return failure

    def create(self, table, columns, partition_columns=""):
        """Makes twins on the catalog server, and shows the lake table on the node."""
        self.store.create(table, columns, partition_columns)
        self.call("create_view", table)

    def copy(self, table, query):
        """Appends to the heap table, and from the node to the lake table."""
        self.heap.execute(f"INSERT INTO {table} {query}")
        self.call("copy_table", table, query)

    def mapped_role(self):
        """The name of a new role of the node, and of its new namesake on the catalog server."""
        name, password = f"mapped_{next(_numbers)}", secrets.token_hex(8)
        self.catalog.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        self.node.execute(
            f"""CREATE ROLE {name};
                CREATE USER MAPPING FOR {name} SERVER tarn_catalog
                OPTIONS (password '{password}')"""
        )
        return name

    def node_backends(self):
        """The catalog server's processes that serve this database's nodes."""
        return self.catalog.column(
            """SELECT pid FROM pg_stat_activity
               WHERE application_name = 'tarn node' AND datname = current_database()"""
        )

    def wait_until_a_lock_is_awaited(self):
        wait_until(lambda: self.heap.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    def cut_connections(self):
        for pid in self.node_backends():
            self.catalog.rows("SELECT pg_terminate_backend(%s)", pid)
        wait_until(lambda: not self.node_backends())

    def restart_catalog_server(self, how, meanwhile=lambda: None):
        """`how` is "stop" or "crash". It keeps its port."""
        port = self.server.port
        getattr(self.server, how)()
        try:
            meanwhile()
        finally:
            self.server.start(port=port)
        self.catalog = self.store.lake = self.store.connect()
        self.heap = self.store.heap = self.twin.heap = self.store.twin.connect("heap")

    def assert_no_stray_file(self):
        listed = self.catalog.column(
            """SELECT DISTINCT t.path || f.path
               FROM axe_catalog.pga_data_file f JOIN axe_catalog.pga_table t USING (table_id)"""
        )
        assert self.store.stored_files() == set(listed)
