"""What everyday operations cost with ten times the rows, files, tables, snapshots or chunks."""

from dataclasses import dataclass

from bench import workspace
from bench.options import Options
from bench.results import TARGET_HEADER, milliseconds, ratio_target
from tools.report import megabytes, print_table, step
from tools.server import Server

DATABASE = "tenfold"

FACTOR = 10
# The most that time may grow, for a job that is ten times as large and for one that is the same.
LINEAR = 12.0
FLAT = 2.0

# It opens the engine and fills the catalog caches, which would hide the growth of short operations.
WARM_UP = "SELECT sum(id) FROM warm WHERE id > 1"


@dataclass(frozen=True)
class Operation:
    name: str
    most_growth: float
    sql: str  # {n} is the size
    answer: str | None = None  # the SQL for its value, which reads no lake table


@dataclass(frozen=True)
class Dimension:
    name: str
    usual: int
    set_up: str
    operations: list[Operation]


def _each(statement: str) -> str:
    """Runs it for each %1$s from 1 to the size, and commits each."""
    return f"""DO $do$ BEGIN FOR i IN 1..{{n}} LOOP
                 EXECUTE format($sql${statement}$sql$, i); COMMIT;
               END LOOP; END $do$"""


def _sum(table: str = "t") -> Operation:
    return Operation("sum", LINEAR, f"SELECT sum(id) FROM {table}", "{n}::bigint * ({n} + 1) / 2")


COLUMNS = "(id bigint, kind int, note text)"
ROWS = "SELECT g, g % 100, md5(g::text) FROM generate_series(1, {n}) g"
ONE_ROW = "SELECT max(kind) FROM t WHERE id = 7"

DIMENSIONS = [
    Dimension(
        "rows",
        150_000,
        f"CREATE TABLE t {COLUMNS}",
        [
            Operation("load", LINEAR, f"INSERT INTO t {ROWS}"),
            _sum(),
            Operation("distinct", LINEAR, "SELECT count(DISTINCT note) FROM t", "{n}"),
            Operation("join", LINEAR, "SELECT count(*) FROM t a JOIN t b USING (id)", "{n}"),
            Operation("update 1 %", LINEAR, "UPDATE t SET note = '' WHERE kind = 1"),
            Operation("delete 1 %", LINEAR, "DELETE FROM t WHERE kind = 2"),
            Operation("compact", LINEAR, "SELECT metastore.compact('t')"),
        ],
    ),
    Dimension(
        "files",
        150,
        f"""CREATE TABLE shape {COLUMNS} USING heap;
            SELECT metastore.add_table('public.t', 'default', 'public.shape', 'id')""",
        [
            Operation("load", LINEAR, f"SET tarn.inline_rows = 0; INSERT INTO t {ROWS}"),
            _sum(),
            Operation("first query of one file", LINEAR, ONE_ROW, "7"),
            Operation("insert", FLAT, "INSERT INTO t VALUES (0, 0, '')"),
            Operation("delete from each", LINEAR, "DELETE FROM t WHERE note <> ''"),
            Operation("drop", LINEAR, "DROP TABLE t"),
        ],
    ),
    Dimension(
        "tables",
        50,
        "SELECT",
        [
            Operation("create each", LINEAR, _each("CREATE TABLE t%1$s AS SELECT %1$s AS id")),
            Operation("query each", LINEAR, _each("SELECT sum(id) FROM t%1$s")),
            Operation("query one", FLAT, "SELECT sum(id) FROM t7", "7"),
            Operation("create one", FLAT, "CREATE TABLE more AS SELECT 1 AS id"),
            Operation("cleanup", LINEAR, "SELECT metastore.cleanup()"),
            Operation("drop each", LINEAR, _each("DROP TABLE t%1$s")),
        ],
    ),
    Dimension(
        "snapshots",
        500,
        f"CREATE TABLE t {COLUMNS}",
        [
            Operation("commit each", LINEAR, _each("INSERT INTO t VALUES (%1$s, %1$s, '')")),
            _sum(),
            Operation("flush", LINEAR, "SELECT metastore.flush('t')"),
            Operation("query after that", FLAT, ONE_ROW, "7"),
            Operation("commit one", FLAT, "INSERT INTO t VALUES (0, 0, '')"),
            Operation(
                "read the past", LINEAR, "SELECT sum(id) FROM metastore.table_at(NULL::t, 50)"
            ),
            Operation("list", LINEAR, "SELECT count(changes_made) FROM metastore.snapshots"),
            Operation(
                "expire",
                LINEAR,
                "SET tarn.history_retention = 0; SELECT metastore.delete_expired_files()",
            ),
        ],
    ),
    Dimension(
        "chunks",
        20,
        """CREATE TABLE t USING heap AS
           SELECT date_trunc('day', now()) - (g + 2) * interval '1 day' AS at, g::bigint AS id
           FROM generate_series(1, {n}) g""",
        [
            Operation("convert", LINEAR, "SELECT lakets.create_chronotable('t', 'at', '1 day')"),
            Operation(
                "tier",
                LINEAR,
                """SELECT lakets.add_tiered_retention_policy('t', '1 day', '100 years');
                   SELECT lakets.run_maintenance('t')""",
            ),
            _sum(),
            Operation(
                "query of a week",
                FLAT,
                "SELECT max(id) FROM t WHERE at >= date_trunc('day', now()) - interval '9 days'",
                "7",
            ),
            # PostgreSQL first reads the bounds of all partitions.
            Operation("first insert", LINEAR, "INSERT INTO t VALUES (now(), 0)"),
            Operation("list", LINEAR, "SELECT count(*) FROM lakets.show_chunks('t')"),
            Operation("idle maintenance", LINEAR, "SELECT lakets.run_maintenance('t')"),
            Operation("drop", LINEAR, "SELECT lakets.drop_chunks('t', '1 day')"),
        ],
    ),
]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_memory: int
    is_right: bool


def report(server: Server, options: Options) -> bool:
    """Measures and prints. Returns whether all answers were right."""
    rows, right = [], True
    with workspace.without_fsync(server, options):  # waiting for the disk takes no CPU time
        for dimension in DIMENSIONS:
            usual = dimension.usual
            with step(f"Measuring {usual:,} and {usual * FACTOR:,} {dimension.name}"):
                costs = [_measure(server, dimension, size) for size in (usual, usual * FACTOR)]
            for operation, few, many in zip(dimension.operations, *costs, strict=True):
                right &= few.is_right and many.is_right
                name, most = f"{dimension.name}: {operation.name}", operation.most_growth
                rows.append(
                    [
                        *ratio_target(name, many.seconds, few.seconds, most, milliseconds),
                        megabytes(many.peak_memory),
                        f"{many.peak_memory / few.peak_memory:.2f}x",
                    ]
                )
    print("\nThe backend's CPU time and peak memory, at ten times the size against once\n")
    print_table([*TARGET_HEADER, "memory", "ratio"], rows)
    print("\nThe answers are right.\n" if right else "\nAn answer is WRONG.\n")
    return right


def _measure(server: Server, dimension: Dimension, size: int) -> list[Cost]:
    server.create_database(DATABASE)
    with server.connect(DATABASE) as client:
        for setting in ("default_table_access_method = lake", "tarn.inline_rows = 1000"):
            client.execute(f"ALTER DATABASE {DATABASE} SET {setting}; SET {setting}")
        client.execute("CREATE TABLE warm AS SELECT generate_series(1, 1000) AS id")
        client.execute(dimension.set_up.format(n=size))
    return [_cost_of(server, operation, size) for operation in dimension.operations]


def _cost_of(server: Server, operation: Operation, size: int) -> Cost:
    with server.connect(DATABASE) as client:
        client.execute(WARM_UP)
        before = client.cpu_seconds()
        answer = client.execute(operation.sql.format(n=size))
        seconds = client.cpu_seconds() - before
        expected = operation.answer and client.execute(f"SELECT {operation.answer.format(n=size)}")
        return Cost(seconds, client.peak_memory(), not expected or answer.rows == expected.rows)
