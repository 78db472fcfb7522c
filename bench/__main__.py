import shlex
import sys
from collections.abc import Callable

from bench import (
    analytics,
    catalog,
    clients,
    connection,
    events,
    files,
    growth,
    hooks,
    iceberg,
    importing,
    metastore,
    nodes,
    s3,
    tables,
    tenfold,
    timeseries,
    workspace,
)
from bench.options import Options, parse
from tools.paths import program
from tools.s3_server import S3ServerError, forbid_instance_metadata
from tools.server import Server, ServerError

# Each part's report, and the database that it leaves to look at.
PARTS: dict[str, tuple[Callable[[Server, Options], bool], str]] = {
    "analytics": (analytics.report, analytics.LAKE),
    "growth": (growth.report, analytics.LAKE),
    "timeseries": (timeseries.report, timeseries.DATABASE),
    "events": (events.report, events.DATABASE),
    "files": (files.report, files.DATABASE),
    "iceberg": (iceberg.report, iceberg.DATABASE),
    "clients": (clients.report, analytics.LAKE),
    "s3": (s3.report, analytics.LAKE),
    "nodes": (nodes.report, nodes.DATABASE),
    "hooks": (hooks.report, "postgres"),
    "tables": (tables.report, tables.KEYED),
    "metastore": (metastore.report, "postgres"),
    "import": (importing.report, importing.DATABASE),
    "catalog": (catalog.report, catalog.DATABASE),
    "tenfold": (tenfold.report, tenfold.DATABASE),
    "connection": (connection.report, connection.DATABASE),
}


def main(options: Options) -> int:
    forbid_instance_metadata()  # before the server starts, since its engine has an S3 client
    correct = True
    with workspace.running_server(options.scale, options, options.keep_running) as server:
        try:
            for part in options.parts:
                correct &= PARTS[part][0](server, options)
        finally:
            if options.keep_running:
                conninfo = server.conninfo(PARTS[options.parts[0]][1])
                print("Connect with:", shlex.join([program("psql"), conninfo]))
    return 0 if correct else 1


if __name__ == "__main__":
    try:
        sys.exit(main(parse()))
    except (ServerError, S3ServerError) as error:
        sys.exit(str(error))
