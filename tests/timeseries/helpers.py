"""Small steps that the time-series tests share."""

from tests.support.twin import assert_fails
from tools.client import quote

# Tests keep their rows before this, apart from the chunks that are made around now().
PAST = "'2025-01-01 00:00+00'"
DAILY = "SELECT lakets.time_bucket('1 day', at) AS day, sum(v) AS v FROM t GROUP BY 1"


def refused(db, sql, sqlstate):
    """As `assert_fails`, but leaves the open transaction usable."""
    db.execute("SAVEPOINT refused")
    failure = assert_fails(db, sql, sqlstate)
    db.execute("ROLLBACK TO refused")
    return failure


def printed(db, sql):
    """The rows of a query as the server prints them."""
    return db.execute(sql).rows


def identifier(name):
    return '"' + name.replace('"', '""') + '"'


def past_chunks(db, table="t", columns="chunk_name", schema="public"):
    """Columns of show_chunks, printed and joined by " | "."""
    rows = printed(
        db,
        f"""SELECT {columns} FROM lakets.show_chunks({quote(table)}, NULL, NULL, {quote(schema)})
            WHERE range_start < {PAST}""",
    )
    return [" | ".join(map(str, row)) for row in rows]


def tier(db, *chunks):
    for chunk in chunks:
        assert db.value("SELECT lakets.tier_chunk(%s)", chunk), chunk


def make_readings(db, table="t"):
    """A chronotable with four rows in each daily chunk from 1 to 3 March 2024."""
    db.execute(
        f"""CREATE TABLE {table} (at timestamptz, host text, v int, PRIMARY KEY (host, at));
            INSERT INTO {table}
            SELECT timestamptz '2024-03-01 00:00+00' + n * interval '6 hours', 'h' || n % 2, n
            FROM generate_series(0, 11) n;
            SELECT lakets.create_chronotable('{table}', 'at', '1 day')"""
    )


def make_daily_rollup(db, name="daily"):
    return db.value("SELECT lakets.create_rollup(%s, %s)", name, DAILY)


def refreshed_sums(db, name="daily"):
    assert db.value("SELECT lakets.refresh_rollup(%s, p_force => true)", name)
    return db.column(f"SELECT v FROM public._rollup_{name} ORDER BY day")


def ago(moment):
    """SQL for the interval from a moment in UTC to now()."""
    return f"(now() - timestamptz '{moment}+00')"
