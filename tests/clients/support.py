import contextlib
import functools

import psycopg
import sqlalchemy

SUMMARY = """SELECT name, count(*) AS n, sum(total) AS total, avg(total) AS mean, max(at) AS last
             FROM orders o JOIN customers c ON c.id = o.customer
             WHERE total > {} GROUP BY name ORDER BY name"""


@contextlib.contextmanager
def sqlalchemy_engine(conninfo):
    connect = functools.partial(psycopg.connect, conninfo)
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=connect)
    try:
        yield engine
    finally:
        engine.dispose()


def access_method(shop, table):
    return shop.lake.value(
        "SELECT amname FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE c.oid = %s::regclass",
        table,
    )
