"""Every kind of write to one day of `readings`, for whatever has to follow the table."""

from dataclasses import dataclass

from tests.timeseries.readings import chunk, on_day


@dataclass(frozen=True)
class Write:
    """{t} is the chronotable or the day's chunk, and {d} the date.

    `hours` are those that it touches; None if it takes all rows away, which may be logged in any
    way. `on_heap` is for statements that a plain table has no use for.
    """

    sql: str
    hours: tuple[str, ...] | None
    on_heap: str | None = None

    def run(self, readings, day, direct=False):
        names = {"d": f"2024-03-{day:02}", "chunk": chunk(day), "day": on_day(day)}
        ours = self.sql.format(t=chunk(day) if direct else "m", **names)
        theirs = (self.on_heap or self.sql).format(t="m", **names)
        for client, sql in ((readings.db, ours), (readings.heap, theirs)):
            statement, _, data = sql.partition("\n\n")
            if data:
                with client.connection.cursor().copy(statement) as copy:
                    copy.write(data)
            else:
                client.execute(sql)

    def buckets(self, day):
        return sorted(hour if " " in hour else f"03-{day:02} {hour}" for hour in self.hours)


# These need the key (host, at), and can go through the parent or straight into a chunk.
ROW_WRITES = {
    "insert": Write(
        "INSERT INTO {t} VALUES ('{d} 05:10', 'a', 7), ('{d} 05:20', 'c', 8),"
        " ('{d} 23:59:59.999999', 'b', 9)",
        ("05", "23"),
    ),
    "copy": Write(
        "COPY {t} FROM STDIN (FORMAT csv)\n\n{d} 00:00,c,1\n{d} 23:45,a,2\n{d} 00:01,c,3\n",
        ("00", "23"),
    ),
    "update": Write("UPDATE {t} SET v = -v WHERE {day} AND at >= '{d} 22:30'", ("22", "23")),
    "update of the time": Write(
        "UPDATE {t} SET at = '{d} 02:10' WHERE at = '{d} 23:30' AND host = 'a'", ("02", "23")
    ),
    "update of the key": Write(
        "UPDATE {t} SET host = 'c' WHERE at = '{d} 23:30' AND host = 'a'", ("23",)
    ),
    "delete": Write("DELETE FROM {t} WHERE {day} AND at >= '{d} 22:30'", ("22", "23")),
    "upsert": Write(
        """INSERT INTO {t} AS old VALUES ('{d} 23:30', 'a', 5), ('{d} 08:10', 'a', 6)
           ON CONFLICT (host, at) DO UPDATE SET v = old.v + excluded.v""",
        ("08", "23"),
    ),
    "insert that is skipped": Write(
        "INSERT INTO {t} VALUES ('{d} 23:30', 'a', 5) ON CONFLICT DO NOTHING", ()
    ),
    "merge": Write(
        """MERGE INTO {t} t USING (VALUES (timestamptz '{d} 01:00', 'a'), ('{d} 23:30', 'b'),
                                          ('{d} 03:10', 'c')) s (at, host)
           ON t.at = s.at AND t.host = s.host
           WHEN MATCHED AND s.host = 'a' THEN UPDATE SET v = 0 WHEN MATCHED THEN DELETE
           WHEN NOT MATCHED THEN INSERT VALUES (s.at, s.host, 1)""",
        ("01", "03", "23"),
    ),
    "writes in WITH": Write(
        """WITH gone AS (DELETE FROM {t} WHERE at = '{d} 23:30' RETURNING *)
           INSERT INTO {t} SELECT at - interval '130 min', host, v FROM gone""",
        ("21", "23"),
    ),
}

TABLE_WRITES = {
    "move to a cold chunk": Write(
        "UPDATE m SET at = '2024-03-01 09:10' WHERE at = '{d} 23:30'", ("03-01 09", "23")
    ),
    "move to a hot chunk": Write(
        "UPDATE m SET at = '2024-03-03 09:10' WHERE at = '{d} 23:30'", ("03-03 09", "23")
    ),
    "move to no chunk": Write(
        "UPDATE m SET at = '2024-05-05 09:10' WHERE at = '{d} 10:00'", ("05-05 09", "10")
    ),
    "truncate": Write("TRUNCATE m", None),
    "truncate a chunk": Write("TRUNCATE {chunk}", None, "DELETE FROM m WHERE {day}"),
    "drop a chunk": Write("DROP TABLE {chunk}", None, "DELETE FROM m WHERE {day}"),
    "detach a chunk": Write(
        "ALTER TABLE m DETACH PARTITION {chunk}", None, "DELETE FROM m WHERE {day}"
    ),
}
