"""TPC-H from an S3 server on loopback, against the same tables on the default storage."""

from bench import analytics, workspace
from bench.analytics import LAKE
from bench.options import Options
from bench.race import all_agree, print_races, race_checks, totals
from bench.results import TARGET_HEADER, in_seconds, ratio_target
from tools import tpch
from tools.report import print_table, step
from tools.s3_server import S3Server, running_s3_server
from tools.server import Server

DATABASE = "s3"
BUCKET = "lake"
LOCAL = "local"
MAX_S3_RATIO = 1.2


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were the same."""
    analytics.load(server, LAKE, options.scale)
    workspace.prewarm(server, LAKE, tpch.TABLES)
    home = server.home / "s3"
    home.mkdir(exist_ok=True)
    with running_s3_server(home) as s3:
        if workspace.is_loaded(server, DATABASE):
            with server.connect(DATABASE) as client:  # each start has new keys and a new port
                client.execute(f"SELECT duckdb.drop_simple_secret('S3'); {s3.create_secret()}")
        else:
            _load(server, s3, options.scale)
        workspace.prewarm(server, DATABASE, tpch.TABLES)
        with server.connect(DATABASE) as remote, server.connect(LAKE) as local:
            races = analytics.race_queries(options, remote, {LOCAL: local})

    print(f"\nTPC-H from S3 at scale {options.scale:g}, best of {options.runs} warm runs\n")
    print_races(races, [LOCAL])
    total = totals(races)
    row = ratio_target("from S3 / local", total["Tarn"], total[LOCAL], MAX_S3_RATIO, in_seconds)
    print_table(TARGET_HEADER, [row, *race_checks(races)])
    print()
    return all_agree(races)


def _load(server: Server, s3: S3Server, scale: float) -> None:
    data = workspace.tpch_data(scale)
    s3.file_system().create_dir(BUCKET)
    s3.file_system().delete_dir_contents(BUCKET)
    server.create_database(DATABASE)
    with server.connect(DATABASE) as client, step("Loading the tables into S3"):
        client.execute(
            f"""{s3.create_secret()};
                SELECT metastore.add_storage('s3', 's3://{BUCKET}/t/', 's3://{BUCKET}/t/tmp/')"""
        )
        client.execute("SET tarn.default_storage = s3; SET default_table_access_method = lake")
        tpch.load(client, data)
        tpch.analyze(client)
        workspace.mark_loaded(client)
