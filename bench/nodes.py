"""TPC-H on a compute node, against its catalog server on the same files."""

import shutil

from bench import analytics, workspace
from bench.options import Options
from bench.race import all_agree, print_races, race_checks, totals
from bench.results import TARGET_HEADER, in_seconds, ratio_target
from tools import tpch
from tools.client import quote
from tools.report import print_table, step
from tools.server import Server

DATABASE = "shared"
CATALOG = "catalog server"
MAX_NODE_RATIO = 1.2


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    if not workspace.is_loaded(server, DATABASE):
        _load(server, options.scale)
    workspace.prewarm(server, DATABASE, tpch.TABLES)
    node = Server(server.home.with_name("node"))
    try:
        node.create().start(workspace.server_settings(options)).create_database(DATABASE)
        with node.connect(DATABASE) as client:
            client.execute(server.catalog_connection(DATABASE))
            for table in tpch.TABLES:
                client.execute(f"SELECT metastore.create_view('public.{table}')")
        workspace.prewarm(node, DATABASE, tpch.TABLES)
        with node.connect(DATABASE) as on_node, server.connect(DATABASE) as on_catalog:
            races = analytics.race_queries(options, on_node, {CATALOG: on_catalog})
    finally:
        node.destroy()

    print(f"\nTPC-H on a node at scale {options.scale:g}, best of {options.runs} warm runs\n")
    print_races(races, [CATALOG])
    total = totals(races)
    row = ratio_target(
        f"node / {CATALOG}", total["Tarn"], total[CATALOG], MAX_NODE_RATIO, in_seconds
    )
    print_table(TARGET_HEADER, [row, *race_checks(races)])
    print()
    return all_agree(races)


def _load(server: Server, scale: float) -> None:
    data = workspace.tpch_data(scale)
    folder = server.home.with_name("shared")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    folder.chmod(0o777)  # the servers may run as another user
    uri = quote(folder.as_uri())
    server.create_database(DATABASE)
    with server.connect(DATABASE) as client, step("Loading the tables into a shared storage"):
        client.set("tarn.min_storage_space", 0)
        client.execute(f"SELECT metastore.add_storage('shared', {uri}, {uri})")
        client.execute("SET tarn.default_storage = shared; SET default_table_access_method = lake")
        tpch.load(client, data)
        tpch.analyze(client)
        workspace.mark_loaded(client)
