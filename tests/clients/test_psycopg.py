from decimal import Decimal

import psycopg
import pytest

from tests.clients.support import SUMMARY, access_method

ALL = "SELECT * FROM orders ORDER BY id"


def test_binary_results_and_parameters_of_a_prepared_statement(shop, on_both):
    def read(conninfo):
        with psycopg.connect(conninfo) as connection:
            cursor = connection.cursor(binary=True)
            # Often enough for a generic plan.
            summaries = [
                cursor.execute(SUMMARY.format("%b"), [Decimal(n * 400)], prepare=True).fetchall()
                for n in range(8)
            ]
            return summaries, cursor.execute(ALL).fetchall(), repr(cursor.description)

    summaries, rows, _ = on_both(read)
    assert (len(rows), len({str(each) for each in summaries})) == (2971, 8)
    assert shop.lake.explain(SUMMARY.format(0)).ran_in_engine


@pytest.mark.parametrize("query", [ALL, SUMMARY.format(0)], ids=["rows", "summary"])
@pytest.mark.parametrize("options", [{}, {"scrollable": True}, {"withhold": True, "binary": True}])
def test_server_cursors(on_both, query, options):
    def read(conninfo):
        with psycopg.connect(conninfo) as connection, connection.cursor("c", **options) as cursor:
            rows = cursor.execute(query).fetchmany(3)
            rows += connection.execute("SELECT sum(total) FROM orders").fetchall()
            if "scrollable" in options:
                cursor.scroll(-2)
            if "withhold" in options:
                connection.commit()
            return rows + list(cursor)

    assert len(on_both(read)) >= 8


@pytest.mark.parametrize("kind", ["text", "binary"])
def test_copy_both_ways_and_a_pipeline(shop, on_both, kind):
    def copy(conninfo):
        with psycopg.connect(conninfo) as connection:
            cursor = connection.cursor()
            with cursor.copy(f"COPY orders TO STDOUT (FORMAT {kind})") as out:
                data = b"".join(out)
            cursor.execute(f"CREATE TABLE copy_{kind} (LIKE orders INCLUDING ALL)")
            with cursor.copy(f"COPY copy_{kind} FROM STDIN (FORMAT {kind})") as into:
                into.write(data)
            connection.commit()
            of_keys = f"COPY copy_{kind} (id) FROM STDIN"
            with pytest.raises(psycopg.errors.UniqueViolation), cursor.copy(of_keys) as into:
                into.write("-1\n2\n")
            connection.rollback()
            new = [(n,) for n in range(5000, 5020)]
            cursor.executemany(f"INSERT INTO copy_{kind} (id) VALUES (%s)", new)
            connection.commit()
            return cursor.execute(f"SELECT * FROM copy_{kind} ORDER BY id").fetchall()

    assert len(on_both(copy)) == 2971 + 20
    assert access_method(shop, f"copy_{kind}") == "lake"
