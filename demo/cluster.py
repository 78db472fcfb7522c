"""PostgreSQL, an S3 server and two Trino nodes on loopback, which answer from the same files."""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path

from demo.display import print_answer, print_sql
from tools import iceberg, tpch
from tools.client import Client
from tools.report import step
from tools.s3_server import S3Server, S3ServerError, forbid_instance_metadata, running_s3_server
from tools.server import HOST, Server, ServerError
from tools.trino import Trino, TrinoError, running_trino

DATABASE = "shop"
BUCKET = "lake"
SCALE = 0.1
QUERIES = {3: "the most valuable unshipped orders", 5: "revenue by nation", 12: "late shipments"}
CHANGES = """\
DELETE FROM orders WHERE o_orderpriority = '5-LOW';
UPDATE orders SET o_orderpriority = '0-TODAY' WHERE o_orderkey < 100;
ALTER TABLE orders RENAME o_orderpriority TO priority"""
AFTER_CHANGES = "SELECT priority, count(*), sum(o_totalprice) FROM orders GROUP BY 1 ORDER BY 1"
SETTINGS = {"tarn.maintenance_interval": "1s"}
RENEWAL_SECONDS = 60


def load(client: Client, s3: S3Server, data: Path) -> None:
    s3.file_system().create_dir(BUCKET)
    client.execute(s3.create_secret())
    client.execute(f"SELECT metastore.add_storage('s3', 's3://{BUCKET}/', 's3://{BUCKET}/tmp/')")
    client.execute("SET tarn.default_storage = s3; SET default_table_access_method = lake")
    tpch.load(client, data)
    tpch.analyze(client)


def ask(client: Client, trino: Trino, sql: str) -> bool:
    """Shows a query's answer and times. Returns whether Trino's answer is Tarn's."""
    print_sql(sql)
    answer, tarn_time = client.best_of(1, sql)
    print_answer(answer)
    start = time.perf_counter()
    difference = trino.query(sql).difference_from(answer)
    trino_time = time.perf_counter() - start
    print(
        f"\n  Tarn {tarn_time * 1000:,.0f} ms, Trino {trino_time * 1000:,.0f} ms;"
        f" {f'THE ANSWERS DIFFER: {difference}' if difference else 'the answers match'}"
    )
    return difference is None


def change(client: Client) -> None:
    print("\nPostgreSQL changes a table, and nobody calls publish_iceberg again.\n")
    print_sql(CHANGES)
    client.execute(CHANGES)
    newest = client.value(  # the worker's own flush may have come since
        "SELECT max(snapshot_id) FROM metastore.snapshots WHERE changes_made NOT LIKE 'compacted%'"
    )
    published = """SELECT snapshot_id FROM metastore.iceberg_publications
                   WHERE table_name = 'orders'::regclass"""
    with step("Waiting for the worker to republish it"):
        deadline = time.monotonic() + RENEWAL_SECONDS
        while client.value(published) < newest:
            if time.monotonic() > deadline:
                raise ServerError("The worker did not republish the table.")
            time.sleep(0.1)
    print()


def run(home: Path, stack: contextlib.ExitStack, waits: bool) -> bool:
    for name in ("s3", "trino"):
        (home / name).mkdir(mode=0o700)
    with step("Starting an S3 server, and PostgreSQL with Tarn"):
        s3 = stack.enter_context(running_s3_server(home / "s3"))
        server = Server(home / "server")
        stack.callback(server.stop)
        server.create().start(SETTINGS).create_database(DATABASE)
        client = stack.enter_context(server.connect(DATABASE))
    with step(f"Loading TPC-H at scale {SCALE} into lake tables on S3"):
        load(client, s3, tpch.generate(SCALE, home / "csv"))
    with step("Publishing them with metastore.publish_iceberg"):
        for table in tpch.TABLES:
            iceberg.publish(client, table)
    with step("Starting Trino's coordinator and worker"):
        trino = stack.enter_context(running_trino(home / "trino", iceberg.add_reader(client), s3))

    verdicts, queries = [], tpch.queries()
    for number, title in QUERIES.items():
        print(f"\nTPC-H's query {number}: {title}\n")
        sql = queries[number].strip().removesuffix(";")
        verdicts.append(ask(client, trino, sql))
    change(client)
    verdicts.append(ask(client, trino, AFTER_CHANGES))
    print(f"\n{sum(verdicts)} of {len(verdicts)} answers were the same from Tarn and from Trino.")
    if waits:
        print(f"\nPostgreSQL: {server.conninfo(DATABASE)}\nTrino: http://{HOST}:{trino.port}\n")
        input("Press Enter to stop all servers and remove their files. ")
    return all(verdicts)


def main() -> int:
    argparse.ArgumentParser(prog="python -m demo.cluster", description=__doc__).parse_args()
    forbid_instance_metadata()  # before the server starts, since its engine has an S3 client
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tarn-cluster-")))
        home.chmod(0o711)  # the server may run as another user
        return 0 if run(home, stack, waits=sys.stdin.isatty()) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (S3ServerError, ServerError, TrinoError) as error:
        sys.exit(str(error))
