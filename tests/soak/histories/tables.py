"""The tables of a history, which all have the same columns."""

PARENT, CHILD, PLAIN, SERIES = TABLES = ("parent", "child", "plain", "series")
KEYS = range(300)
DAYS = 4
FIRST_DAY = "timestamptz '2024-03-01 00:00+00'"
COLUMNS = "key int NOT NULL, version bigint NOT NULL, at timestamptz NOT NULL"


def create_tables(client):
    """The chunks of `series` are heap tables until the worker or a client tiers them."""
    client.execute(
        f"""CREATE SEQUENCE versions CACHE 50;
            CREATE TABLE parent ({COLUMNS}, PRIMARY KEY (key)) USING lake;
            CREATE TABLE child ({COLUMNS}, FOREIGN KEY (key) REFERENCES parent) USING lake;
            CREATE TABLE plain ({COLUMNS}) USING lake;
            CREATE TABLE series ({COLUMNS}, PRIMARY KEY (key, at));
            SELECT lakets.create_chronotable('series', 'at', '1 day');
            SELECT lakets.create_rollup('daily', $$
              SELECT lakets.time_bucket('1 day', at) AS day, key, count(*) AS n, sum(version) AS sum
              FROM series GROUP BY 1, 2 $$);
            SELECT lakets.create_rollup_view('daily');
            UPDATE lakets._rollup_registry SET refresh_lag = '0';
            SELECT lakets.add_tiering_policy('series', '1 year');
            SELECT metastore.publish_iceberg('plain'::regclass)"""
    )


def unique_key(table, row):
    return {PARENT: row.key, SERIES: (row.key, row.day)}.get(table, row.version)
