"""What a query pays for the number of files in its table."""

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, check_target, fine_milliseconds, ratio_target
from tools.client import Client
from tools.report import print_table, step
from tools.server import Server

DATABASE = "files"

MAX_RATIO = 2.0
FEW_FILES = 100
ROWS_PER_FILE = 100
CALLS_PER_RUN = 20  # each takes milliseconds
# These are in the middle file of the smaller table, and the other has the same one.
FIRST_ID = FEW_FILES // 2 * ROWS_PER_FILE
IDS = range(FIRST_ID + 10, FIRST_ID + 60)
COUNT = "SELECT count(*) FROM {}"
ONE_FILE = f"SELECT sum(amount) FROM {{}} WHERE id >= {IDS.start} AND id < {IDS.stop}"


def prepare(server: Server, options: Options) -> dict[str, int]:
    """Loads the two tables unless they are there. Returns how many files each has."""
    files = {"main.many": options.files, "main.few": FEW_FILES}
    size = f"{options.files} files"
    if not workspace.is_loaded(server, DATABASE, size):
        server.create_database(DATABASE)
        with (
            step(f"Writing {options.files:,} files"),
            workspace.without_fsync(server, options),
            server.connect(DATABASE) as client,
        ):
            for table, count in files.items():
                _load(client, table, count)
            client.execute("VACUUM (ANALYZE)")
            workspace.mark_loaded(client, size)
    return files


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were right."""
    files = prepare(server, options)
    rows, right, one_file = [], True, True
    with server.connect(DATABASE) as client:
        for table, count in files.items():
            right &= client.value("SELECT count(*) FROM metastore.files(%s::text)", table) == count
            right &= client.value(COUNT.format(table)) == count * ROWS_PER_FILE
            right &= client.value(ONE_FILE.format(table)) == sum(3 * each for each in IDS)
            one_file &= client.explain(ONE_FILE.format(table)).files_read == 1
        for name, sql in (("count(*)", COUNT), ("a query of one file", ONE_FILE)):
            pairs = [
                [client.best_of(1, sql.format(table))[1] for table in files]
                for _ in range(options.runs * CALLS_PER_RUN)
            ]
            many, few = map(min, zip(*pairs, strict=True))
            title = f"{name}, {options.files:,} files / {FEW_FILES}"
            rows.append(ratio_target(title, many, few, MAX_RATIO, fine_milliseconds))

    print(f"\nMany files, best of {options.runs * CALLS_PER_RUN} warm runs\n")
    for name, holds in (("it reads one file", one_file), ("the answers are right", right)):
        rows.append(check_target(name, "yes" if holds else "NO", "yes", holds))
    print_table(TARGET_HEADER, rows)
    print()
    return right


def _load(client: Client, table: str, files: int) -> None:
    """A Hive key makes all the files in one commit. The queries do not name it."""
    client.execute(
        f"""CREATE TABLE shape (batch int, id bigint, amount bigint, note text) USING heap;
            SELECT metastore.add_table('{table}', 'default', 'public.shape', 'batch');
            DROP TABLE shape"""
    )
    client.execute(
        f"""INSERT INTO {table} SELECT g / {ROWS_PER_FILE}, g, 3 * g, md5(g::text)
            FROM generate_series(0, {files * ROWS_PER_FILE - 1}) g"""
    )
