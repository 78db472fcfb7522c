"""A small chronotable of readings, `m`, beside a plain heap twin of the same name.

It has a reading of hosts a and b for every half hour of 1 to 4 March 2024, in daily chunks.
"""

from collections import Counter

from tools.client import quote

DAYS = (1, 2, 3, 4)
ROWS_PER_DAY = 96
COLUMNS = "at timestamptz NOT NULL, host text, v int"
KEYED = f"{COLUMNS}, PRIMARY KEY (host, at)"
FILL = """INSERT INTO m (at, host, v)
          SELECT timestamptz '2024-03-01' + n * interval '30 min', host, n + 1
          FROM generate_series(0, 191) n, unnest('{a,b}'::text[]) host"""

HOURLY = """SELECT lakets.time_bucket('1 hour', at) AS bucket, host, sum(v) AS total, count(*) AS n
            FROM m GROUP BY 1, 2"""
DAILY = "SELECT lakets.time_bucket('1 day', at) AS bucket, sum(v) AS total FROM m GROUP BY 1"
NEWEST = "SELECT DISTINCT ON (host) host, v, at FROM m ORDER BY host, at DESC"


def chunk(day):
    return f"public.m_202403{day:02}_000000"


def on_day(day):
    return f"at >= '2024-03-{day:02}' AND at < '2024-03-{day + 1:02}'"


def since(moment):
    """The interval that makes a cutoff of that moment."""
    return f"now() - timestamptz '{moment}'"


def bag(client, sql):
    return Counter(client.execute(sql).rows)


class Readings:
    """`db` sees the chronotable and `heap` its twin. `execute` changes both."""

    def __init__(self, twin, columns=COLUMNS, cold=(), options="'1 day'"):
        self.twin, self.db, self.heap = twin, twin.lake, twin.heap
        self.execute = twin.execute
        self.queries = {}
        self.db.execute("RESET search_path; RESET default_table_access_method")
        self.execute(f"CREATE TABLE m ({columns})", FILL)
        self.db.execute(f"SELECT lakets.create_chronotable('m', 'at', {options})")
        self.tier(*cold)

    def connect(self):
        client = self.twin.connect("heap")
        client.execute("RESET search_path")
        return client

    def hand_over(self, role):
        """Gives the chronotable to a role, which `db` then acts as."""
        tables = self.db.column("SELECT relid::text FROM pg_partition_tree('m')")
        self.db.execute(";".join(f"ALTER TABLE {table} OWNER TO {role}" for table in tables))
        self.db.execute(f"GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role}")

    def check(self, sql="TABLE m", **options):
        return self.twin.check(sql, **options)

    def assert_same(self, ours, theirs):
        found, expected = bag(self.db, ours), bag(self.heap, theirs)
        assert found == expected, f"{ours} has {found - expected} and lacks {expected - found}"

    def tier(self, *days):
        for day in days:
            assert self.db.value("SELECT lakets.tier_chunk(%s)", chunk(day))

    def untier(self, day):
        self.db.execute(f"SELECT lakets.untier_chunk('{chunk(day)}')")

    def maintain(self):
        self.db.execute("SELECT lakets.run_maintenance()")

    def statuses(self):
        """The status of each chunk of March 2024, by its first day."""
        query = """SELECT extract(day FROM range_start)::int, status FROM lakets.show_chunks('m')
                   WHERE range_start >= '2024-03-01' AND range_start < '2024-04-01'"""
        return dict(self.db.rows(query))

    def access_method(self, table):
        query = "SELECT amname FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE c.oid ="
        return self.db.value(f"{query} %s::regclass", table)

    def drop_before(self, moment):
        return self.db.value(f"SELECT lakets.drop_chunks('m', {since(moment)})")

    def add_rollup(self, name, query):
        """With a real-time view. Returns its id."""
        self.queries[name] = query
        made = self.db.value(f"SELECT lakets.create_rollup({quote(name)}, {quote(query)})")
        self.db.execute(f"SELECT lakets.create_rollup_view({quote(name)})")
        return made

    def registered(self, name, columns):
        query = f"SELECT {columns} FROM lakets._rollup_registry WHERE name = %s"
        return self.db.rows(query, name)[0]

    def refresh(self, name):
        assert self.db.value("SELECT lakets.refresh_rollup(%s, p_force => true)", name)

    def dirty(self, name):
        """The bucket of each of a rollup's log rows, as in '03-01 17'."""
        return self.db.column(
            """SELECT to_char(bucket_start AT TIME ZONE 'UTC', 'MM-DD HH24')
               FROM lakets._rollup_invalidation_log l
               JOIN lakets._rollup_registry r ON r.id = l.rollup_id
               WHERE r.name = %s ORDER BY bucket_start""",
            name,
        )

    def check_view(self, name):
        self.assert_same(f'TABLE "_rollup_rt_{name}"', self.queries[name])

    def check_stored(self, name):
        self.assert_same(f'TABLE "_rollup_{name}"', self.queries[name])

    def check_rollup(self, name):
        """The view equals the query as it is, and the table does after a refresh."""
        self.check_view(name)
        self.refresh(name)
        self.check_stored(name)
        self.check_view(name)
        assert self.dirty(name) == []

    def add_cache(self):
        self.db.execute("SELECT lakets.enable_lvc('m', '{host}', '{v}')")

    def check_cache(self):
        self.assert_same("TABLE _lvc_m", NEWEST)
